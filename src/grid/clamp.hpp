#pragma once

#include <cmath>
#include <cstdint>

#include "grid/stencil.hpp"

namespace breakeven::detail::grid {

/// Returns how many of the first `steps` have to clamp. Rounding keeps order, so if a grid of ones
/// does not grow and no weight is negative, no step leaves [0, 1] once the grid is within it.
inline std::int64_t count_clamping_steps(const Stencil& stencil, std::int64_t steps) {
  if (!stencil.clamps) return 0;
  const double all_ones = std::fma(stencil.spread, stencil.has_nine_points ? 8 : 4, stencil.keep);
  const bool grows =
      stencil.type == CellType::float64 ? all_ones > 1 : static_cast<float>(all_ones) > 1;
  const bool has_inner_edge_value = !std::signbit(stencil.edge_value) && stencil.edge_value <= 1;
  const bool has_negative_weight = std::signbit(stencil.keep) || std::signbit(stencil.spread);
  return grows || has_negative_weight || !has_inner_edge_value ? steps : 1;
}

}  // namespace breakeven::detail::grid
