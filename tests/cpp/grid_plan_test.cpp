#include <set>

#include "core/arithmetic.hpp"
#include "core/config.hpp"
#include "grid/gpu/tuner.hpp"
#include "grid_kernel_on_host.hpp"
#include "support.hpp"

#if BREAKEVEN_WITH_CUDA
#include "grid/cuda/source.hpp"
#endif

namespace breakeven::detail::grid::gpu {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

constexpr int kProcessors = 132;

Problem problem_with(std::int64_t height, std::int64_t width, std::int64_t steps,
                     std::int64_t grid_count = 1) {
  return {{{height}, {width}, CellType::float32, false, true, 0.75, 0.0625}, grid_count, steps};
}

Plan default_plan(const Problem& problem) {
  return {problem, ranked_tilings(problem, kProcessors).front(), kProcessors};
}

TEST(GridPlan, EachShapeGetsTheMethodThatSuitsIt) {
  const auto method = [](const Problem& problem) { return default_plan(problem).tiling().method; };
  EXPECT_EQ(method(problem_with(64, 64, 100)), Method::on_chip);
  EXPECT_EQ(method(problem_with(65, 64, 100)), Method::streaming);
  EXPECT_EQ(method(problem_with(8192, 8192, 1)), Method::one_step);
  EXPECT_EQ(method(problem_with(100'000'000, 1, 100)), Method::one_step);
  EXPECT_EQ(method(problem_with(4, 3'000'000'000, 100)), Method::one_step);
}

TEST(GridPlan, LargeGridsFuseDeeplyAndFillTheLastWave) {
  for (const Problem& problem : {problem_with(8192, 8192, 100), problem_with(8191, 8209, 100),
                                 problem_with(2048, 2048, 100), problem_with(512, 512, 100, 100)}) {
    const Launch launch = default_plan(problem).launch(0);
    EXPECT_GE(launch.kernel.depth, 8);
    EXPECT_GE(launch.block_count, 0.9 * round_up(launch.block_count, kProcessors));
  }
}

TEST(GridPlan, PassesAddUpAndUseOnlyTheKernelsNamed) {
  for (std::int64_t steps = 2; steps < 70; ++steps) {
    Problem problem = problem_with(1000, 1000, steps);
    problem.is_in_place = steps % 3 == 0;
    for (const Tiling tiling : ranked_tilings(problem, kProcessors)) {
      const Plan plan(problem, tiling, kProcessors);
      std::set<std::uint64_t> named;
      std::set<std::uint64_t> used;
      std::int64_t sum = 0;
      for (const Kernel& kernel : plan.kernels()) named.insert(kernel.key());
      for (std::int64_t index = 0; index < plan.pass_count(); ++index) {
        used.insert(plan.launch(index).kernel.key());
        sum += plan.launch(index).kernel.depth;
      }
      ASSERT_EQ(sum, steps);
      ASSERT_EQ(used, named);
    }
  }
}

TEST(GridPlan, AllStepCountsShareFewKernels) {
  for (const std::int64_t side : {64, 256, 2048, 8192}) {
    std::set<std::uint64_t> keys;
    for (std::int64_t steps = 1; steps <= 300; ++steps) {
      for (const Kernel& kernel : default_plan(problem_with(side, side, steps)).kernels()) {
        keys.insert(kernel.key());
      }
    }
    EXPECT_LE(keys.size(), 20) << side;
  }
}

TEST(GridPlan, ALaunchOnChipIsBounded) {
  EXPECT_EQ(default_plan(problem_with(64, 64, 5000)).pass_count(), 1);
  EXPECT_LE(default_plan(problem_with(1, 1, INT64_MAX)).launch(0).pass.steps, 100'000);
  EXPECT_LE(default_plan(problem_with(8, 8, 1'000'000, 10'000'000)).launch(0).pass.steps, 100);
}

/// Computes nothing. It is fastest with eight cells in a lane, and finishes only when told to.
class TimedExecutor final : public test::EmulatedExecutor {
 public:
  [[nodiscard]] bool is_loaded(const Kernel& kernel) const override {
    return loaded_.contains(kernel.key());
  }
  void load(const Kernel& kernel) override {
    ++blocking_load_count;
    loaded_.insert(kernel.key());
  }
  void load_in_background(const Kernel& kernel) override { ordered.push_back(kernel.key()); }
  void launch(const Launch& launch) override {
    step_count += launch.kernel.depth;
    seconds_ += launch.kernel.depth * (launch.kernel.cells_per_lane == 8 ? 1 : slowdown);
  }
  void start_clock() override {
    ++trial_count;
    seconds_ = 0;
  }
  void stop_clock() override { timed_ = seconds_; }
  std::optional<double> clock_seconds() override { return passed_; }

  void finish() {
    loaded_.insert(ordered.begin(), ordered.end());
    passed_ = timed_;
  }
  void fall_behind() { passed_.reset(); }

  double slowdown = 2;
  int blocking_load_count = 0;
  int trial_count = 0;
  std::int64_t step_count = 0;
  std::vector<std::uint64_t> ordered;

 private:
  std::set<std::uint64_t> loaded_;
  double seconds_ = 0;
  double timed_ = 0;
  std::optional<double> passed_;
};

class GridTuner : public test::WithEmptyCache {
 protected:
  void run(int count, bool keeps_up = true) {
    alignas(16) char memory[48];
    for (int index = 0; index < count; ++index) {
      const Tiling tiling = tuner.choose(problem);
      tuner.queue({problem.stencil, 1, problem.steps, memory, memory + 16}, tiling, memory + 32);
      keeps_up ? executor.finish() : executor.fall_behind();
    }
  }

  Problem problem = problem_with(8192, 8192, 96);
  const Tiling predicted = default_plan(problem).tiling();
  TimedExecutor executor;
  Tuner tuner{executor};
};

TEST_F(GridTuner, FindsTheFastestWithoutExtraWorkOrWaitingAndRemembersIt) {
  run(1000);
  EXPECT_EQ(tuner.choose(problem).cells_per_lane, 8);
  EXPECT_EQ(executor.step_count, 1000 * problem.steps);
  EXPECT_EQ(executor.blocking_load_count, std::ssize(default_plan(problem).kernels()));
  EXPECT_EQ(executor.trial_count, Tuner::kMostCandidates * Tuner::kTrialsPerCandidate);
  EXPECT_EQ(Tuner(executor).choose(problem_with(8192, 8192, 5000)), tuner.choose(problem));
  EXPECT_NE(Tuner(executor).choose(problem_with(8192, 8196, 96)).cells_per_lane, 8);

  for (const auto& file : std::filesystem::directory_iterator(folder / "cache" / "tilings")) {
    std::filesystem::resize_file(file, 17);
  }
  EXPECT_EQ(Tuner(executor).choose(problem), predicted);
}

TEST_F(GridTuner, KeepsThePredictionAgainstAGainWithinNoise) {
  executor.slowdown = 1.01;
  run(1000);
  EXPECT_GT(executor.trial_count, 0);
  EXPECT_EQ(tuner.choose(problem), predicted);
}

TEST_F(GridTuner, LeavesLittleWorkAlone) {
  run(20);
  problem = problem_with(256, 256, 20);
  run(50'000);
  EXPECT_EQ(executor.trial_count, 0);
  EXPECT_TRUE(executor.ordered.empty());
}

TEST_F(GridTuner, GoesOnWhileATrialIsUnfinished) {
  run(1000, false);
  EXPECT_EQ(executor.trial_count, 1);
  EXPECT_EQ(executor.step_count, 1000 * problem.steps);
}

#if BREAKEVEN_WITH_CUDA

// NVRTC needs no GPU.
TEST(GridSource, KernelsCompileWithWideStoresAndNoLocalMemory) {
  constexpr int kUnknownArchitecture = 99;  // For which NVRTC gives PTX.
  if (const auto problem = detail::cuda::compiler_problem(90); !problem.empty())
    GTEST_SKIP() << problem;
  const auto compile = [](const Kernel& kernel, int architecture) {
    return detail::cuda::compile(cuda::source_of(kernel), architecture);
  };
  for (const Method method : {Method::one_step, Method::streaming}) {
    const std::string ptx =
        compile({method, CellType::float32, false, true, false, 4, 4, 2}, kUnknownArchitecture);
    EXPECT_THAT(ptx, HasSubstr("st.global.v4"));
    EXPECT_THAT(ptx, HasSubstr("fma.rn.ftz.sat.f32"));
    EXPECT_THAT(ptx, Not(HasSubstr(".local")));
  }
  EXPECT_FALSE(compile({Method::on_chip, CellType::float16, true}, 90).empty());
  EXPECT_FALSE(
      compile({Method::streaming, CellType::float16, false, false, true, 1, 4, 2}, 75).empty());
  EXPECT_FALSE(
      compile({Method::streaming, CellType::float64, true, true, true, 1, 4, 2}, 90).empty());
}

#endif

}  // namespace
}  // namespace breakeven::detail::grid::gpu
