#pragma once

#include <cstdint>

#include "grid/cuda/patch.cuh"

// How a warp's tile travels between memory and registers.
//
// In registers a lane holds adjacent cells, but in memory adjacent lanes must touch adjacent packs.
// So rows pass through shared memory, which also lets any width coalesce, and lets rows be fetched
// well ahead. Wrapping and reflecting edges only decide which cells are fetched.

namespace breakeven::detail::grid::cuda {

/// Rows move in groups. With three, each row of a step ends in the registers where it began.
inline constexpr int kGroupRows = 3;
inline constexpr int kGroupsAhead = 2;

/// Walks down the rows of a grid and past its ends. Beyond a constant edge it reflects.
template <class Cell>
class RowWalk {
 public:
  __device__ RowWalk(const Pass& pass, const Cell* grid, std::int64_t position) {
    const std::int64_t height = pass.y.length;
    const bool wraps = pass.y.edge == EdgeKind::wrap;
    const std::int64_t phase = cell_at({wraps ? height : 2 * height, EdgeKind::wrap}, position);
    const bool descends = phase < height;
    row_ = grid + (descends ? phase : 2 * height - 1 - phase) * pass.x.length;
    stride_ = static_cast<int>(descends ? pass.x.length : -pass.x.length);
    rows_left_ = limited((descends ? height : 2 * height) - phase);
  }

  __device__ const Cell* next(const Pass& pass) {
    const Cell* row = kept(row_);
    if (--rows_left_ != 0) {
      row_ = row + stride_;
    } else {
      const bool wraps = pass.y.edge == EdgeKind::wrap;
      rows_left_ = limited(pass.y.length);
      row_ = row - (wraps ? (pass.y.length - 1) * pass.x.length : 0);
      stride_ = wraps ? stride_ : -stride_;
    }
    return row;
  }

 private:
  const Cell* row_;
  int stride_;
  int rows_left_;
};

/// The cells that a warp reads: those that it writes, and a halo around them.
template <class Variant>
struct Tile {
  static constexpr int kColumns = kLanes * Variant::cells_per_lane;

  static __device__ int halo_columns() {
    constexpr int kPack = Variant::cells_per_pack;
    return (Variant::depth + kPack - 1) / kPack * kPack;
  }

  __device__ Tile(const Pass& pass, const Place& place)
      : origin(place.grid * pass.y.length * pass.x.length),
        top(place.band * pass.band_rows - Variant::depth),
        left(place.strip * (kColumns - 2 * halo_columns()) - halo_columns()),
        row_count(min(limited(pass.y.length - place.band * pass.band_rows), pass.band_rows) +
                  2 * Variant::depth) {}

  std::int64_t origin;  ///< The offset of the grid.
  std::int64_t top;
  std::int64_t left;
  int row_count;
};

/// A row in shared memory, with 16 spare bytes after every 128, so that no lanes share a bank.
template <class Variant>
struct alignas(16) StagedRow {
  using Cell = typename Variant::Cell;

  /// Is additive for the starts of a warp's accesses, which the compiler folds.
  static __device__ constexpr unsigned slot(unsigned column) {
    return column + column / (128 / sizeof(Cell)) * (16 / sizeof(Cell));
  }

  __device__ auto& pack(unsigned lane, int access) {
    constexpr int kPack = Variant::cells_per_pack;
    return reinterpret_cast<Pack<Cell, kPack>&>(
        cells[slot(lane * kPack) + slot(access * kLanes * kPack)]);
  }

  __device__ auto& share(unsigned lane) {
    constexpr int kShare = Variant::cells_per_lane;
    return reinterpret_cast<Pack<Cell, kShare>&>(cells[slot(lane * kShare)]);
  }

  Cell cells[Tile<Variant>::kColumns / 8 * 9];
};

template <class Variant>
using StagedGroup = StagedRow<Variant>[kGroupRows];

/// One lane's part in moving a tile's rows, in order, between memory and shared memory.
template <class Variant>
class Mover {
 public:
  __device__ Mover(const Pass& pass, const Tile<Variant>& tile, unsigned lane)
      : pass_(pass),
        lane_(lane),
        walk_(pass, static_cast<const Cell*>(pass.source) + tile.origin, tile.top),
        written_row_count_(tile.row_count - 2 * Variant::depth),
        next_written_row_(-2 * Variant::depth),
        target_(static_cast<Cell*>(pass.target) +
                (tile.origin + (tile.top - Variant::depth) * pass.x.length + tile.left +
                 lane * kPack)) {
    const int halo = tile.halo_columns();
#pragma unroll
    for (int access = 0; access < kAccesses; ++access) {
      const int column = static_cast<int>(access * kLanes + lane) * kPack;
      source_columns_[access] = max(0, static_cast<int>(cell_at(pass.x, tile.left + column)));
      is_written_[access] =
          column >= halo && column < tile.kColumns - halo && tile.left + column < pass.x.length;
    }
  }

  __device__ __forceinline__ void fetch(StagedGroup<Variant>& group) {
#pragma unroll
    for (int row = 0; row < kGroupRows; ++row) {
      const Cell* cells = walk_.next(pass_);
#pragma unroll
      for (int access = 0; access < kAccesses; ++access) {
        start_copy(&group[row].pack(lane_, access),
                   reinterpret_cast<const Cells*>(cells + source_columns_[access]));
      }
    }
  }

  /// Results lag `depth` rows behind the rows that were fetched.
  __device__ __forceinline__ void write(StagedGroup<Variant>& group) {
#pragma unroll
    for (int row = 0; row < kGroupRows; ++row) {
      const bool is_row_written = static_cast<unsigned>(next_written_row_++) < written_row_count_;
#pragma unroll
      for (int access = 0; access < kAccesses; ++access) {
        store_if(is_row_written & is_written_[access],
                 reinterpret_cast<Cells*>(target_) + access * kLanes,
                 group[row].pack(lane_, access));
      }
      target_ = kept(target_ + pass_.x.length);
    }
  }

 private:
  using Cell = typename Variant::Cell;
  static constexpr int kPack = Variant::cells_per_pack;
  static constexpr int kAccesses = Variant::cells_per_lane / kPack;
  using Cells = Pack<Cell, kPack>;

  const Pass& pass_;
  unsigned lane_;
  RowWalk<Cell> walk_;
  unsigned written_row_count_;
  int next_written_row_;
  Cell* target_;  ///< Points outside the grid while rows or columns of the halo pass.
  unsigned source_columns_[kAccesses];
  bool is_written_[kAccesses];
};

}  // namespace breakeven::detail::grid::cuda
