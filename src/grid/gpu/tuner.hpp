#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "grid/gpu/executor.hpp"

namespace breakeven::detail::grid::gpu {

/// Finds the fastest tiling of each large problem on one GPU, and keeps it in the cache.
///
/// It adds no work and waits for none. Once a problem has taken long enough to be worth it, each
/// of the most promising tilings is compiled in the background, and timed on runs that were due
/// anyway. Calls must not overlap.
class Tuner {
 public:
  static constexpr double kSecondsBeforeTuning = 0.5;
  static constexpr std::size_t kMostCandidates = 8;
  static constexpr std::size_t kTrialsPerCandidate = 3;

  explicit Tuner(Executor& executor);

  /// Returns the best tiling that is known.
  Tiling choose(const Problem& problem);

  /// Queues `run` as `tiling`, or as one on trial. `scratch` is there if `tiling` needs it.
  void queue(const Run& run, Tiling tiling, void* scratch);

 private:
  struct Contest {
    std::vector<Tiling> candidates;        ///< Only the winner, once it is known.
    std::vector<double> seconds_per_step;  ///< Of the trials so far, in the candidates' order.
    double spent_seconds = 0;
  };

  struct Trial {
    std::uint64_t contest_key;
    std::int64_t steps;
  };

  [[nodiscard]] std::uint64_t key_of(const Problem& problem) const;
  std::optional<Plan> plan_for_trial(const Plan& usual);
  void collect_trial();

  Executor& executor_;
  std::uint64_t device_key_;
  std::map<std::uint64_t, Contest> contests_;
  std::set<std::uint64_t> ordered_kernels_;
  std::optional<Trial> trial_;  ///< Whose time is not known yet.
};

}  // namespace breakeven::detail::grid::gpu
