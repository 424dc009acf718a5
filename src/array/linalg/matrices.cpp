#include "array/linalg/matrices.hpp"

#include <algorithm>

namespace breakeven::detail::linalg {
namespace {

/// A tile's lines of both layouts stay in the L1 cache.
constexpr std::int64_t kHostTileLength = 32;

/// One matrix of up to this size is copied by the caller alone. Our pool would go on spinning, and
/// keep the cores from OpenBLAS's threads for longer than it saved.
constexpr std::int64_t kMostSerialElements = 1 << 20;

Part mirrored(Part part) {
  if (part == Part::lower) return Part::upper;
  return part == Part::upper ? Part::lower : part;
}

}  // namespace

Matrices allocate(Queue& queue, DType dtype, std::int64_t count, std::int64_t row_count,
                  std::int64_t column_count) {
  const std::int64_t size = row_count * column_count;
  void* data = queue.scratch(count * size * item_size(dtype));
  return {dtype, count, row_count, column_count, data, {size, 1, row_count}};
}

void copy(Queue& queue, const Matrices& source, const Matrices& target, Part part,
          int* saw_nonfinite) {
  if (target.size() == 0) return;
  const bool turns = target.strides.row > target.strides.column;
  const Matrices from = turns ? source.transposed() : source;
  const Matrices to = turns ? target.transposed() : target;
  const std::int64_t length = queue.takes_host_path() ? kHostTileLength : 1;
  const std::int64_t down = divide_up(to.row_count, length);
  const std::int64_t across = divide_up(to.column_count, length);
  const std::int64_t tile_size = std::min(length, to.row_count) * std::min(length, to.column_count);
  const bool is_serial = to.count == 1 && to.size() <= kMostSerialElements;
  with_number(to.dtype, [&]<class T>(T /*number*/) {
    queue.for_each(to.count * down * across,
                   CopyTile<T>{static_cast<const T*>(from.data), from.strides,
                               static_cast<T*>(to.data), to.strides, to.row_count, to.column_count,
                               length, down, across, turns ? mirrored(part) : part,
                               from.is_conjugated != to.is_conjugated, saw_nonfinite},
                   is_serial ? 0 : 8 * static_cast<double>(tile_size));
  });
}

Matrices load(Queue& queue, const Matrices& source, Part part, int* saw_nonfinite) {
  const Matrices loaded =
      allocate(queue, source.dtype, source.count, source.row_count, source.column_count);
  copy(queue, source, loaded, part, saw_nonfinite);
  return loaded;
}

}  // namespace breakeven::detail::linalg
