#pragma once

#include "grid/stencil.hpp"

namespace breakeven::detail::grid::cpu {

/// How a run is cut up: in time into passes over memory, and each grid into bands and strips.
/// No choice here changes a result.
struct Tiling {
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
};

/// Returns the tiling with the least estimated time.
Tiling choose_tiling(const Run& run, int lane_count);

}  // namespace breakeven::detail::grid::cpu
