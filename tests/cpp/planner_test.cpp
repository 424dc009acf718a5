#include "runtime/planner.hpp"

#include "runtime/engine.hpp"
#include "runtime/locks.hpp"
#include "runtime/residency.hpp"
#include "runtime/worker.hpp"
#include "support.hpp"

// The planner against known costs: the simulated device's priors, and loads whose CPU time is set
// by each test, so that no result depends on this machine's cores or speed.

namespace breakeven::detail {
namespace {

using ::testing::HasSubstr;

constexpr std::int64_t kBytes = 1'000'000;
constexpr double kCopySeconds = 110e-6;  // 10 us and 1 MB at 10 GB/s.

/// Does nothing, with a load that the CPU is predicted to take `cpu_seconds` for.
class Idler final : public Task {
 public:
  Idler(Buffer& input, Buffer& output, double cpu_seconds) {
    ports = {{&input}, {&output, Use::write}};
    for (load.operations = 1; cpu_backend().prior_seconds(load) < cpu_seconds;) {
      load.operations *= 1.01;
    }
    family = "idle";
    result_bytes = output.size_bytes();
  }

  [[nodiscard]] std::string name() const override { return "idle"; }
  void run_on_cpu(Memory /*memory*/, Range /*items*/) const override {}
  [[nodiscard]] std::unique_ptr<Launcher> launcher_for(Backend& /*backend*/) const override {
    return nullptr;
  }
};

class Planner : public test::WithSimulatedDevice {
 protected:
  static std::unique_ptr<Buffer> host_buffer() {
    auto buffer = std::make_unique<Buffer>(kBytes);
    buffer->create_on_host();
    return buffer;
  }

  /// Runs one task that replaces `data`, and returns its step.
  static Step advance(std::unique_ptr<Buffer>& data, double cpu_seconds, Request request = {}) {
    auto result = std::make_unique<Buffer>(kBytes);
    const Report report;
    const EngineLock lock;
    run(Idler(*data, *result, cpu_seconds), request);
    purchase_worker().drain();
    data = std::move(result);
    return report.steps().at(0);
  }

  static Step run_once(double cpu_seconds, Request request = {}) {
    auto data = host_buffer();
    return advance(data, cpu_seconds, request);
  }

