#include "array/value.hpp"
#include "core/files.hpp"
#include "runtime/pool.hpp"
#include "support.hpp"

namespace breakeven {
namespace {

constexpr std::int64_t kCount = 1 << 22;
constexpr std::int64_t kBytes = 4 * kCount;

class Memory : public test::WithSimulatedDevice {
 protected:
  /// Returns the most pooled host memory that `work` needs, in arrays of `kCount` float32.
  template <class Function>
  static double peak_arrays(const Function& work) {
    const UseDevice scope(Device::cpu());
    const std::int64_t before = test::counter("host_live_bytes");
    work();
    return static_cast<double>(test::counter("host_peak_bytes") - before) / kBytes;
  }

  static Array computed_ones() {
    Array x = ones({kCount}, DType::float32, Device::cpu());
    eval(x);
    return x;
  }
};

TEST_F(Memory, SharingAgainLeavesARunningTaskItsCopy) {
  const Array x = computed_ones();
  const MemoryView first = share(x);
  const UseDevice scope(simulated);
  detail::Buffer& buffer = detail::Access::value(x)->buffer;
  detail::Backend& device = detail::backend_for(simulated);
  ASSERT_NE(buffer.reserve(device), nullptr);
  buffer.mark_valid(device);
  const MemoryView second = share(x);
  EXPECT_TRUE(buffer.is_valid_on(device));
}

TEST_F(Memory, AFreedBlockIsReusedForASimilarSize) {
  const void* first = detail::Block::on_host(kBytes + 100).handle();
  EXPECT_EQ(detail::Block::on_host(kBytes + 5000).handle(), first);
}

TEST_F(Memory, AnImpossibleAllocationIsAnError) {
  EXPECT_THROW(eval(ones({std::int64_t{1} << 58}, DType::int8, Device::cpu())), MemoryError);
}

TEST_F(Memory, AChainNeedsOnlyItsOutput) {
  const Array a = computed_ones();
  EXPECT_EQ(peak_arrays([&] { eval(tanh(sin(a) * exp(-a * a) + 0.5 * a)); }), 1);
  EXPECT_EQ(peak_arrays([&] { eval(sum(sin(a) * a)); }), 0);
}

TEST_F(Memory, UpdatesInPlaceNeedNone) {
  Array x = computed_ones();
  const auto update = [&] {
    x += 1;
    x *= x;
    eval(x);
    Array half = x[{Slice{0, {}, 2}}];
    half -= 3;
    x.set({Slice{1, 2}}, 7);
  };
  EXPECT_EQ(peak_arrays(update), 0);
  EXPECT_THAT((x[{Slice{0, 4}}].to_vector<float>()), ::testing::ElementsAre(1, 7, 1, 4));
}

TEST_F(Memory, UnreadResultsDoNotPileUpTheirInputs) {
  const std::vector<float> values(kCount, 1);
  std::vector<Array> totals;
  const auto collect = [&] {
    for (int index = 0; index < 100; ++index) totals.push_back(sum(asarray(values) * index));
  };
  EXPECT_LT(peak_arrays(collect), 25);
  for (int index = 0; index < 100; ++index) EXPECT_EQ(totals[index].item<float>(), index * kCount);
}

TEST_F(Memory, ALongChainIsNotCutAtAVastBroadcast) {
  const auto reduce_pairs = [] {
    for (int length = 55; length < 70; ++length) {
      Array x = zeros({4096}, DType::float32) + asarray(std::vector<float>(4096, 0), Device::cpu());
      const std::int64_t old_limit = detail::set_immediate_limit(-1);
      for (int step = 0; step < length; ++step) x = x + 1;
      const Array pairs = abs(expand_dims(x, {1}) - x) + 1;
      EXPECT_EQ(sum(pairs).item<float>(), 4096 * 4096);
      detail::set_immediate_limit(old_limit);
    }
  };
  EXPECT_EQ(peak_arrays(reduce_pairs), 0);
}

TEST_F(Memory, CopiesOverlapKernelsInChunks) {
  const std::vector<float> values = test::random_floats(kCount + 17);
  const Array x = asarray(values);
  const UseDevice scope(simulated);
  const Report report;
  const std::vector<float> negated = (-x).to_vector<float>();
  for (std::size_t index = 0; index < values.size(); ++index)
    ASSERT_EQ(negated[index], -values[index]);
  report.save_trace(folder / "trace.json");
  EXPECT_THAT(detail::read_file(folder / "trace.json").value(), ::testing::HasSubstr("overlapped"));
  EXPECT_EQ(report.steps().size(), 1);
}

}  // namespace
}  // namespace breakeven
