#pragma once

#include <optional>
#include <string_view>

#include "array_type.hpp"

// Readers of Python arguments. Each names `operation` in the error that it throws.

namespace breakeven::python {

/// Reads a bool, int, float or complex. Subclasses, such as `numpy.float64`, are not weak.
std::optional<Scalar> exact_number(nb::handle object);

/// Reads a number or an array without axes.
Scalar to_scalar(std::string_view operation, nb::handle object);

std::int64_t to_integer(std::string_view operation, const char* parameter, nb::handle object);

/// Reads an integer or a sequence of them: a shape, or axes.
Shape to_integers(std::string_view operation, const char* parameter, nb::handle object);
std::optional<Shape> to_optional_axes(std::string_view operation, nb::handle object);

bool to_flag(std::string_view operation, const char* parameter, nb::handle object);
std::optional<bool> to_copy_flag(std::string_view operation, nb::handle object);

nb::object to_tuple(const Shape& shape);

/// Returns the array in `object`, or a copy on `device` of whatever `asarray` accepts.
Array to_array(std::string_view operation, nb::handle object, std::optional<Device> device = {});

/// Reads an operand. What has to be converted is kept in `converted`, and belongs to no named
/// device, so that it follows the other operands.
Operand convert_operand(std::string_view operation, nb::handle object,
                        std::optional<Array>& converted);
inline Operand to_operand(std::string_view operation, nb::handle object,
                          std::optional<Array>& converted) {
  return is_array(object) ? array_in(object) : convert_operand(operation, object, converted);
}

}  // namespace breakeven::python
