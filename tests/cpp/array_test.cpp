#include <numeric>
#include <sstream>
#include <thread>

#include "breakeven/cumulative.hpp"
#include "breakeven/indexing.hpp"
#include "breakeven/manipulation.hpp"
#include "breakeven/sorting.hpp"
#include "support.hpp"

// The C++ interface on each device. The Python tests hold the full case list.

namespace breakeven {
namespace {

using ::testing::ElementsAre;

class Arrays : public test::WithEmptyCache, public ::testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    WithEmptyCache::SetUp();
    try {
      scope_.emplace(GetParam());
    } catch (const DeviceError& error) {
      GTEST_SKIP() << error.what();
    }
  }

 private:
  std::optional<UseDevice> scope_;
};

TEST_P(Arrays, SortSearchAndAccumulate) {
  const Array x = asarray(std::vector{7, 3, 7, 5});
  EXPECT_THAT(sort(x).to_vector<int>(), ElementsAre(3, 5, 7, 7));
  EXPECT_THAT(argsort(x, 0, {.descending = true}).to_vector<int>(), ElementsAre(0, 2, 3, 1));
  EXPECT_EQ(searchsorted(x, 5, Side::right, argsort(x)).item<int>(), 2);
  EXPECT_THAT(isin(x, 7).to_vector<int>(), ElementsAre(1, 0, 1, 0));
  EXPECT_THAT(unique_all(x).indices.to_vector<int>(), ElementsAre(1, 3, 0));
  EXPECT_THAT(cumulative_prod(x).to_vector<int>(), ElementsAre(7, 21, 147, 735));
}

TEST_P(Arrays, ArraysAndMasksIndex) {
  Array m = reshape(arange(0, 6), {2, 3});
  const Array columns = asarray(std::vector{2, -3, 2});
  EXPECT_THAT(at(m, {1, columns}).to_vector<int>(), ElementsAre(5, 3, 5));
  EXPECT_THAT(at(m, {m > 3}).to_vector<int>(), ElementsAre(4, 5));
  EXPECT_EQ(at(m, {true, Ellipsis(), 0}).shape(), (Shape{1, 2}));
  set(m, {Slice(), columns}, arange(7, 10));
  set(m, {m == 1}, 0);
  EXPECT_THROW(set(m, {0, columns + 1}, 1), IndexError);
  EXPECT_THAT(m.to_vector<int>(), ElementsAre(8, 0, 9, 8, 4, 9));
  EXPECT_THAT(nonzero(m[0])[0].to_vector<int>(), ElementsAre(0, 2));
  EXPECT_THAT(repeat(m[1], arange(0, 3)).to_vector<int>(), ElementsAre(4, 9, 9));
  EXPECT_THAT(diff(roll(m[0], {1}), 0, 1, 0).to_vector<int>(), ElementsAre(9, -1, -8));
}

TEST_P(Arrays, OperatorsBroadcastAndPromote) {
  const Array column = reshape(arange(0, 2), {2, 1});
  const Array result = (column * 10 + asarray(std::vector<float>{1, 2, 3})) / 2;
  EXPECT_EQ(result.dtype(), DType::float64);
  EXPECT_EQ(result.shape(), (Shape{2, 3}));
  EXPECT_THAT(result.to_vector<double>(), ElementsAre(0.5, 1, 1.5, 5.5, 6, 6.5));
  EXPECT_THAT((result > 1).to_vector<bool>(), ElementsAre(false, false, true, true, true, true));
  std::ostringstream text;
  text << result;
  EXPECT_EQ(text.str(), "[[0.5, 1.0, 1.5],\n [5.5, 6.0, 6.5]]");
}

TEST_P(Arrays, WritesReachViewsAndSpareEarlierResults) {
  Array x = arange(0, 100'000);
  const Array view = x[{Slice{{}, {}, -1}}];
  const Array before = x + 0;
  x.set({Slice{1}}, x[{Slice{0, -1}}]);
  x *= 2;
  EXPECT_EQ(view[0].item<int>(), 2 * 99'998);
  EXPECT_EQ(before[-1].item<int>(), 99'999);
}

TEST_P(Arrays, EveryLengthAndOffsetIsComputed) {
  const std::vector<float> values = test::random_floats(70'000);
  const Array x = asarray(values);
  for (const std::int64_t length : {1, 3, 4, 5, 255, 1025, 69'990}) {
    for (std::int64_t first = 0; first < 5; ++first) {
      const Array part = x[{Slice{first, first + length}}];
      std::vector<float> expected(values.begin() + first, values.begin() + first + length);
      EXPECT_EQ(argmax(part).item<long>(), std::ranges::max_element(expected) - expected.begin());
      EXPECT_NEAR(sum(part).item<double>(), std::accumulate(expected.begin(), expected.end(), 0.0),
                  1e-4);
      for (float& value : expected) value = value * 3 - 1;
      ASSERT_EQ((part * 3 - 1).to_vector<float>(), expected);
    }
  }
}

TEST_P(Arrays, ALayerIsOneStep) {
  const Array weights = astype(eye(96, 96) * 2, DType::float32);
  const Array x = reshape(asarray(test::random_floats(96 * 200)), {200, 96});
  const Array bias = asarray(test::random_floats(96, 2));
  eval(std::array{weights, x, bias});
  const std::vector<float> expected = maximum(x * 2 + bias, 0).to_vector<float>();
  const Array layer = maximum(matmul(x, weights) + bias, 0);
  Report report;
  eval_async(layer).result();
  report.stop();
  EXPECT_EQ(layer.to_vector<float>(), expected);
  ASSERT_EQ(report.steps().size(), 1);
  EXPECT_EQ(report.steps()[0].name, "matmul, add, maximum float32 (200, 96)");
}

TEST_P(Arrays, ThreadsShareInputsAndWriteTheirOwnRows) {
  constexpr std::int64_t kThreadCount = 4;
  constexpr std::int64_t kLength = 40'000;
  const Array step = ones({kLength});
  Array rows = zeros({kThreadCount, kLength});
  {
    std::vector<std::jthread> threads;
    for (std::int64_t index = 0; index < kThreadCount; ++index) {
      threads.emplace_back([&, index] {
        Array row = rows[index];
        for (int round = 0; round < 50; ++round) {
          row += step * (index + 1);
          EXPECT_EQ(max(row).item<int>(), (round + 1) * (index + 1));
        }
      });
    }
  }
  EXPECT_THAT(mean(rows, 1).to_vector<int>(), ElementsAre(50, 100, 150, 200));
}

TEST_P(Arrays, SharedMemorySeesWritesBothWays) {
  std::vector<double> memory(50'000, 1);
  Array x = wrap({memory.data(), DType::float64, {50'000}, {1}, Device::cpu(), true, nullptr});
  const Array doubled = x * 2;
  memory[0] = 5;
  x += 1;
  EXPECT_EQ(memory[0], 6);
  EXPECT_EQ(memory.back(), 2);
  EXPECT_EQ(doubled[0].item<int>(), 2);
}

INSTANTIATE_TEST_SUITE_P(Devices, Arrays, ::testing::Values("cpu", "simulated", "cuda"),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace breakeven
