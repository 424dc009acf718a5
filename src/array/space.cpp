#include "array/space.hpp"

#include <cstdlib>

#include "core/hash.hpp"

namespace breakeven::detail {

std::uint64_t Space::signature() const {
  std::uint64_t steps = 0;
  for (const Shape& operand : strides) {
    steps = 3 * steps + static_cast<std::uint64_t>(step_of(operand.back()));
  }
  return hash_values(rank(), steps);
}

Space make_space(const Shape& shape, const Shape& axes, std::span<const Shape> strides) {
  Space space{{}, std::vector<Shape>(strides.size())};
  for (const std::int64_t entry : axes) {
    const auto axis = static_cast<std::size_t>(entry);
    if (shape[axis] == 1) continue;
    bool continues_last = !space.lengths.empty();
    for (std::size_t operand = 0; continues_last && operand < strides.size(); ++operand) {
      continues_last = space.strides[operand].back() == strides[operand][axis] * shape[axis];
    }
    if (!continues_last) space.lengths.push_back(1);
    space.lengths.back() *= shape[axis];
    for (std::size_t operand = 0; operand < strides.size(); ++operand) {
      if (continues_last) space.strides[operand].pop_back();
      space.strides[operand].push_back(strides[operand][axis]);
    }
  }
  if (space.lengths.empty()) {
    space.lengths.push_back(1);
    for (Shape& operand : space.strides) operand.push_back(1);
  }
  return space;
}

Shape axes_in(std::uint64_t mask, std::size_t axis_count) {
  Shape axes;
  for (std::size_t axis = 0; axis < axis_count; ++axis) {
    if (has_axis(mask, axis)) axes.push_back(static_cast<std::int64_t>(axis));
  }
  return axes;
}

void sort_by_stride(Shape& axes, const Shape& strides) {
  const auto key = [&](std::int64_t axis) {
    const std::int64_t stride = std::abs(strides[static_cast<std::size_t>(axis)]);
    return std::pair(stride == 0 ? INT64_MIN : -stride, axis);
  };
  std::ranges::sort(axes, {}, key);
}

std::int64_t distinct_count(const Shape& lengths, const Shape& strides) {
  std::int64_t count = 1;
  for (std::size_t axis = 0; axis < lengths.size(); ++axis) {
    if (strides[axis] != 0 || lengths[axis] == 0) count *= lengths[axis];
  }
  return count;
}

}  // namespace breakeven::detail
