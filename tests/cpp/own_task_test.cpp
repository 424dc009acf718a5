// The public `Task`, on the CPU, the simulated device and CUDA.

#include <limits>

#include "breakeven/task.hpp"
#include "core/config.hpp"
#include "support.hpp"

#if BREAKEVEN_WITH_CUDA
#include <cuda_runtime_api.h>
#endif

namespace breakeven::test {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

void copy_bytes(const Task::Memory& memory, std::size_t index) {
  const auto source = memory.input<std::byte>(index);
  const auto target = memory.output<std::byte>(1 - index);
  ASSERT_EQ(source.size(), target.size());
  if (memory.stream() == nullptr) {
    std::ranges::copy(source, target.begin());
    return;
  }
#if BREAKEVEN_WITH_CUDA
  EXPECT_EQ(cudaMemcpyAsync(target.data(), source.data(), source.size(), cudaMemcpyDeviceToDevice,
                            memory.stream()),
            cudaSuccess);
#endif
}

void swap_inputs(const Task::Memory& memory) {
  copy_bytes(memory, 0);
  copy_bytes(memory, 1);
}

std::vector<Array> swapped(const Array& x, const Array& y, double size = 1) {
  return Task("swap", swap_inputs, swap_inputs)
      .run({x, y}, {{y.dtype(), y.shape()}, {x.dtype(), x.shape()}}, size);
}

class OwnTask : public WithSimulatedDevice {};

class OwnTaskOn : public WithSimulatedDevice, public ::testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    WithSimulatedDevice::SetUp();
    try {
      device = GetParam() == "simulated" ? simulated : Device(GetParam());
      const UseDevice started(device);
    } catch (const DeviceError& error) {
      GTEST_SKIP() << error.what();
    }
  }

  Device device;
};

TEST_P(OwnTaskOn, GetsRowMajorElementsOfAnyView) {
  std::vector<float> values = random_floats(60'000);
  const Array own = reshape(asarray(values, device), {300, 200});
  MemoryView view;
  view.data = values.data();
  view.dtype = DType::float32;
  view.shape = {300, 200};
  view.strides = {200, 1};
  for (const Array& x : {own, wrap(view, Device())}) {
    const Array rows = x[{Slice{.start = 7, .stop = 9}}];
    const std::vector<Array> views{
        x, rows, x[{100}], x[{Slice{.step = -3}}], x[{5, 6}], x[{Slice{.stop = 0}}], x * 2 > 1};
    const UseDevice scope(device);
    for (const Array& input : views) {
      const std::vector<Array> results = swapped(input, rows);
      EXPECT_EQ(results[0].to_vector<float>(), std::vector(&values[1400], &values[1800]));
      EXPECT_EQ(results[1].to_vector<float>(), input.to_vector<float>());
      EXPECT_EQ(results[1].device(), device);
    }
  }
}

TEST_P(OwnTaskOn, IsOrderedWithOtherStepsAndCopiesNothing) {
  const UseDevice scope(device);
  Array x = zeros({100'000}, DType::int32);
  eval(x);
  const std::int64_t copy_count = counter("uploads") + counter("downloads");
  for (int step = 0; step < 20; ++step) x = swapped(x + 1, x)[1] + 1;
  eval(x);
  EXPECT_EQ(counter("uploads") + counter("downloads"), copy_count);
  EXPECT_EQ(x.to_vector<int>(), std::vector(100'000, 40));
}

INSTANTIATE_TEST_SUITE_P(Devices, OwnTaskOn, ::testing::Values("cpu", "simulated", "cuda"),
                         [](const auto& info) { return info.param; });

TEST_F(OwnTask, ItsSizeDecidesTheDevice) {
  const Array x = ones({4});
  const Report report;
  (void)swapped(x, x, 10);
  (void)swapped(x, x, 1e15);
  const std::vector<Step> steps = report.steps();
  ASSERT_EQ(steps.size(), 2);
  EXPECT_EQ(steps[0].name, "swap float64 (4,)");
  EXPECT_EQ(steps[0].device, Device::cpu());
  EXPECT_THAT(steps[0].reason, HasSubstr("simulated:0 would take"));
  EXPECT_EQ(steps[1].device, simulated);
}

TEST_F(OwnTask, AFailureOnTheDeviceCostsOnlyTime) {
  int call_count = 0;
  const Task task("flaky", [&](const Task::Memory& memory) {
    memory.output<int>(0)[0] = ++call_count;
    if (call_count % 2 == 1) throw DeviceError("too many registers");
  });
  const Report report;
  EXPECT_EQ(task.run({}, {{DType::int32, {}}}, 1e15)[0].item<int>(), 2);
  EXPECT_EQ(report.steps().at(0).reason, "simulated:0 failed: too many registers");
  const UseDevice scope(simulated);
  EXPECT_THROW((void)task.run({}, {{DType::int32, {}}}, 1), DeviceError);
}

TEST_F(OwnTask, OtherExceptionsReachTheCallerAndLeakNothing) {
  const Task task("broken", [](const Task::Memory&) { throw std::logic_error("mine"); });
  const Array x = on_device(random_floats(50'000));
  eval(x);
  const std::int64_t live_bytes = counter("device_live_bytes");
  EXPECT_THROW((void)task.run({x}, {{x.dtype(), x.shape()}}, 1e15), std::logic_error);
  EXPECT_EQ(counter("device_live_bytes"), live_bytes);
  EXPECT_EQ(x.to_vector<float>(), random_floats(50'000));
}

TEST_F(OwnTask, MistakesAreNamed) {
  const Task task("mine", [](const Task::Memory& memory) { (void)memory.input<float>(1); });
  const auto run = [&](const std::vector<Array>& inputs, const Shape& shape, double size) {
    return [=, &task] { (void)task.run(inputs, {{DType::int8, shape}}, size); };
  };
  const Array x = ones({2});
  EXPECT_THAT(run({x}, {1}, 1), ThrowsMessage<IndexError>(HasSubstr("mine: input 1 was asked")));
  EXPECT_THAT(run({x, x}, {1}, 1), ThrowsMessage<TypeError>(HasSubstr("float64, not float32")));
  for (const double size : {-1.0, std::numeric_limits<double>::quiet_NaN()}) {
    EXPECT_THAT(run({}, {1}, size), ThrowsMessage<ValueError>(HasSubstr("the size must be")));
  }
  EXPECT_THROW(run({}, {-1}, 1)(), Error);
  EXPECT_NO_THROW(run({}, {0}, 1)());
  EXPECT_THROW((void)task.run({x}, {}, 1), ValueError);
  EXPECT_THROW(Task("mine", {}), ValueError);
}

}  // namespace
}  // namespace breakeven::test
