#pragma once

#include <cstdint>
#include <functional>

#include "grid/rule.hpp"

// Reads and writes parts of a grid where it lies. Array ops alone would leave that to the planner,
// which moves all of a grid to spare a GPU a compilation.
//
// A `grid` here is computed, has two axes and shows all of its value. Calls that take one need the
// engine lock.

namespace breakeven::detail::grid {

/// Returns `position` as one from 0 to `length` - 1.
inline std::int64_t wrapped(std::int64_t position, std::int64_t length) {
  return cell_at({length, EdgeKind::wrap}, position);
}

/// A rectangle that may cross the edges.
struct Region {
  Cell corner;
  std::int64_t height = 1;
  std::int64_t width = 1;
};

/// Copy a region from and to row-major host memory. One that is written fits in the grid.
void read_cells(const Array& grid, const Region& region, void* target);
void write_cells(Array& grid, const Region& region, const void* source);

Array read_region(const Array& grid, const Region& region);

/// `values` broadcast to the region.
void write_region(Array& grid, const Region& region, const Array& values);

/// Calls `work` with the device that holds `array` in scope. If that fails, and the device was not
/// the user's choice, calls it again with the CPU in scope.
void run_beside(const Array& array, const std::function<void()>& work);

}  // namespace breakeven::detail::grid
