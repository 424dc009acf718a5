#pragma once

#include <cstdint>

#include "grid/cuda/tile.cuh"

// Several steps in one pass over memory.
//
// Ownership: a warp streams down a tile. Each lane keeps, for its few columns, the last two rows
// of every step in registers, and gets the columns beside them by shuffles. Each step spoils one
// more cell at every side of the tile, which is why tiles overlap by a halo. Warps never meet.
//
// Speed: bound by issuing instructions: five for a cell, and two shuffles for a lane's row. Only
// tiles that cross a constant edge, or hold tiny float64 cells, run a loop with more.

namespace breakeven::detail::grid::cuda {

/// Which of a lane's cells lie beyond a constant edge.
template <class Variant>
class Outside {
 public:
  __device__ Outside(const Pass& pass, const Tile<Variant>& tile, unsigned lane) {
    if (pass.y.edge == EdgeKind::constant) {
      first_row_ = limited(-tile.top);
      last_row_ = limited(pass.y.length - tile.top);
    }
#pragma unroll
    for (int x = 0; x < Variant::cells_per_lane; ++x) {
      const std::int64_t column = tile.left + lane * Variant::cells_per_lane + x;
      const bool is_outside = column < 0 || column >= pass.x.length;
      if (pass.x.edge == EdgeKind::constant && is_outside) columns_ |= 1u << x;
    }
  }

  [[nodiscard]] __device__ bool meets(const Tile<Variant>& tile) const {
    return columns_ != 0 || first_row_ > 0 || last_row_ < tile.row_count;
  }

  /// Returns a bit for each cell in a row of the tile.
  [[nodiscard]] __device__ unsigned cells_in(int row) const {
    return row < first_row_ || row >= last_row_ ? ~0u : columns_;
  }

 private:
  int first_row_ = -0x7fffffff;
  int last_row_ = 0x7fffffff;
  unsigned columns_ = 0;
};

template <class Variant, bool kHasOutside, bool kFlushes>
class Stream {
 public:
  using Ring = StagedGroup<Variant>[kGroupsAhead + 1];

  __device__ Stream(const Pass& pass, const Tile<Variant>& tile, unsigned lane)
      : pass_(pass), tile_(tile), lane_(lane), outside_(pass, tile, lane) {}

  /// Returns false, having done only a part, if it met a cell that needs `kFlushes`.
  __device__ __forceinline__ bool run(Ring& ring) {
    Mover<Variant> mover(pass_, tile_, lane_);
#pragma unroll 1
    for (int group = 0; group < kGroupsAhead; ++group) {
      mover.fetch(ring[group]);
      close_copy_group();
    }
    int current = 0;
    int spare = kGroupsAhead;
    bool is_safe = true;
#pragma unroll 1
    for (int top = 0; is_safe && top < tile_.row_count; top += kGroupRows) {
      if (top + kGroupsAhead * kGroupRows < tile_.row_count) mover.fetch(ring[spare]);
      close_copy_group();
      wait_for_copies<kGroupsAhead>();
      __syncwarp();
      is_safe = step_group(ring[current], top);
      __syncwarp();
      // A lane writes the very packs that it next fetches into, so no barrier lies between.
      mover.write(ring[current]);
      spare = current;
      current = current == kGroupsAhead ? 0 : current + 1;
    }
    wait_for_copies<0>();
    return is_safe;
  }

 private:
  using Cell = typename Variant::Cell;
  using Real = typename Variant::Real;
  using Arithmetic = Step<Variant, kFlushes>;
  static constexpr int kCells = Variant::cells_per_lane;
  using Row = Pack<Real, kCells>;

  /// Replaces fetched rows with the results that they complete.
  __device__ __forceinline__ bool step_group(StagedGroup<Variant>& group, int top) {
    Row rows[kGroupRows];
    bool has_unsafe_cell = false;
    // Each row runs one step behind the row before. So a result can take the registers of a row
    // that has just had its last use, and none need be moved.
#pragma unroll
    for (int turn = 0; turn < gpu::kMostDepth + kGroupRows - 1; ++turn) {
#pragma unroll
      for (int row = 0; row < kGroupRows; ++row) {
        const int step = turn - row;
        if (step < 0 || step >= Variant::depth) continue;
        if (step == 0) rows[row] = read(group[row], top + row, has_unsafe_cell);
        rows[row] = advance(step, rows[row]);
        reset_outside(rows[row], top + row - step - 1);
        if (step == Variant::depth - 1) put(rows[row], group[row]);
      }
    }
    return !kChecksCells || !__any_sync(kAllLanes, has_unsafe_cell);
  }

