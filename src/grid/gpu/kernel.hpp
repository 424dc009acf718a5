#pragma once

#include <cstdint>

#include "grid/gpu/pass.hpp"

namespace breakeven::detail::grid::gpu {

/// All that is fixed when a kernel is compiled.
struct Kernel {
  Method method = Method::one_step;
  CellType type = CellType::float32;
  bool has_nine_points = false;
  bool clamps = false;
  bool has_constant_edge = false;
  int cells_per_pack = 1;  ///< What one access to memory moves.
  int cells_per_lane = 1;  ///< Of a row, when streaming.
  int depth = 1;           ///< The steps in a pass, when streaming.

  [[nodiscard]] std::uint64_t key() const;
  [[nodiscard]] int most_threads() const;

  /// How many blocks the registers of one processor must hold; 0 if the kernel would spill.
  [[nodiscard]] int resident_blocks() const;

  /// The columns that a thread's patch or a warp's tile writes.
  [[nodiscard]] int strip_columns() const;

  /// What a streaming warp issues for one row, as counted in the machine code for sm_90.
  [[nodiscard]] int instructions_per_row() const;
};

struct Launch {
  Kernel kernel;
  std::int64_t block_count = 0;
  int thread_count = 0;
  Pass pass{};
};

}  // namespace breakeven::detail::grid::gpu
