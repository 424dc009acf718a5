#include "breakeven/views.hpp"

#include "array/space.hpp"
#include "array/value.hpp"
#include "breakeven/creation.hpp"
#include "core/fail.hpp"

namespace breakeven {
namespace {

using detail::Access;
using detail::fail;
using detail::has_axis;

/// Returns a view with `axes` of `x`, which are counted from the front.
Array select_axes(const Array& x, const Shape& axes) {
  Shape shape;
  Shape strides;
  for (const std::int64_t axis : axes) {
    shape.push_back(x.shape()[static_cast<std::size_t>(axis)]);
    strides.push_back(Access::strides(x)[static_cast<std::size_t>(axis)]);
  }
  return Access::view(x, std::move(shape), std::move(strides), Access::offset(x));
}

/// Replaces a length of -1 with the one that keeps the size.
Shape complete_shape(const Array& x, const Shape& asked) {
  Shape shape = asked;
  std::int64_t* unknown = std::find(shape.begin(), shape.end(), -1);
  if (std::count(shape.begin(), shape.end(), -1) > 1) {
    fail<ShapeError>("reshape: only one length in {} can be -1.", to_string(asked));
  }
  if (unknown != shape.end()) *unknown = 1;
  const std::int64_t known_size = detail::checked_size("reshape", shape, item_size(x.dtype()));
  const bool can_infer = unknown != shape.end() && known_size > 0;
  if (can_infer) *unknown = x.size() / known_size;
  if (detail::size_of(shape) != x.size() || (unknown != shape.end() && !can_infer)) {
    fail<ShapeError>("reshape: cannot put the {} elements of shape {} into shape {}.", x.size(),
                     to_string(x.shape()), to_string(asked));
  }
  return shape;
}

/// Returns the strides that show `x` as `shape`: each new axis has to lie within one of its loops.
std::optional<Shape> strides_for(const Array& x, const Shape& shape) {
  if (x.size() == 0 || Access::is_row_major(x)) return detail::row_major_strides(shape);
  const detail::Space loops = detail::make_space(x.shape(), detail::axes_in(UINT64_MAX, x.ndim()),
                                                 {&Access::strides(x), 1});
  Shape strides = Shape::filled(shape.size(), 0);
  std::size_t loop = loops.rank();
  std::int64_t left = 1;
  std::int64_t stride = 0;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] == 1) continue;
    if (left == 1) {
      left = loops.lengths[--loop];
      stride = loops.strides[0][loop];
    }
    if (left % shape[axis] != 0) return {};
    strides[axis] = stride;
    stride *= shape[axis];
    left /= shape[axis];
  }
  return strides;
}

}  // namespace

Array reshape(const Array& x, const Shape& shape, std::optional<bool> copy) {
  const Shape complete = complete_shape(x, shape);
  if (!copy.value_or(false)) {
    if (auto strides = strides_for(x, complete)) {
      return Access::view(x, complete, std::move(*strides), Access::offset(x));
    }
    if (copy) {
      fail<ShapeError>("reshape: these strides cannot show shape {} as {} without a copy.",
                       to_string(x.shape()), to_string(complete));
    }
  }
  return Access::view(breakeven::copy(x), complete, detail::row_major_strides(complete), 0);
}

Array broadcast_to(const Array& x, const Shape& shape) {
  detail::checked_size("broadcast_to", shape, item_size(x.dtype()));
  if (detail::broadcast_shapes("broadcast_to", x.shape(), shape) != shape) {
    fail<ShapeError>("broadcast_to: cannot broadcast shape {} to shape {}.", to_string(x.shape()),
                     to_string(shape));
  }
  Array view = Access::view(
      x, shape, detail::broadcast_strides(x.shape(), Access::strides(x), shape), Access::offset(x));
  Access::make_read_only(view);
  return view;
}

Array permute_dims(const Array& x, const Shape& axes) {
  if (axes.size() != x.ndim()) {
    fail<ValueError>("permute_dims: axes {} do not name each axis of shape {} once.",
                     to_string(axes), to_string(x.shape()));
  }
  detail::axis_mask("permute_dims", axes, x.ndim());
  Shape order = axes;
  for (std::int64_t& axis : order) axis += axis < 0 ? std::ssize(order) : 0;
  return select_axes(x, order);
}

Array matrix_transpose(const Array& x) {
  if (x.ndim() < 2) {
    fail<ShapeError>("matrix_transpose: shape {} has fewer than two axes.", to_string(x.shape()));
  }
  return moveaxis(x, {-1}, {-2});
}

Array moveaxis(const Array& x, const Shape& source, const Shape& destination) {
  if (source.size() != destination.size()) {
    fail<ValueError>("moveaxis: source {} and destination {} differ in length.", to_string(source),
                     to_string(destination));
  }
  const Shape others = detail::axes_in(~detail::axis_mask("moveaxis", source, x.ndim()), x.ndim());
  const std::uint64_t taken = detail::axis_mask("moveaxis", destination, x.ndim());
  Shape order = Shape::filled(x.ndim(), 0);
  for (std::size_t index = 0; index < source.size(); ++index) {
    order[detail::checked_axis("moveaxis", destination[index], x.ndim())] = source[index];
  }
  for (std::size_t axis = 0, next = 0; axis < x.ndim(); ++axis) {
    if (!has_axis(taken, axis)) order[axis] = others[next++];
  }
  return permute_dims(x, order);
}

Array expand_dims(const Array& x, const Shape& axes) {
  Shape shape = Shape::filled(x.ndim() + axes.size(), 1);
  detail::checked_size("expand_dims", shape, 1);
  Shape strides = Shape::filled(shape.size(), 0);
  const std::uint64_t added = detail::axis_mask("expand_dims", axes, shape.size());
  for (std::size_t axis = 0, next = 0; axis < shape.size(); ++axis) {
    if (has_axis(added, axis)) continue;
    shape[axis] = x.shape()[next];
    strides[axis] = Access::strides(x)[next++];
  }
  return Access::view(x, std::move(shape), std::move(strides), Access::offset(x));
}

Array squeeze(const Array& x, const std::optional<Shape>& axes) {
  const std::uint64_t asked = axes ? detail::axis_mask("squeeze", *axes, x.ndim()) : UINT64_MAX;
  Shape kept;
  for (std::size_t axis = 0; axis < x.ndim(); ++axis) {
    if (has_axis(asked, axis) && x.shape()[axis] == 1) continue;
    if (axes && has_axis(asked, axis)) {
      fail<ShapeError>("squeeze: axis {} of shape {} does not have length 1.", axis,
                       to_string(x.shape()));
    }
    kept.push_back(static_cast<std::int64_t>(axis));
  }
  return select_axes(x, kept);
}

Array flip(const Array& x, const std::optional<Shape>& axes) {
  const std::uint64_t flipped = axes ? detail::axis_mask("flip", *axes, x.ndim()) : UINT64_MAX;
  Shape strides = Access::strides(x);
  std::int64_t offset = Access::offset(x);
  for (std::size_t axis = 0; axis < x.ndim(); ++axis) {
    if (!has_axis(flipped, axis)) continue;
    offset += (x.shape()[axis] - 1) * strides[axis];
    strides[axis] = -strides[axis];
  }
  return Access::view(x, x.shape(), std::move(strides), offset);
}

}  // namespace breakeven
