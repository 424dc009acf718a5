#pragma once

#include <optional>
#include <vector>

#include "grid/stencil.hpp"
#include "runtime/cost_model.hpp"

namespace breakeven::detail::grid::cpu {

/// How a run is cut up: in time into passes over memory, and each grid into bands and strips.
/// No choice here changes a result.
struct Tiling {
  bool is_folded = true;  ///< Else each pass is one step, straight from grid to grid.
  std::int64_t pass_count = 1;
  std::int64_t depth = 1;  ///< The most steps in a pass.
  std::int64_t band_count = 1;
  std::int64_t strip_count = 1;
  /// The columns on each side of a strip that go wrong during a pass: `depth`, or none if a folded
  /// row is exactly a row of the torus.
  std::int64_t margin = 1;
  std::int64_t vector_count = 1;  ///< In a strip's row, with its margins.
  int thread_count = 1;
  /// If so, each thread takes whole grids through all passes; else all share each pass.
  bool shares_grids = false;
  double prior_seconds = 0;
  std::uint64_t signature = 0;  ///< Equal for tilings whose priors are equally far off.
  /// What the cost model should learn the run's time as; nothing if that is too short to matter.
  std::optional<Activity> timing = {};
};

/// Returns the tiling with the least estimated time for each width of strip that suits the run.
std::vector<Tiling> list_tilings(const Run& run, int lane_count);

/// Returns the one of those that has proved quickest on this machine, or now and then another.
Tiling choose_tiling(const Run& run, int lane_count);

}  // namespace breakeven::detail::grid::cpu
