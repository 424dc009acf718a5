#pragma once

#include <cstdint>

#include "grid/stencil.hpp"

// What the host and the GPU's kernels agree on. NVRTC compiles this too, as C++17.

namespace breakeven::detail::grid::gpu {

enum class Method : std::uint8_t {
  one_step,   ///< Each thread steps a patch, from memory to memory.
  streaming,  ///< Each warp takes a tile through several steps in its registers.
  on_chip,    ///< Each block keeps whole grids in shared memory.
};

inline constexpr int kLanes = 32;

inline constexpr int kOneStepThreads = 128;
inline constexpr int kOneStepPatchRows = 8;

inline constexpr int kStreamingThreads = 128;
inline constexpr int kMostDepth = 16;

inline constexpr int kMostOnChipThreads = 1024;
inline constexpr int kOnChipPatchRows = 4;

template <class Real>
struct Numbers {
  Real keep;
  Real spread;
  Real edge_value;
};

/// The parameter of one launch.
struct Pass {
  const void* source;
  void* target;  ///< Only on chip may it be `source`.
  Axis y;
  Axis x;
  std::int64_t grid_count;

  // A grid is cut into bands of rows and strips of columns. A band of a strip is one thread's
  // patch, or one warp's tile.
  std::int64_t band_count;
  std::int64_t strip_count;
  int band_rows;

  // Only on chip.
  int steps;
  int grids_per_block;

  Numbers<float> narrow;
  Numbers<double> wide;
  /// If all float64 cells are zero or at least this large, no subnormal arises in the pass.
  double least_safe;
};

}  // namespace breakeven::detail::grid::gpu
