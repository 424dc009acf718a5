#pragma once

#include <cstdint>

#include "grid/cuda/patch.cuh"

// One step, from memory to memory.
//
// Ownership: a thread writes a patch of eight rows, one pack wide. Adjacent threads own adjacent
// packs, so a warp's loads and stores coalesce.
//
// Speed: bound by memory. No load depends on a branch, so all of a thread's are under way at once.
// A patch's frame belongs to patches that run at the same time, and comes from the caches.

namespace breakeven::detail::grid::cuda {

struct Neighbor {
  std::int64_t offset;
  bool is_outside;
};

template <class Variant>
__device__ __forceinline__ void one_step(const Pass& pass) {
  using Cell = typename Variant::Cell;
  using Real = typename Variant::Real;
  constexpr int kRows = gpu::kOneStepPatchRows;
  constexpr int kColumns = Variant::cells_per_pack;
  using Cells = Pack<Cell, kColumns>;

  const Place place = place_of(pass, std::int64_t{blockIdx.x} * gpu::kOneStepThreads + threadIdx.x);
  if (place.grid >= pass.grid_count) return;
  const std::int64_t width = pass.x.length;
  const std::int64_t top = place.band * kRows;
  const std::int64_t left = place.strip * kColumns;
  const std::int64_t origin = (place.grid * pass.y.length + top) * width + left;
  const int rows_left = limited(pass.y.length - top);
  const Real edge_value = numbers_of<Real>(pass).edge_value;

  // Beyond a constant edge, any cell is loaded and then ignored.
  const auto beside = [](Axis axis, std::int64_t own, std::int64_t position, std::int64_t stride) {
    const std::int64_t cell = cell_near(axis, position);
    const bool is_outside = Variant::has_constant_edge && cell < 0;
    return Neighbor{is_outside ? 0 : (cell - own) * stride, is_outside};
  };
  const Neighbor north = beside(pass.y, top, top - 1, width);
  const Neighbor end = beside(pass.y, top, pass.y.length, width);
  const Neighbor west = beside(pass.x, left, left - 1, 1);
  const Neighbor east = beside(pass.x, left, left + kColumns, 1);

  const Cell* source = kept(static_cast<const Cell*>(pass.source) + origin);
  Patch<Variant, kRows, kColumns> patch;
#pragma unroll
  for (int row = 0; row < kRows + 2; ++row) {
    const Neighbor y = row == 0           ? north
                       : row <= rows_left ? Neighbor{(row - 1) * width, false}
                                          : end;
    const Cell* own = kept(source + y.offset);
    const auto value = [&](Cell cell, bool is_outside) {
      return y.is_outside || is_outside ? edge_value : widen(cell);
    };
    const Cells pack = *reinterpret_cast<const Cells*>(own);
    patch.cells[row][0] = value(own[west.offset], west.is_outside);
    patch.cells[row][kColumns + 1] = value(own[east.offset], east.is_outside);
#pragma unroll
    for (int x = 0; x < kColumns; ++x) patch.cells[row][x + 1] = value(pack.cells[x], false);
  }

  Cell* target = kept(static_cast<Cell*>(pass.target) + origin);
  patch.step(pass, [&](int row, const Cells& results) {
    store_if(row < rows_left, reinterpret_cast<Cells*>(target + row * width), results);
  });
}

}  // namespace breakeven::detail::grid::cuda
