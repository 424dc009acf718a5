#pragma once

#include "grid/stencil.hpp"

// The vector loops of diffusion. Most work on folded rows: a row of `lane_count * vector_count`
// cells is cut into `lane_count` pieces, and vector j holds cell j of each. A cell's neighbours are
// then in the same lane of the next vectors, so a step needs no shuffles. The row's ends meet.

namespace breakeven::detail::grid::cpu {

/// The rows that one call of `step` computes.
inline constexpr int kBlockRows = 8;

struct RowKernels {
  int lane_count;

  void (*fold)(const void* cells, void* folded, std::int64_t vector_count);
  void (*unfold)(const void* folded, void* cells, std::int64_t vector_count);

  /// Takes `kBlockRows + 2` folded rows, and stores the next state of each inner one over the row
  /// before it. The last two stay as they are.
  using Step = void (*)(char* const* rows, std::int64_t vector_count, const Stencil& stencil);
  Step step[2];  ///< Without the clamp, and with it.

  /// Steps a whole row as it lies in the grid, given it and its two neighbours. Not for float16.
  using PlainStep = void (*)(const char* const* rows, char* target, const Stencil& stencil);
  PlainStep plain_step[2];
};

/// Returns those for the best instruction set. Rows of float16 cells hold float32.
RowKernels find_row_kernels(const Stencil& stencil);

}  // namespace breakeven::detail::grid::cpu