  /// Takes the next row before `step`, and returns the row above it after that step.
  __device__ __forceinline__ Row advance(int step, const Row& south) {
    typename Arithmetic::Column columns[kCells];
#pragma unroll
    for (int x = 0; x < kCells; ++x) {
      columns[x] =
          Arithmetic::column(north_[step].cells[x], centre_[step].cells[x], south.cells[x]);
    }
    const Real west = __shfl_up_sync(kAllLanes, columns[kCells - 1].offer, 1);
    const Real east = __shfl_down_sync(kAllLanes, columns[0].offer, 1);
    Row result;
#pragma unroll
    for (int x = 0; x < kCells; ++x) {
      result.cells[x] = Arithmetic::result(pass_, x == 0 ? west : columns[x - 1].offer, columns[x],
                                           x == kCells - 1 ? east : columns[x + 1].offer);
    }
    north_[step] = centre_[step];
    centre_[step] = south;
    return result;
  }

  __device__ __forceinline__ Row read(StagedRow<Variant>& staged, int row, bool& has_unsafe_cell) {
    const Pack<Cell, kCells> share = staged.share(lane_);
    Row result;
#pragma unroll
    for (int x = 0; x < kCells; ++x) result.cells[x] = Arithmetic::operand(widen(share.cells[x]));
    reset_outside(result, row);
    if constexpr (kChecksCells) {
#pragma unroll
      for (int x = 0; x < kCells; ++x) has_unsafe_cell |= is_unsafe(result.cells[x], pass_);
    }
    return result;
  }

  __device__ __forceinline__ void put(const Row& result, StagedRow<Variant>& staged) {
    Pack<Cell, kCells> share;
#pragma unroll
    for (int x = 0; x < kCells; ++x) share.cells[x] = narrow<Cell>(result.cells[x]);
    staged.share(lane_) = share;
  }

  __device__ __forceinline__ void reset_outside(Row& values, int row) {
    if (!kHasOutside || !Variant::has_constant_edge) return;
    const unsigned outside = outside_.cells_in(row);
#pragma unroll
    for (int x = 0; x < kCells; ++x) {
      if ((outside >> x & 1) != 0) values.cells[x] = numbers_of<Real>(pass_).edge_value;
    }
  }

  static constexpr bool kChecksCells = sizeof(Real) == 8 && !kFlushes;

  const Pass& pass_;
  const Tile<Variant>& tile_;
  unsigned lane_;
  Outside<Variant> outside_;
  Row north_[gpu::kMostDepth] = {};
  Row centre_[gpu::kMostDepth] = {};
};

template <class Variant>
__device__ __forceinline__ void streaming(const Pass& pass) {
  constexpr int kWarps = gpu::kStreamingThreads / kLanes;
  __shared__ StagedGroup<Variant> rings[kWarps][kGroupsAhead + 1];

  const unsigned lane = threadIdx.x % kLanes;
  // The shuffle tells the compiler that all lanes agree, and so never diverge.
  const unsigned warp = __shfl_sync(kAllLanes, threadIdx.x / kLanes, 0);
  const Place place = place_of(pass, std::int64_t{blockIdx.x} * kWarps + warp);
  if (place.grid >= pass.grid_count) return;
  const Tile<Variant> tile(pass, place);

  const bool has_outside = Variant::has_constant_edge &&
                           __any_sync(kAllLanes, Outside<Variant>(pass, tile, lane).meets(tile));
  const bool is_done = has_outside
                           ? Stream<Variant, true, false>(pass, tile, lane).run(rings[warp])
                           : Stream<Variant, false, false>(pass, tile, lane).run(rings[warp]);
  if constexpr (sizeof(typename Variant::Real) == 8) {
    if (!is_done) Stream<Variant, true, true>(pass, tile, lane).run(rings[warp]);
  }
}

}  // namespace breakeven::detail::grid::cuda
