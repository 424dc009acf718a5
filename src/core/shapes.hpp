#pragma once

#include <cstdint>
#include <string_view>

#include "breakeven/shape.hpp"
#include "core/arithmetic.hpp"

// Arithmetic on shapes and strides. `op` names the caller in error messages.

namespace breakeven::detail {

/// Returns the number of elements.
/// @throws ShapeError for a negative length, too many axes, or 2^63 bytes or more.
std::int64_t checked_size(std::string_view op, const Shape& shape, std::int64_t item_bytes);

/// Returns the number of elements of a shape that was checked before.
inline std::int64_t size_of(const Shape& shape) {
  std::int64_t size = 1;
  for (const std::int64_t length : shape) size *= length;
  return size;
}

inline Shape row_major_strides(const Shape& shape) {
  Shape strides = shape;
  std::int64_t stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = stride;
    stride *= std::max<std::int64_t>(shape[axis], 1);
  }
  return strides;
}

/// Says whether the elements follow each other in row-major order, with no gaps.
inline bool is_row_major(const Shape& shape, const Shape& strides) {
  std::int64_t expected = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] != 1 && strides[axis] != expected) return false;
    expected *= shape[axis];
  }
  return true;
}

/// Says whether two sets of strides walk `shape` alike.
bool same_walk(const Shape& shape, const Shape& first, const Shape& second);

/// Returns the smallest range that holds the offset of every element.
Range extent_of(const Shape& shape, const Shape& strides, std::int64_t offset);

/// Returns `axis` counted from the front. @throws AxisError if it does not exist.
std::size_t checked_axis(std::string_view op, std::int64_t axis, std::size_t axis_count);

/// Returns one bit for each of `axes`. @throws ValueError if one is repeated.
std::uint64_t axis_mask(std::string_view op, const Shape& axes, std::size_t axis_count);

constexpr bool has_axis(std::uint64_t mask, std::size_t axis) { return ((mask >> axis) & 1U) != 0; }

Shape broadcast_shapes(std::string_view op, const Shape& first, const Shape& second);

/// Returns the strides that show an array as `target`, a shape that it broadcasts to.
Shape broadcast_strides(const Shape& shape, const Shape& strides, const Shape& target);

/// Returns the entries from `first` up to `last`.
inline Shape entries_of(const Shape& shape, std::size_t first, std::size_t last) {
  return Shape(std::span(shape.begin() + first, last - first));
}

}  // namespace breakeven::detail
