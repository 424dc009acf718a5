#include "array/routine/queue.hpp"
#include "support.hpp"

namespace breakeven {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

/// Large enough to travel in several chunks.
constexpr std::size_t kLongCount = 3'000'001;
constexpr std::size_t kCount = 250'000;
constexpr std::int64_t kBytes = 4 * kCount;

class Faults : public test::WithSimulatedDevice {};

class EachFault : public Faults, public ::testing::WithParamInterface<std::string> {};

TEST_P(EachFault, ANamedDeviceReportsItAndLosesNothing) {
  const std::vector<float> values = test::random_floats(kLongCount);
  std::vector<float> expected = values;
  for (float& value : expected) value = value * 2 + 1;
  const std::int64_t live_bytes = test::counter("device_live_bytes");
  int failure_count = 0;
  for (bool has_failed = true; has_failed; failure_count += has_failed ? 1 : 0) {
    detail::inject_fault("reset", 0);
    const Array x = asarray(values);
    const UseDevice scope(simulated);
    const Array y = x * 2 + 1;
    detail::inject_fault(GetParam(), failure_count);
    has_failed = false;
    try {
      ASSERT_EQ(y.to_vector<float>(), expected);
    } catch (const DeviceError& error) {
      has_failed = true;
      EXPECT_THAT(error.what(), HasSubstr(GetParam()));
      ASSERT_EQ(y.to_vector<float>(), expected);
    }
    ASSERT_EQ(x.to_vector<float>(), values);
  }
  // A failed allocation is tried again.
  EXPECT_EQ(failure_count == 0, GetParam() == "allocate");
  EXPECT_EQ(test::counter("device_live_bytes"), live_bytes);
}

TEST_P(EachFault, AutomaticPlacementWritesExactlyOnce) {
  const std::vector<float> ones(kLongCount, 1);
  const auto add_in_place = [&](Array& x) {
    Array tail = x[{Slice{1}}];
    tail += asarray(std::vector<float>{1, 2})[{Slice{0, 1}}];
    x += 1;
    eval(x);
  };
  for (int successes = 0; successes < 3; ++successes) {
    detail::inject_fault("reset", 0);
    if (GetParam() != "compile") {
      const UseDevice scope(simulated);
      Array warm = asarray(ones);
      add_in_place(warm);
    }
    Array x = on_device(ones);
    detail::inject_fault(GetParam(), successes);
    add_in_place(x);
    detail::inject_fault(GetParam(), INT64_MAX);
    std::vector<float> expected(kLongCount, 3);
    expected[0] = 2;
    ASSERT_EQ(x.to_vector<float>(), expected);
  }
}

INSTANTIATE_TEST_SUITE_P(Faults, EachFault,
                         ::testing::Values("allocate", "copy", "compile", "launch"),
                         [](const auto& info) { return info.param; });

TEST_F(Faults, AFailedLaunchIsExplained) {
  const Array x = on_device(std::vector<float>(kCount, 1));
  {
    const UseDevice scope(simulated);
    eval(x + 1);
  }
  detail::inject_fault("launch", 0);
  const Report report;
  eval(x + 1);
  EXPECT_EQ(report.steps().at(0).device, Device::cpu());
  EXPECT_THAT(report.steps()[0].reason, HasSubstr("simulated:0 failed"));
}

TEST_F(Faults, AFailedStartIsAnErrorOnlyWhenTheDeviceIsNamed) {
  detail::inject_fault("start", 0);
  EXPECT_THAT([&] { UseDevice{simulated}; }, ThrowsMessage<DeviceError>(HasSubstr("start failed")));
  const Report report;
  EXPECT_EQ(sum(ones({1000, 1000})).item<double>(), 1e6);
  EXPECT_THAT(report.steps().at(0).reason, HasSubstr("its start failed"));
}

TEST_F(Faults, AFullDeviceSpillsItsIdleArrays) {
  detail::set_simulated_capacity(7 * kBytes / 2);
  const UseDevice scope(simulated);
  std::vector<Array> arrays{ones({kCount}, DType::float32)};
  for (int step = 0; step < 8; ++step) eval(arrays.emplace_back(arrays.back() + 1));
  EXPECT_THAT(arrays[1].resident_on(), ElementsAre(Device::cpu()));
  EXPECT_THAT(arrays.back().resident_on(), ElementsAre(simulated));
  for (std::size_t step = 0; step < arrays.size(); ++step) {
    EXPECT_EQ(max(arrays[step]).item<std::size_t>(), step + 1);
  }
}

TEST_F(Faults, AFullDeviceKeepsTheScratchMemoryOfARoutine) {
  detail::set_simulated_capacity(5 * kBytes / 2);
  const Array idle = on_device(std::vector<float>(kCount, 1));
  detail::Queue queue(detail::backend_for(simulated), {}, 0, {});
  const char* first = queue.scratch(kBytes);
  EXPECT_NE(queue.scratch(kBytes), first);
  EXPECT_THAT(idle.resident_on(), ElementsAre(Device::cpu()));
  EXPECT_THROW(static_cast<void>(queue.scratch(kBytes)), MemoryError);
}

TEST_F(Faults, FreeBlocksAreTrimmedBeforeAnAllocationFails) {
  detail::set_simulated_capacity(2 * kBytes);
  const UseDevice scope(simulated);
  eval(ones({kCount}, DType::float32));
  const Array larger = ones({kCount + kCount / 2}, DType::float32);
  eval(larger);
  EXPECT_THAT(larger.resident_on(), ElementsAre(simulated));
  EXPECT_THAT([] { eval(ones({3 * kCount}, DType::float32)); },
              ThrowsMessage<MemoryError>(HasSubstr("3.00 MB")));
}

TEST_F(Faults, ALostContextLosesOnlyWhatItAloneHeld) {
  const Array lost = on_device(std::vector<float>(kCount, 1));
  const Array kept = on_device(std::vector<float>(kCount, 2));
  EXPECT_EQ(kept.to_vector<float>().back(), 2);
  detail::inject_fault("lose", 0);
  for (int read = 0; read < 2; ++read) {
    EXPECT_THAT([&] { return lost.to_vector<float>(); },
                ThrowsMessage<DeviceError>(HasSubstr("held only by simulated:0")));
    EXPECT_THROW(eval(lost + kept), DeviceError);
  }
  EXPECT_EQ(sum(kept).item<float>(), 2.0F * kCount);
}

}  // namespace
}  // namespace breakeven
