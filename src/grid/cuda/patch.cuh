#pragma once

#include <cstdint>

#include "grid/cuda/arithmetic.cuh"

namespace breakeven::detail::grid::cuda {

inline __device__ int limited(std::int64_t distance) {
  constexpr int kFar = 1 << 30;  // Further than any tile reaches.
  return distance > kFar ? kFar : distance < -kFar ? -kFar : static_cast<int>(distance);
}

/// Where a thread's patch or a warp's tile is. Strips count fastest.
struct Place {
  std::int64_t grid;
  std::int64_t band;
  std::int64_t strip;
};

inline __device__ Place place_of(const Pass& pass, std::int64_t index) {
  const std::int64_t bands = index / pass.strip_count;
  const std::int64_t grid = bands / pass.band_count;
  return {grid, bands - grid * pass.band_count, index - bands * pass.strip_count};
}

/// `cell_at` without its division, for a position from -1 on. All past the end count as the first.
inline __device__ std::int64_t cell_near(Axis axis, std::int64_t position) {
  if (position >= 0 && position < axis.length) return position;
  if (axis.edge == EdgeKind::constant) return -1;
  return (position < 0) == (axis.edge == EdgeKind::wrap) ? axis.length - 1 : 0;
}

/// Some cells and the frame around them.
template <class Variant, int kRows, int kColumns>
struct Patch {
  using Real = typename Variant::Real;

  Real cells[kRows + 2][kColumns + 2];

  /// Calls `emit(row, pack)` with each row after one step.
  template <class Emit>
  __device__ __forceinline__ void step(const Pass& pass, Emit emit) const {
    if constexpr (sizeof(Real) == 8) {
      if (has_unsafe_cell(pass)) return step_as<Step<Variant, true>>(pass, emit);
    }
    step_as<Step<Variant, false>>(pass, emit);
  }

 private:
  __device__ __forceinline__ bool has_unsafe_cell(const Pass& pass) const {
    bool has_one = false;
#pragma unroll
    for (int row = 0; row < kRows + 2; ++row) {
#pragma unroll
      for (int x = 0; x < kColumns + 2; ++x) {
        const bool is_corner = row % (kRows + 1) == 0 && x % (kColumns + 1) == 0;
        if (Variant::has_nine_points || !is_corner) has_one |= is_unsafe(cells[row][x], pass);
      }
    }
    return has_one;
  }

  template <class Step, class Emit>
  __device__ __forceinline__ void step_as(const Pass& pass, Emit emit) const {
#pragma unroll
    for (int row = 0; row < kRows; ++row) {
      typename Step::Column columns[kColumns + 2];
#pragma unroll
      for (int x = 0; x < kColumns + 2; ++x) {
        columns[x] = Step::column(Step::operand(cells[row][x]), Step::operand(cells[row + 1][x]),
                                  Step::operand(cells[row + 2][x]));
      }
      Pack<typename Variant::Cell, kColumns> results;
#pragma unroll
      for (int x = 0; x < kColumns; ++x) {
        results.cells[x] = narrow<typename Variant::Cell>(
            Step::result(pass, columns[x].offer, columns[x + 1], columns[x + 2].offer));
      }
      emit(row, results);
    }
  }
};

}  // namespace breakeven::detail::grid::cuda
