#include <future>

#include "runtime/engine.hpp"
#include "runtime/locks.hpp"
#include "runtime/residency.hpp"
#include "runtime/worker.hpp"
#include "support.hpp"

namespace breakeven::detail {
namespace {

using ::testing::HasSubstr;

constexpr std::int64_t kItemCount = 16384;
constexpr std::int64_t kItemBytes = 4096;

/// Adds one to each byte, with a load that would take the CPU `cpu_seconds`.
class Increment final : public Task {
 public:
  Increment(Buffer& input, Buffer& output, double cpu_seconds) {
    ports = {{.buffer = &input, .bytes_per_item = kItemBytes},
             {.buffer = &output, .use = Use::write, .bytes_per_item = kItemBytes}};
    item_count = kItemCount;
    is_divisible = true;
    load.operations = cpu_seconds * cpu_backend().priors().operations_per_second;
    family = "increment";
    result_bytes = output.size_bytes();
  }

  /// The simulated device would else start, or fail, before the planner has finished.
  void delay_purchases() {
    purchase_worker().post([begun = first_batch.get_future().share()] { begun.wait(); });
  }

  [[nodiscard]] std::string name() const override { return "increment"; }
  [[nodiscard]] std::unique_ptr<Launcher> launcher_for(Backend& /*backend*/) const override {
    return nullptr;
  }

  void run_on_cpu(Memory memory, Range items) const override {
    // The first batch lasts as long as the device takes to start.
    if (done_count == 0) {
      first_batch.set_value();
      purchase_worker().drain();
    }
    done_count += items.size();
    if (memory[0] == ports[0].buffer->on_host()) host_count += items.size();
    const auto* input = static_cast<const char*>(memory[0]);
    auto* output = static_cast<char*>(memory[1]);
    for (auto at = items.first * kItemBytes; at < items.last * kItemBytes; ++at) {
      output[at] = static_cast<char>(input[at] + 1);
    }
  }

  mutable std::promise<void> first_batch;
  mutable std::int64_t done_count = 0;
  mutable std::int64_t host_count = 0;
};

class DividedTask : public test::WithSimulatedDevice {
 protected:
  Step run_checked(double cpu_seconds, const Request& request = {Device(), true}) {
    Buffer input(kItemCount * kItemBytes);
    Buffer output(input.size_bytes());
    char* bytes = input.create_on_host();
    for (std::int64_t at = 0; at < input.size_bytes(); ++at)
      bytes[at] = static_cast<char>(at % 101);
    Increment task(input, output, cpu_seconds);
    if (request.device.is_auto() && request.is_read_on_host) task.delay_purchases();
    const Report report;
    const EngineLock lock;
    run(task, request);
    done_count = task.done_count;
    host_count = task.host_count;
    const auto* results = static_cast<const char*>(bring(output, cpu_backend()));
    EXPECT_TRUE(std::equal(bytes, bytes + input.size_bytes(), results,
                           [](char before, char after) { return after == before + 1; }));
    return report.steps().at(0);
  }

  std::int64_t done_count = 0;
  std::int64_t host_count = 0;
};

TEST_F(DividedTask, ASmallOneLeavesTheDeviceAlone) {
  EXPECT_EQ(run_checked(0.005).device, Device::cpu());
  EXPECT_EQ(backend_for(simulated).state(), DeviceState::idle);
}

TEST_F(DividedTask, TheCpuWorksWhileTheDeviceStartsAndThenTheyShare) {
  const Step step = run_checked(2.0);
  EXPECT_EQ(step.device, simulated);
  EXPECT_THAT(step.reason, ::testing::AllOf(HasSubstr("starting in the background"),
                                            HasSubstr("they shared it")));
  EXPECT_GT(host_count, 0);
  EXPECT_EQ(done_count, kItemCount);
}

TEST_F(DividedTask, ANamedDeviceOrAResultThatStaysIsNotShared) {
  EXPECT_EQ(run_checked(2.0, {simulated, true}).reason, "simulated:0 was named");
  EXPECT_THAT(run_checked(2.0, {}).reason, ::testing::Not(HasSubstr("shared")));
}

TEST_F(DividedTask, TheCpuFinishesWhatTheDeviceCannot) {
  for (const char* operation : {"start", "compile", "copy", "launch"}) {
    inject_fault("reset", 0);
    inject_fault(operation, std::string_view(operation) == "copy" ? 9 : 0);
    EXPECT_EQ(run_checked(2.0).device, Device::cpu()) << operation;
  }
}

}  // namespace
}  // namespace breakeven::detail
