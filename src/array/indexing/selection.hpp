#pragma once

#include <string_view>
#include <vector>

#include "breakeven/indexing.hpp"

namespace breakeven::detail {

/// An int64 array that indexes one axis.
struct Picker {
  Array indices;
  std::size_t axis;
  std::int64_t length;
  std::int64_t stride;
};

/// The elements of an array that an advanced index names. Offsets and strides count elements.
struct Selection {
  std::string_view op = "index";
  /// Of the result. The index arrays broadcast to its axes from `first_axis` up to `last_axis`.
  Shape shape;
  std::size_t first_axis = 0;
  std::size_t last_axis = 0;
  /// How each axis of the result steps through the array, apart from what the pickers add.
  Shape strides;
  /// From the array's first element.
  std::int64_t offset = 0;
  std::vector<Picker> pickers;
  /// The indices come from one mask, so they are in bounds and no element is named twice.
  bool is_from_mask = false;
  Device device;
};

/// Returns `indices` as int64. @throws IndexError if they are not integers.
Array to_indices(std::string_view op, const Array& indices);

/// Returns the shape that both broadcast to. @throws IndexError
Shape broadcast_indices(std::string_view op, const Shape& first, const Shape& second);

/// Says whether a subscript is an integer array without axes, which counts as an integer.
bool is_single_integer(const Subscript& subscript);

/// @throws IndexError if `mask` does not fit the axes of `x` from `axis` on.
void check_mask(const Array& x, const Array& mask, std::size_t axis);

/// Returns how many axes of the array the subscripts name. @throws IndexError if too many.
std::size_t count_used_axes(const Array& x, std::span<const Subscript> subscripts);

/// At least one subscript is a bool, a mask, or an array with axes.
Selection select(const Array& x, std::span<const Subscript> subscripts, Device device);

/// Selects as `x[:, :, indices]` does for an `axis` of 2.
Selection select_along(std::string_view op, const Array& x, const Array& indices, std::size_t axis,
                       Device device);

}  // namespace breakeven::detail
