#include "array/indexing/selection.hpp"

#include <algorithm>
#include <optional>

#include "array/indexing/basic.hpp"
#include "array/indexing/loops.hpp"
#include "array/indexing/nonzero.hpp"
#include "array/value.hpp"
#include "breakeven/creation.hpp"
#include "core/fail.hpp"

namespace breakeven::detail {
namespace {

/// Reads subscripts from left to right.
class Selector {
 public:
  Selector(const Array& x, Selection& selection) : x_(x), selection_(selection) {}

  void add(const Subscript& subscript, std::size_t unused_count) {
    if (const auto* slice = std::get_if<Slice>(&subscript)) {
      const auto [start, count, step] = steps_of(*slice, x_.shape()[axis_]);
      selection_.offset += start * stride();
      add_axis(count, step * stride());
      ++axis_;
    } else if (std::holds_alternative<NewAxis>(subscript)) {
      add_axis(1, 0);
    } else if (std::holds_alternative<Ellipsis>(subscript)) {
      keep_axes(unused_count);
    } else {
      return add_advanced(subscript);
    }
    follows_advanced_ = false;
  }

  /// Puts the axes of the index arrays among the others.
  void finish() {
    keep_axes(x_.ndim() - axis_);
    check_axis_count(selection_.shape.size() + pick_shape_.size());
    selection_.first_axis = *first_axis_;
    selection_.last_axis = *first_axis_ + pick_shape_.size();
    selection_.is_from_mask = array_count_ == 1 && has_mask_;
    const std::size_t other_count = selection_.shape.size();
    for (const std::int64_t length : pick_shape_) add_axis(length, 0);
    for (Shape* entries : {&selection_.shape, &selection_.strides}) {
      std::rotate(entries->begin() + *first_axis_, entries->begin() + other_count, entries->end());
    }
  }

 private:
  [[nodiscard]] std::int64_t stride() const { return Access::strides(x_)[axis_]; }

  void add_axis(std::int64_t length, std::int64_t stride) {
    selection_.shape.push_back(length);
    selection_.strides.push_back(stride);
  }

  void keep_axes(std::size_t count) {
    for (; count > 0; --count, ++axis_) add_axis(x_.shape()[axis_], stride());
  }

  /// Beside an array, an integer counts as advanced too.
  void add_advanced(const Subscript& subscript) {
    if (!follows_advanced_) first_axis_ = first_axis_ ? 0 : selection_.shape.size();
    follows_advanced_ = true;
    const auto* array = std::get_if<Array>(&subscript);
    if (const auto* position = std::get_if<std::int64_t>(&subscript)) {
      add_position(*position);
    } else if (array == nullptr) {
      add_pick_shape({std::get<bool>(subscript) ? 1 : 0});
    } else if (is_single_integer(subscript)) {
      add_position(array->item<std::int64_t>());
    } else if (array->dtype() != DType::bool_) {
      add_pick_shape(array->shape());
      add_picker(to_indices("index", *array));
    } else if (array->ndim() == 0) {
      add_pick_shape({array->item<bool>() ? 1 : 0});
    } else {
      add_mask(*array);
    }
  }

  void add_position(std::int64_t position) {
    selection_.offset += checked_index(position, axis_, x_.shape()[axis_]) * stride();
    ++axis_;
  }

  void add_pick_shape(const Shape& shape) {
    pick_shape_ = array_count_++ == 0 ? shape : broadcast_indices("index", pick_shape_, shape);
  }

  void add_picker(Array indices) {
    selection_.pickers.push_back({std::move(indices), axis_, x_.shape()[axis_], stride()});
    ++axis_;
  }

