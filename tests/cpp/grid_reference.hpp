#pragma once

#include <algorithm>
#include <cmath>
#include <cstring>
#include <vector>

#include "array/portable/scalar_types.hpp"
#include "core/flushing_mode.hpp"
#include "grid/stencil.hpp"

namespace breakeven::test {

/// One step of one grid, cell by cell, as grid/stencil.hpp words it.
template <class T>
[[gnu::noinline]] std::vector<T> reference_step(const detail::grid::Stencil& stencil,
                                                const std::vector<T>& cells) {
  const auto at = [&](std::int64_t y, std::int64_t x) {
    const std::int64_t row = cell_at(stencil.y, y);
    const std::int64_t column = cell_at(stencil.x, x);
    return row < 0 || column < 0 ? static_cast<T>(stencil.edge_value)
                                 : cells[row * stencil.x.length + column];
  };
  std::vector<T> results;
  for (std::int64_t y = 0; y < stencil.y.length; ++y) {
    for (std::int64_t x = 0; x < stencil.x.length; ++x) {
      const auto vertical = [&](std::int64_t column) {
        return at(y - 1, column) + at(y + 1, column);
      };
      const auto side = [&](std::int64_t column) {
        return stencil.has_nine_points ? vertical(column) + at(y, column) : at(y, column);
      };
      T result = std::fma(static_cast<T>(stencil.spread), vertical(x) + (side(x - 1) + side(x + 1)),
                          static_cast<T>(stencil.keep) * at(y, x));
      if (stencil.clamps) result = result > 0 ? std::min<T>(result, 1) : 0;
      if (stencil.type == detail::grid::CellType::float16) {
        result = portable::widen(portable::round_to_float16(static_cast<float>(result)));
      }
      results.push_back(result);
    }
  }
  return results;
}

template <class Cell, class Number>
void reference_run(const detail::grid::Run& run) {
  const std::int64_t size = run.stencil.y.length * run.stencil.x.length;
  for (std::int64_t grid = 0; grid < run.grid_count; ++grid) {
    const Cell* source = static_cast<const Cell*>(run.source) + grid * size;
    std::vector<Number> cells(static_cast<std::size_t>(size));
    std::transform(source, source + size, cells.begin(), portable::cast<Number, Cell>);
    for (std::int64_t step = 0; step < run.steps; ++step) {
      const detail::FlushingMode mode;
      cells = reference_step(run.stencil, cells);
    }
    std::transform(cells.begin(), cells.end(), static_cast<Cell*>(run.target) + grid * size,
                   portable::cast<Cell, Number>);
  }
}

/// What every kernel has to give, NaN payloads aside.
inline void reference_diffuse(const detail::grid::Run& run) {
  using detail::grid::CellType;
  if (run.stencil.type == CellType::float16) reference_run<portable::Float16, float>(run);
  if (run.stencil.type == CellType::float32) reference_run<float, float>(run);
  if (run.stencil.type == CellType::float64) reference_run<double, double>(run);
}

}  // namespace breakeven::test
