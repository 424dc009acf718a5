#include "grid/gpu/tuner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/cache.hpp"
#include "core/fail.hpp"
#include "core/hash.hpp"

namespace breakeven::detail::grid::gpu {
namespace {

/// Shorter runs mostly time their launches.
constexpr double kLeastTrialSeconds = 200e-6;
/// A poor tiling would waste too much of a longer run.
constexpr double kMostTrialSeconds = 2;
/// From this many steps on, the remainder hardly matters, and problems share a winner.
constexpr std::int64_t kManySteps = 96;
/// A smaller gain over the predicted best may be noise.
constexpr double kLeastGain = 1.02;
constexpr std::size_t kMostContests = 1024;

std::string file_name(std::uint64_t key) { return fmt::format("tilings/{:016x}", key); }

std::string text_of(Tiling tiling) {
  return fmt::format("{} {} {}", tiling.cells_per_lane, tiling.most_depth,
                     tiling.blocks_per_processor);
}

/// Takes no more than two heights of bands for a kernel, so that the candidates differ.
std::vector<Tiling> candidates_among(const std::vector<Tiling>& ranked) {
  std::vector<Tiling> candidates;
  for (const Tiling& tiling : ranked) {
    const auto is_alike = [&](const Tiling& other) {
      return other.cells_per_lane == tiling.cells_per_lane && other.most_depth == tiling.most_depth;
    };
    if (std::ranges::count_if(candidates, is_alike) < 2) candidates.push_back(tiling);
    if (candidates.size() == Tuner::kMostCandidates) break;
  }
  return candidates;
}

}  // namespace

Tuner::Tuner(Executor& executor)
    : executor_(executor),
      device_key_(hash_values(hash_bytes(executor.name()), executor.processor_count())) {}

std::uint64_t Tuner::key_of(const Problem& problem) const {
  const Stencil& stencil = problem.stencil;
  return hash_values(device_key_, stencil.y.length, stencil.y.edge, stencil.x.length,
                     stencil.x.edge, stencil.type, stencil.has_nine_points, stencil.clamps,
                     problem.grid_count, std::min(problem.steps, kManySteps), problem.is_in_place,
                     problem.is_aligned);
}

Tiling Tuner::choose(const Problem& problem) {
  collect_trial();
  if (contests_.size() > kMostContests && !trial_) contests_.clear();
  const std::uint64_t key = key_of(problem);
  std::vector<Tiling>& candidates = contests_[key].candidates;
  if (candidates.empty()) {
    candidates = ranked_tilings(problem, executor_.processor_count());
    const auto text = candidates.size() > 1 ? read_cached(file_name(key)) : std::nullopt;
    const auto stored = text ? std::ranges::find(candidates, *text, text_of) : candidates.end();
    candidates = stored == candidates.end() ? candidates_among(candidates) : std::vector{*stored};
  }
  return candidates.front();
}

void Tuner::queue(const Run& run, Tiling tiling, void* scratch) {
  const Plan usual(problem_of(run), tiling, executor_.processor_count());
  const std::optional<Plan> on_trial = plan_for_trial(usual);
  if (!on_trial || (on_trial->needs_scratch() && scratch == nullptr)) {
    return executor_.run(usual, run.source, run.target, scratch);
  }
  executor_.start_clock();
  executor_.run(*on_trial, run.source, run.target, scratch);
  executor_.stop_clock();
  trial_ = {key_of(usual.problem()), run.steps};
}

std::optional<Plan> Tuner::plan_for_trial(const Plan& usual) {
  const auto found = contests_.find(key_of(usual.problem()));
  if (found == contests_.end() || found->second.candidates.size() < 2) return {};
  Contest& contest = found->second;
  const double seconds = usual.predicted_seconds();
  if (seconds < kLeastTrialSeconds) return {};
  contest.spent_seconds += seconds;
  if (trial_ || contest.spent_seconds < kSecondsBeforeTuning || seconds > kMostTrialSeconds) {
    return {};
  }
  const Tiling tiling = contest.candidates[contest.seconds_per_step.size() / kTrialsPerCandidate];
  const Plan plan(usual.problem(), tiling, executor_.processor_count());
  if (executor_.can_run(plan)) return plan;
  for (const Kernel& kernel : plan.kernels()) {
    if (ordered_kernels_.insert(kernel.key()).second) executor_.load_in_background(kernel);
  }
  return {};
}

void Tuner::collect_trial() {
  const std::optional<double> seconds = trial_ ? executor_.clock_seconds() : std::nullopt;
  if (!seconds) return;
  const Trial trial = *std::exchange(trial_, {});
  Contest& contest = contests_.at(trial.contest_key);
  std::vector<double>& times = contest.seconds_per_step;
  times.push_back(*seconds / static_cast<double>(trial.steps) /
                  (times.size() < kTrialsPerCandidate ? kLeastGain : 1));
  if (times.size() < contest.candidates.size() * kTrialsPerCandidate) return;
  const auto fastest = static_cast<std::size_t>(std::ranges::min_element(times) - times.begin());
  contest.candidates = {contest.candidates[fastest / kTrialsPerCandidate]};
  try {
    write_cached(file_name(trial.contest_key), text_of(contest.candidates.front()));
  } catch (const OSError&) {  // NOLINT(bugprone-empty-catch): the next process tunes again.
  }
}

}  // namespace breakeven::detail::grid::gpu