  void add_mask(const Array& mask) {
    check_mask(x_, mask, axis_);
    has_mask_ = true;
    Loops loops;
    for (std::size_t axis = 0; axis < mask.ndim(); ++axis) {
      loops.add(mask.shape()[axis], Access::strides(x_)[axis_ + axis]);
    }
    if (loops.last == 0) {
      // The masked axes step through memory as one, so one index serves for all.
      selection_.pickers.push_back(
          {flat_nonzero(mask, selection_.device), axis_, mask.size(), loops.strides[0]});
      axis_ += mask.ndim();
    } else {
      for (Array& indices : nonzero(mask, selection_.device)) add_picker(std::move(indices));
    }
    add_pick_shape(selection_.pickers.back().indices.shape());
  }

  const Array& x_;
  Selection& selection_;
  std::size_t axis_ = 0;
  Shape pick_shape_;
  std::optional<std::size_t> first_axis_;
  int array_count_ = 0;
  bool follows_advanced_ = false;
  bool has_mask_ = false;
};

}  // namespace

Array to_indices(std::string_view op, const Array& indices) {
  if (indices.dtype() == DType::int64) return indices;
  if (!is_integer(indices.dtype())) {
    fail<IndexError>("{}: an array of {} cannot be an index. Cast it to integers.", op,
                     name_of(indices.dtype()));
  }
  return astype(indices, DType::int64);
}

Shape broadcast_indices(std::string_view op, const Shape& first, const Shape& second) {
  try {
    return broadcast_shapes(op, first, second);
  } catch (const ShapeError&) {
    fail<IndexError>("{}: cannot broadcast index arrays of shapes {} and {} together.", op,
                     to_string(first), to_string(second));
  }
}

bool is_single_integer(const Subscript& subscript) {
  const auto* array = std::get_if<Array>(&subscript);
  return array != nullptr && array->ndim() == 0 && is_integer(array->dtype());
}

void check_mask(const Array& x, const Array& mask, std::size_t axis) {
  for (const std::int64_t length : mask.shape()) {
    // NumPy lets an empty axis stand for any.
    if (length != x.shape()[axis] && length != 0) {
      fail<IndexError>("index: a mask of shape {} has length {} for axis {} of shape {}.",
                       to_string(mask.shape()), length, axis, to_string(x.shape()));
    }
    ++axis;
  }
}

std::size_t count_used_axes(const Array& x, std::span<const Subscript> subscripts) {
  std::size_t used_count = 0;
  std::size_t ellipsis_count = 0;
  for (const Subscript& subscript : subscripts) {
    if (const auto* array = std::get_if<Array>(&subscript)) {
      used_count += array->dtype() == DType::bool_ ? array->ndim() : 1;
    } else if (std::holds_alternative<Ellipsis>(subscript)) {
      ++ellipsis_count;
    } else if (std::holds_alternative<std::int64_t>(subscript) ||
               std::holds_alternative<Slice>(subscript)) {
      ++used_count;
    }
  }
  check_index_counts(x, used_count, ellipsis_count);
  return used_count;
}

Selection select(const Array& x, std::span<const Subscript> subscripts, Device device) {
  const std::size_t unused_count = x.ndim() - count_used_axes(x, subscripts);
  Selection selection;
  selection.device = device;
  Selector selector(x, selection);
  for (const Subscript& subscript : subscripts) selector.add(subscript, unused_count);
  selector.finish();
  return selection;
}

Selection select_along(std::string_view op, const Array& x, const Array& indices, std::size_t axis,
                       Device device) {
  Selection selection;
  selection.op = op;
  selection.device = device;
  selection.first_axis = axis;
  selection.last_axis = axis + indices.ndim();
  const Shape& strides = Access::strides(x);
  for (std::size_t own = 0; own < x.ndim(); ++own) {
    const Shape& lengths = indices.shape();
    for (const std::int64_t length : own == axis ? std::span(lengths.begin(), lengths.size())
                                                 : std::span(x.shape().begin() + own, 1)) {
      selection.shape.push_back(length);
      selection.strides.push_back(own == axis ? 0 : strides[own]);
    }
  }
  selection.pickers.push_back({to_indices(op, indices), axis, x.shape()[axis], strides[axis]});
  return selection;
}

}  // namespace breakeven::detail
