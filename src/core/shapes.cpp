#include "core/shapes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/fail.hpp"

namespace breakeven {

std::string to_string(const Shape& shape) {
  return fmt::format("({}{})", fmt::join(shape.begin(), shape.end(), ", "),
                     shape.size() == 1 ? "," : "");
}

Shape broadcast_shapes(const Shape& first, const Shape& second) {
  detail::checked_size("broadcast_shapes", first, 1);
  detail::checked_size("broadcast_shapes", second, 1);
  return detail::broadcast_shapes("broadcast_shapes", first, second);
}

namespace detail {

std::int64_t checked_size(std::string_view op, const Shape& shape, std::int64_t item_bytes) {
  if (shape.size() > kMaxAxes) {
    fail<ShapeError>("{}: {} axes are too many; the limit is {}.", op, shape.size(), kMaxAxes);
  }
  // Lengths of zero count as one, so that the strides of an empty array cannot overflow either.
  std::int64_t size_bytes = item_bytes;
  for (const std::int64_t length : shape) {
    if (length < 0) fail<ShapeError>("{}: shape {} has a negative length.", op, to_string(shape));
    if (__builtin_mul_overflow(size_bytes, std::max<std::int64_t>(length, 1), &size_bytes)) {
      fail<ShapeError>("{}: shape {} is too large: it needs 2^63 bytes or more.", op,
                       to_string(shape));
    }
  }
  return size_of(shape);
}

bool same_walk(const Shape& shape, const Shape& first, const Shape& second) {
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != 1 && first[axis] != second[axis]) return false;
  }
  return true;
}

Range extent_of(const Shape& shape, const Shape& strides, std::int64_t offset) {
  Range extent{offset, offset + 1};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 0) return {offset, offset};
    const std::int64_t reach = (shape[axis] - 1) * strides[axis];
    (reach < 0 ? extent.first : extent.last) += reach;
  }
  return extent;
}

std::size_t checked_axis(std::string_view op, std::int64_t axis, std::size_t axis_count) {
  const auto count = static_cast<std::int64_t>(axis_count);
  if (axis < -count || axis >= count) {
    fail<AxisError>("{}: axis {} is out of bounds for an array of {} {}.", op, axis, count,
                    count == 1 ? "axis" : "axes");
  }
  return static_cast<std::size_t>(axis < 0 ? axis + count : axis);
}

std::uint64_t axis_mask(std::string_view op, const Shape& axes, std::size_t axis_count) {
  std::uint64_t mask = 0;
  for (const std::int64_t given : axes) {
    const std::size_t axis = checked_axis(op, given, axis_count);
    if (has_axis(mask, axis)) {
      fail<ValueError>("{}: axis {} is repeated in {}.", op, axis, to_string(axes));
    }
    mask |= std::uint64_t{1} << axis;
  }
  return mask;
}

Shape broadcast_shapes(std::string_view op, const Shape& first, const Shape& second) {
  Shape result = first.size() >= second.size() ? first : second;
  for (std::size_t back = 1; back <= std::min(first.size(), second.size()); ++back) {
    const std::int64_t one = first[first.size() - back];
    const std::int64_t other = second[second.size() - back];
    if (one != other && one != 1 && other != 1) {
      fail<ShapeError>(
          "{}: cannot broadcast shapes {} and {}: {} are {} and {}. Axes are matched from the "
          "last, and each pair must be equal or hold a 1.",
          op, to_string(first), to_string(second),
          back == 1 ? "last axes" : fmt::format("axes -{}", back), one, other);
    }
    result[result.size() - back] = one == 1 ? other : one;
  }
  return result;
}

Shape broadcast_strides(const Shape& shape, const Shape& strides, const Shape& target) {
  Shape result = Shape::filled(target.size() - shape.size(), 0);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    result.push_back(shape[axis] == 1 ? 0 : strides[axis]);
  }
  return result;
}

}  // namespace detail
}  // namespace breakeven
