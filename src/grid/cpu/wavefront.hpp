#pragma once

#include <vector>

#include "array/cpu/kernels.hpp"
#include "core/arithmetic.hpp"
#include "grid/cpu/row_kernels.hpp"
#include "grid/cpu/tiling.hpp"
#include "runtime/pool.hpp"

namespace breakeven::detail::grid::cpu {

/// Some steps of one part of one grid.
struct Tile {
  const char* source;
  char* target;
  Range rows;
  Range columns;
  std::int64_t steps;
  std::int64_t clamping_steps;  ///< The first so many.
};

/// Takes tiles through several steps while reading and writing them once. It serves one thread.
///
/// Rows enter a ring, a block at a time. Each step stores its results one slot earlier, and lags
/// one more row behind, so a block goes through all steps in the first-level cache, and meets at
/// each the two rows that the block before it left there.
class Wavefront {
 public:
  /// @throws MemoryError
  Wavefront(const Stencil& stencil, const Tiling& tiling, const RowKernels& kernels);

  void run(const Tile& tile);

 private:
  void run_folded(const Tile& tile);
  void load_row(const Tile& tile, std::int64_t y, char* folded);
  void store_row(const Tile& tile, std::int64_t y, const char* folded);
  void prefetch_row(const Tile& tile, const char* grid, std::int64_t y) const;
  void restore_constant_edges(const Tile& tile, std::int64_t top, char* const* rows) const;
  void fill_with_edge_value(char* numbers, std::int64_t count) const;

  const Stencil& stencil_;
  const Tiling& tiling_;
  const RowKernels& kernels_;
  std::int64_t cell_bytes_;
  std::int64_t number_bytes_;  ///< Of the type that cells are computed in.
  std::int64_t width_;         ///< Of a folded row, in cells.
  detail::cpu::ElementKernel widen_;
  detail::cpu::ElementKernel narrow_;
  Block memory_;
  char* plain_row_;
  std::vector<char*> ring_;  ///< Each slot twice over, so that any block's are in a row.
};

}  // namespace breakeven::detail::grid::cpu