  void warm_up() const { run_once(1e-6, {simulated}); }
  [[nodiscard]] DeviceState state() const { return backend_for(simulated).state(); }
};

TEST_F(Planner, SmallWorkNeverStartsTheDevice) {
  auto data = host_buffer();
  for (int step = 0; step < 2000; ++step) ASSERT_EQ(advance(data, 5e-6).device, Device::cpu());
  EXPECT_EQ(state(), DeviceState::idle);
}

TEST_F(Planner, StartUpAndCompilingCountAgainstOneTask) {
  const Step step = run_once(0.01);
  EXPECT_EQ(step.device, Device::cpu());
  EXPECT_THAT(step.reason, HasSubstr("start-up 200 ms, compile 50.0 ms"));
  EXPECT_EQ(state(), DeviceState::idle);
}

TEST_F(Planner, WorkThatRepaysTheStartWaitsForIt) {
  const Step step = run_once(2.0);
  EXPECT_EQ(step.device, simulated);
  EXPECT_GT(step.predicted_seconds, 0.25);
}

TEST_F(Planner, RepeatedLossesStartTheDeviceInTheBackground) {
  std::vector<Step> steps;
  while (steps.size() < 20 && state() == DeviceState::idle) steps.push_back(run_once(0.01));
  EXPECT_THAT(steps.size(), ::testing::AllOf(::testing::Gt(2), ::testing::Lt(8)));
  EXPECT_EQ(steps.back().device, Device::cpu());
  EXPECT_THAT(steps.back().reason, HasSubstr("starting in the background"));
  EXPECT_EQ(run_once(0.01).device, simulated);
}

TEST_F(Planner, CopiesDecideTheBreakEvenPoint) {
  warm_up();
  EXPECT_EQ(run_once(kCopySeconds).device, Device::cpu());
  EXPECT_EQ(run_once(1.6 * kCopySeconds).device, simulated);
  const Request read{Device(), true};
  EXPECT_EQ(run_once(2 * kCopySeconds, read).device, Device::cpu());
  EXPECT_EQ(run_once(3 * kCopySeconds, read).device, simulated);
}

TEST_F(Planner, DataStaysWhereItIsWhileThatIsCheaper) {
  auto data = host_buffer();
  advance(data, 1e-6, {simulated});
  const std::int64_t downloads = test::counter("downloads");
  for (int step = 0; step < 100; ++step) ASSERT_EQ(advance(data, 50e-6).device, simulated);
  EXPECT_EQ(test::counter("downloads"), downloads);
}

TEST_F(Planner, ALoopMovesOnceItsLossesEqualTheMove) {
  warm_up();
  auto data = host_buffer();
  double total_seconds = 0;
  std::vector<Step> steps;
  for (int step = 0; step < 100; ++step) {
    total_seconds += steps.emplace_back(advance(data, 30e-6)).predicted_seconds;
  }
  const auto first_moved = std::ranges::find(steps, simulated, &Step::device);
  EXPECT_THAT(first_moved - steps.begin(), ::testing::AllOf(::testing::Gt(3), ::testing::Lt(8)));
  EXPECT_THAT(first_moved->reason, HasSubstr("pays for the move"));
  EXPECT_EQ(std::ranges::count(steps, simulated, &Step::device), steps.end() - first_moved);
  const double best_seconds = kCopySeconds + 100 * steps.back().predicted_seconds;
  EXPECT_LT(total_seconds, 1.2 * best_seconds);
}

TEST_F(Planner, WorkThatIsKnownToGoOnMovesIfTwoStepsRepayIt) {
  warm_up();
  const Request continued{.device = {}, .is_continued = true};
  EXPECT_EQ(run_once(0.8 * kCopySeconds).device, Device::cpu());
  EXPECT_EQ(run_once(0.5 * kCopySeconds, continued).device, Device::cpu());
  const Step step = run_once(0.8 * kCopySeconds, continued);
  EXPECT_EQ(step.device, simulated);
  EXPECT_THAT(step.reason, HasSubstr("more work follows"));
}

TEST_F(Planner, ALoopOfTinyStepsComesBackToTheHost) {
  auto data = host_buffer();
  advance(data, 1e-6, {simulated});
  EXPECT_EQ(advance(data, 1e-6).device, simulated);
  for (int step = 0; step < 20; ++step) advance(data, 1e-6);
  EXPECT_EQ(advance(data, 1e-6).device, Device::cpu());
}

TEST_F(Planner, ResultsThatAreAlwaysReadComeToStayOnTheHost) {
  warm_up();
  std::vector<Device> devices;
  for (int step = 0; step < 10; ++step) {
    auto data = host_buffer();
    devices.push_back(advance(data, 1.6 * kCopySeconds).device);
    const EngineLock lock;
    bring(*data, cpu_backend());
    data->note_read();
  }
  EXPECT_EQ(devices.front(), simulated);
  EXPECT_EQ(devices.back(), Device::cpu());
}

TEST_F(Planner, ANearTieOnSharedMemoryGoesToTheDevice) {
  warm_up();
  const auto run_shared = [](double cpu_seconds, Request request = {}) {
    auto data = host_buffer();
    data->begin_sharing(cpu_backend());
    return advance(data, cpu_seconds, request);
  };
  EXPECT_EQ(run_once(kCopySeconds).device, Device::cpu());
  const Step step = run_shared(kCopySeconds);
  EXPECT_EQ(step.device, simulated);
  EXPECT_THAT(step.reason, HasSubstr("to read the result again"));
  EXPECT_EQ(run_shared(0.4 * kCopySeconds).device, Device::cpu());
  EXPECT_EQ(run_shared(2 * kCopySeconds, {Device(), true}).device, Device::cpu());
}

TEST_F(Planner, AFirstStagePaysForItsSecond) {
  const auto device_for = [&](bool is_last_stage) {
    auto data = host_buffer();
    advance(data, 1e-6, {simulated});
    Buffer result(8);
    const EngineLock lock;
    bring(*data, cpu_backend());
    Idler task(*data, result, 16e-6);
    task.is_last_stage = is_last_stage;
    return place(task, {}).choice().backend->id();
  };
  EXPECT_EQ(device_for(true), simulated);
  EXPECT_EQ(device_for(false), Device::cpu());
}

TEST_F(Planner, ANamedDeviceIsUsedWhateverItCosts) {
  EXPECT_EQ(run_once(1e-6, {simulated}).reason, "simulated:0 was named");
  EXPECT_EQ(run_once(10, {Device::cpu()}).device, Device::cpu());
}

TEST_F(Planner, WorkThatCannotFitIsNotTried) {
  warm_up();
  set_simulated_capacity(kBytes);
  const Step step = run_once(1.0);
  EXPECT_EQ(step.device, Device::cpu());
  EXPECT_THAT(step.reason, HasSubstr("do not fit"));
}

TEST_F(Planner, AReductionFinishesWhereItsResultIsWanted) {
  const Array x = on_device(std::vector<float>(1 << 22, 1));
  {
    const UseDevice scope(simulated);
    eval(sum(x));
  }
  const Report read;
  EXPECT_EQ(sum(x).item<float>(), 1 << 22);
  ASSERT_EQ(read.steps().size(), 2);
  EXPECT_EQ(read.steps()[0].device, simulated);
  EXPECT_EQ(read.steps()[1].device, Device::cpu());

  // Here the partial results are large, and no one asks for the totals.
  const Array columns = reshape(x, {-1, 1024});
  {
    const UseDevice scope(simulated);
    eval(sum(columns, 0));
  }
  const Report kept;
  eval(sum(columns, 0));
  ASSERT_EQ(kept.steps().size(), 2);
  EXPECT_EQ(kept.steps()[1].device, simulated);
}

}  // namespace
}  // namespace breakeven::detail
