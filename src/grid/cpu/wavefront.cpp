#include "grid/cpu/wavefront.hpp"

#include <algorithm>
#include <cstring>

namespace breakeven::detail::grid::cpu {
namespace {

constexpr std::int64_t kCacheLineBytes = 64;

DType dtype_of_cells(CellType type) {
  if (type == CellType::float64) return DType::float64;
  return type == CellType::float32 ? DType::float32 : DType::float16;
}

DType dtype_of_numbers(CellType type) {
  return type == CellType::float64 ? DType::float64 : DType::float32;
}

}  // namespace

Wavefront::Wavefront(const Stencil& stencil, const Tiling& tiling, const RowKernels& kernels)
    : stencil_(stencil),
      tiling_(tiling),
      kernels_(kernels),
      cell_bytes_(item_size(dtype_of_cells(stencil.type))),
      number_bytes_(item_size(dtype_of_numbers(stencil.type))),
      width_(tiling.vector_count * kernels.lane_count),
      widen_(detail::cpu::find_cast(dtype_of_cells(stencil.type), dtype_of_numbers(stencil.type))),
      narrow_(
          detail::cpu::find_cast(dtype_of_numbers(stencil.type), dtype_of_cells(stencil.type))) {
  // An odd number of lines keeps the rows from competing for the same sets of the cache.
  const std::int64_t stride_bytes =
      (divide_up(width_ * number_bytes_, kCacheLineBytes) | 1) * kCacheLineBytes;
  const std::int64_t slot_count = tiling.is_folded ? 2 * tiling.depth + kBlockRows : 0;
  memory_ = Block::on_host((slot_count + 1) * stride_bytes);
  plain_row_ = static_cast<char*>(memory_.handle());
  ring_.resize(static_cast<std::size_t>(2 * slot_count));
  for (std::int64_t slot = 0; slot < slot_count; ++slot) {
    ring_[slot] = ring_[slot + slot_count] = plain_row_ + (slot + 1) * stride_bytes;
  }
}

void Wavefront::run(const Tile& tile) {
  if (tiling_.is_folded) return run_folded(tile);
  if (stencil_.y.edge == EdgeKind::constant) fill_with_edge_value(plain_row_, width_);
  const std::int64_t row_bytes = stencil_.x.length * cell_bytes_;
  const auto row_at = [&](std::int64_t y) -> const char* {
    const std::int64_t row = cell_at(stencil_.y, y);
    return row < 0 ? plain_row_ : tile.source + row * row_bytes;
  };
  for (std::int64_t y = tile.rows.first; y < tile.rows.last; ++y) {
    const char* const rows[] = {row_at(y - 1), row_at(y), row_at(y + 1)};
    kernels_.plain_step[tile.clamping_steps > 0](rows, tile.target + y * row_bytes, stencil_);
  }
}

// Slot s gets row `first - steps + s`, and ends up holding the result for row `first + s`.
void Wavefront::run_folded(const Tile& tile) {
  const auto slot_count = static_cast<std::int64_t>(ring_.size() / 2);
  const std::int64_t first = tile.rows.first;
  const std::int64_t steps = tile.steps;
  const std::int64_t load_count = tile.rows.size() + 2 * steps;
  const bool has_constant_edge =
      stencil_.y.edge == EdgeKind::constant || stencil_.x.edge == EdgeKind::constant;

  for (std::int64_t top = 0; top < load_count; top += kBlockRows) {
    const std::int64_t row_count = std::min<std::int64_t>(kBlockRows, load_count - top);
    const std::int64_t phase = top % slot_count;
    for (std::int64_t row = 0; row < row_count; ++row) {
      load_row(tile, first - steps + top + row, ring_[phase + row]);
    }
    // Near the top, later steps have no row yet that the tile depends on.
    const std::int64_t useful_steps = std::min(steps, (top + kBlockRows - 1) / 2);
    const auto block_of = [&](std::int64_t step) {
      return &ring_[phase - 2 * step + (phase < 2 * step ? slot_count : 0)];
    };
    std::int64_t prefetched = 0;
    for (std::int64_t step = 1; step <= useful_steps; ++step) {
      for (; prefetched * useful_steps < step * 2 * kBlockRows; ++prefetched) {
        if (prefetched < kBlockRows) {
          prefetch_row(tile, tile.target, first - 2 * steps + top + prefetched);
        } else {
          prefetch_row(tile, tile.source, first - steps + top + prefetched);
        }
      }
      kernels_.step[step <= tile.clamping_steps](block_of(step), tiling_.vector_count, stencil_);
      if (has_constant_edge)
        restore_constant_edges(tile, first - steps + top - step, block_of(step));
    }
    for (std::int64_t row = std::max<std::int64_t>(0, 2 * steps - top); row < row_count; ++row) {
      store_row(tile, first - 2 * steps + top + row, block_of(steps)[row]);
    }
  }
}

void Wavefront::load_row(const Tile& tile, std::int64_t y, char* folded) {
  const std::int64_t row = cell_at(stencil_.y, y);
  if (row < 0) return fill_with_edge_value(folded, width_);
  const std::int64_t length = stencil_.x.length;
  const char* cells = tile.source + row * length * cell_bytes_;
  const std::int64_t left = tile.columns.first - tiling_.margin;
  if (cell_bytes_ == number_bytes_ && left >= 0 && left + width_ <= length) {
    return kernels_.fold(cells + left * cell_bytes_, folded, tiling_.vector_count);
  }
  for (std::int64_t done = 0; done < width_;) {
    const std::int64_t x = left + done;
    const std::int64_t column = cell_at(stencil_.x, x);
    char* numbers = plain_row_ + done * number_bytes_;
    std::int64_t count = 1;
    if (column < 0) {
      count = x < 0 ? -x : width_ - done;
      fill_with_edge_value(numbers, count);
    } else {
      if (column == x || stencil_.x.edge == EdgeKind::wrap) {
        count = std::min(length - column, width_ - done);
      }
      widen_(cells + column * cell_bytes_, nullptr, nullptr, numbers,
             static_cast<std::size_t>(count));
    }
    done += count;
  }
  kernels_.fold(plain_row_, folded, tiling_.vector_count);
}

void Wavefront::store_row(const Tile& tile, std::int64_t y, const char* folded) {
  char* cells = tile.target + (y * stencil_.x.length + tile.columns.first) * cell_bytes_;
  if (cell_bytes_ == number_bytes_ && tiling_.margin == 0) {
    return kernels_.unfold(folded, cells, tiling_.vector_count);
  }
  kernels_.unfold(folded, plain_row_, tiling_.vector_count);
  narrow_(plain_row_ + tiling_.margin * number_bytes_, nullptr, nullptr, cells,
          static_cast<std::size_t>(tile.columns.size()));
}

// A strip's rows are too short for the processor to see them coming.
void Wavefront::prefetch_row(const Tile& tile, const char* grid, std::int64_t y) const {
  if (tiling_.strip_count == 1 || y < 0 || y >= stencil_.y.length) return;
  const std::int64_t margin = grid == tile.source ? tiling_.margin : 0;
  const char* row = grid + y * stencil_.x.length * cell_bytes_;
  const std::int64_t end = std::min(tile.columns.last + margin, stencil_.x.length) * cell_bytes_;
  for (auto at = std::max<std::int64_t>(tile.columns.first - margin, 0) * cell_bytes_; at < end;
       at += kCacheLineBytes) {
    __builtin_prefetch(row + at, 0, 2);
  }
}

// Only the cells just beyond an edge are read by the grid's own.
void Wavefront::restore_constant_edges(const Tile& tile, std::int64_t top,
                                       char* const* rows) const {
  if (stencil_.y.edge == EdgeKind::constant) {
    for (const std::int64_t y : {std::int64_t{-1}, stencil_.y.length}) {
      if (y >= top && y < top + kBlockRows) fill_with_edge_value(rows[y - top], width_);
    }
  }
  if (stencil_.x.edge != EdgeKind::constant) return;
  for (const std::int64_t x : {std::int64_t{-1}, stencil_.x.length}) {
    const std::int64_t cell = x - (tile.columns.first - tiling_.margin);
    if (cell < 0 || cell >= width_) continue;
    const std::int64_t place =
        cell % tiling_.vector_count * kernels_.lane_count + cell / tiling_.vector_count;
    for (int row = 0; row < kBlockRows; ++row) {
      fill_with_edge_value(rows[row] + place * number_bytes_, 1);
    }
  }
}

void Wavefront::fill_with_edge_value(char* numbers, std::int64_t count) const {
  if (stencil_.type == CellType::float64) {
    std::fill_n(reinterpret_cast<double*>(numbers), count, stencil_.edge_value);
  } else {
    std::fill_n(reinterpret_cast<float*>(numbers), count, static_cast<float>(stencil_.edge_value));
  }
}

}  // namespace breakeven::detail::grid::cpu
