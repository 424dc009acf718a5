#pragma once

#include <cstdint>

#include "grid/cuda/patch.cuh"

// Any number of steps of small grids.
//
// Ownership: a block owns whole grids, and keeps them in shared memory, so the target may be the
// source. A thread owns four rows of one column, and finds where its neighbours are only once.
//
// Speed: bound by shared memory, at 18 accesses for four cells, and by two barriers a step.

namespace breakeven::detail::grid::cuda {

template <class Variant>
__device__ __forceinline__ void on_chip(const Pass& pass) {
  using Cell = typename Variant::Cell;
  using Real = typename Variant::Real;
  constexpr int kRows = gpu::kOnChipPatchRows;
  constexpr int kEdgeSlot = gpu::kMostOnChipThreads * kRows;
  __shared__ Real cells[kEdgeSlot + 1];

  const auto height = static_cast<int>(pass.y.length);
  const auto width = static_cast<int>(pass.x.length);
  const auto thread = static_cast<int>(threadIdx.x);
  const std::int64_t first_grid = std::int64_t{blockIdx.x} * pass.grids_per_block;
  const std::int64_t grids_left = pass.grid_count - first_grid;
  const int grid_count =
      grids_left < pass.grids_per_block ? static_cast<int>(grids_left) : pass.grids_per_block;
  const int cell_count = grid_count * height * width;
  const std::int64_t origin = first_grid * height * width;

  for (int index = thread; index < cell_count; index += blockDim.x) {
    cells[index] = widen(static_cast<const Cell*>(pass.source)[origin + index]);
  }
  if (thread == 0) cells[kEdgeSlot] = numbers_of<Real>(pass).edge_value;

  const auto band_count = static_cast<int>(pass.band_count);
  const int grid = thread / width / band_count;
  const int top = thread / width % band_count * kRows;
  const int row_count = grid < grid_count ? height - top : 0;
  int slots[kRows + 2][3];
#pragma unroll
  for (int row = 0; row < kRows + 2; ++row) {
#pragma unroll
    for (int column = 0; column < 3; ++column) {
      const auto y = static_cast<int>(cell_near(pass.y, top - 1 + row));
      const auto x = static_cast<int>(cell_near(pass.x, thread % width - 1 + column));
      slots[row][column] =
          y < 0 || x < 0 || row_count == 0 ? kEdgeSlot : (grid * height + y) * width + x;
    }
  }
  __syncthreads();

#pragma unroll 1
  for (int step = 0; step < pass.steps; ++step) {
    Patch<Variant, kRows, 1> patch;
#pragma unroll
    for (int row = 0; row < kRows + 2; ++row) {
#pragma unroll
      for (int column = 0; column < 3; ++column) {
        patch.cells[row][column] = cells[slots[row][column]];
      }
    }
    __syncthreads();
    patch.step(pass, [&](int row, const Pack<Cell, 1>& result) {
      if (row < row_count) cells[slots[row + 1][1]] = widen(result.cells[0]);
    });
    __syncthreads();
  }

  for (int index = thread; index < cell_count; index += blockDim.x) {
    static_cast<Cell*>(pass.target)[origin + index] = narrow<Cell>(cells[index]);
  }
}

}  // namespace breakeven::detail::grid::cuda
