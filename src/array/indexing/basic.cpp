#include "array/indexing/basic.hpp"

#include <algorithm>

#include "array/elements.hpp"
#include "array/read.hpp"
#include "array/write.hpp"
#include "core/fail.hpp"

namespace breakeven {
namespace detail {
namespace {

template <class Kind>
std::size_t count_of(std::span<const Index> indices) {
  return static_cast<std::size_t>(std::ranges::count_if(
      indices, [](const Index& index) { return std::holds_alternative<Kind>(index); }));
}

/// Returns where an element lies in the storage, if there is one integer for each axis.
std::optional<std::int64_t> find_element(const Array& x, std::span<const Index> indices) {
  if (indices.size() != x.ndim() || count_of<std::int64_t>(indices) != x.ndim()) return {};
  std::int64_t offset = Access::offset(x);
  for (std::size_t axis = 0; axis < x.ndim(); ++axis) {
    offset += checked_index(std::get<std::int64_t>(indices[axis]), axis, x.shape()[axis]) *
              Access::strides(x)[axis];
  }
  return offset;
}

}  // namespace

void refuse_index(std::string_view op, std::int64_t index, std::size_t axis, std::int64_t length) {
  fail<IndexError>("{}: {} is out of bounds for axis {}, whose length is {}.", op, index, axis,
                   length);
}

void refuse_index_count(std::size_t count, const Array& x) {
  fail<IndexError>("index: {} indices are too many for an array of shape {}.", count,
                   to_string(x.shape()));
}

void check_index_counts(const Array& x, std::size_t used_count, std::size_t ellipsis_count) {
  if (used_count > x.ndim()) refuse_index_count(used_count, x);
  if (ellipsis_count > 1) fail<IndexError>("index: only one '...' is allowed.");
}

void check_axis_count(std::size_t count) {
  if (count > kMaxAxes) {
    fail<IndexError>("index: the result would have {} axes; the limit is {}.", count, kMaxAxes);
  }
}

SliceSteps steps_of(const Slice& slice, std::int64_t length) {
  if (slice.step == 0) fail<ValueError>("index: the step of a slice cannot be zero.");
  const bool is_forward = slice.step > 0;
  const std::int64_t lowest = is_forward ? 0 : -1;
  const std::int64_t highest = lowest + length;
  const auto resolve = [&](std::optional<std::int64_t> bound, bool is_low_by_default) {
    if (!bound) return is_low_by_default ? lowest : highest;
    return std::clamp(*bound < 0 ? *bound + length : *bound, lowest, highest);
  };
  const std::int64_t start = resolve(slice.start, is_forward);
  const std::int64_t span = resolve(slice.stop, !is_forward) - start;
  if (is_forward ? span <= 0 : span >= 0) return {0, 0, 1};
  if (slice.step == 1) return {start, span, 1};
  const std::int64_t count = (span + (is_forward ? -1 : 1)) / slice.step + 1;
  return {start, count, count > 1 ? slice.step : 1};
}

Array view_at(const Array& x, std::span<const Index> indices) {
  const std::size_t used_count = count_of<std::int64_t>(indices) + count_of<Slice>(indices);
  check_index_counts(x, used_count, count_of<Ellipsis>(indices));
  Shape shape;
  Shape strides;
  std::int64_t offset = Access::offset(x);
  std::size_t axis = 0;
  const auto keep_axes = [&](std::size_t count) {
    for (; count > 0; --count, ++axis) {
      shape.push_back(x.shape()[axis]);
      strides.push_back(Access::strides(x)[axis]);
    }
  };
  for (const Index& index : indices) {
    if (const auto* position = std::get_if<std::int64_t>(&index)) {
      offset += checked_index(*position, axis, x.shape()[axis]) * Access::strides(x)[axis];
      ++axis;
    } else if (const auto* slice = std::get_if<Slice>(&index)) {
      const std::int64_t stride = Access::strides(x)[axis];
      const auto [start, count, step] = steps_of(*slice, x.shape()[axis++]);
      offset += start * stride;
      shape.push_back(count);
      strides.push_back(stride * step);
    } else if (std::holds_alternative<NewAxis>(index)) {
      shape.push_back(1);
      strides.push_back(0);
    } else {
      keep_axes(x.ndim() - used_count);
    }
  }
  keep_axes(x.ndim() - axis);
  check_axis_count(shape.size());
  return Access::view(x, std::move(shape), std::move(strides), offset);
}

}  // namespace detail

using detail::Access;
using detail::checked_index;

Array Array::at(std::span<const Index> indices) const {
  const auto offset = detail::find_element(*this, indices);
  return offset ? detail::read_element(*this, *offset) : detail::view_at(*this, indices);
}

Array Array::operator[](std::int64_t index) const {
  if (ndim() == 0) detail::refuse_index_count(1, *this);
  const std::int64_t offset = offset_ + checked_index(index, 0, shape_[0]) * strides_[0];
  if (ndim() == 1) return detail::read_element(*this, offset);
  return Access::view(*this, detail::entries_of(shape_, 1, ndim()),
                      detail::entries_of(strides_, 1, ndim()), offset);
}

// NOLINTNEXTLINE(readability-make-member-function-const): it changes the elements.
void Array::set(std::span<const Index> indices, const Operand& source) {
  const auto offset = detail::find_element(*this, indices);
  if (offset && detail::try_write_element(*this, *offset, source)) return;
  detail::assign(detail::view_at(*this, indices), source);
}

}  // namespace breakeven
