#pragma once

#include <cstdint>

#include "core/host_device.hpp"

// What every device's diffusion kernel computes. nvcc compiles this too, as C++17.
//
// With C a cell and N, S, W, E its neighbours, each operation rounded and in this order:
//
//   5 points:  sum = (N + S) + (W + E)
//   9 points:  sum = (column(x - 1) + column(x + 1)) + (N + S), where column = (N + S) + C
//   result = fma(spread, sum, keep * C)
//
// Both sums are symmetric under mirroring, so a mirrored halo evolves as a reflecting edge does.
// Subnormal operands and results of each operation count as zero of their sign. The clamp gives +0
// for NaN and for all that is not above zero. float16 cells are widened to float32, and rounded to
// nearest after every step; its subnormals are kept, being normal in float32.

namespace breakeven::detail::grid {

enum class CellType : std::uint8_t { float16, float32, float64 };

constexpr int cell_bytes(CellType type) { return 2 << static_cast<int>(type); }

/// The values of the public `Edge`.
enum class EdgeKind : std::uint8_t { wrap, reflect, constant };

struct Axis {
  std::int64_t length = 0;  ///< At least 1.
  EdgeKind edge = EdgeKind::wrap;
};

/// Grids are row-major and follow each other without gaps.
struct Stencil {
  Axis y;
  Axis x;
  CellType type = CellType::float32;
  bool has_nine_points = false;
  bool clamps = true;

  // Each of these is a number of the type that it is used in, and not subnormal there.
  double keep = 0;        ///< 1 - rate - decay
  double spread = 0;      ///< rate / 4, or rate / 8
  double edge_value = 0;  ///< Of all cells beyond a constant edge, corners included.
};

/// Returns the cell that stands at `position`, which may be any distance beyond the ends; or -1 if
/// the edge value does.
BREAKEVEN_HOST_DEVICE constexpr std::int64_t cell_at(Axis axis, std::int64_t position) {
  if (position >= 0 && position < axis.length) return position;
  if (axis.edge == EdgeKind::constant) return -1;
  // Every step asks for these two, and the division below is slow.
  if (position == -1 || position == axis.length) {
    return (position < 0) == (axis.edge == EdgeKind::wrap) ? axis.length - 1 : 0;
  }
  const std::int64_t period = axis.edge == EdgeKind::wrap ? axis.length : 2 * axis.length;
  const std::int64_t rest = position % period;
  const std::int64_t phase = rest < 0 ? rest + period : rest;
  return phase < axis.length ? phase : period - 1 - phase;
}

/// Some steps of some grids. A kernel makes as many passes over memory as it likes, alternating
/// between `target` and scratch memory so that the last one ends in `target`.
struct Run {
  Stencil stencil;
  std::int64_t grid_count = 1;
  std::int64_t steps = 1;  ///< At least 1; at least 2 if `source` is `target`.
  /// Is left unchanged, unless it is `target` itself.
  const void* source = nullptr;
  void* target = nullptr;
};

}  // namespace breakeven::detail::grid
