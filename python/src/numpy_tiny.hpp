#pragma once

#include <cstdint>
#include <string_view>

#include "numpy_array.hpp"

// Arithmetic on a few float64 elements. Passing an op on to NumPy adds a third to its time at this
// size, and doubles it if a NumPy scalar comes first, so these are done here, with the same bits.

namespace breakeven::python::numpy {

enum class TinyOp : std::uint8_t { none, add, subtract, multiply, divide, power };

constexpr TinyOp tiny_op_named(std::string_view name) {
  if (name == "add") return TinyOp::add;
  if (name == "subtract") return TinyOp::subtract;
  if (name == "multiply") return TinyOp::multiply;
  if (name == "divide") return TinyOp::divide;
  return name == "power" ? TinyOp::power : TinyOp::none;
}

/// Returns the result, which with `is_in_place` is `first`. Returns a null object, and changes
/// nothing, for other operands and for a result that NumPy might warn of.
nb::object apply_tiny(TinyOp op, PyObject* first, PyObject* second, bool is_in_place = false);

/// Returns a new row-major NumPy array, whose elements are unspecified.
nb::object make_host(DType dtype, Lengths shape);

/// Returns NumPy's table of C functions, or null unless it is loaded and has the layout of NumPy 2.
void* const* c_functions();

/// Finds NumPy's function that makes arrays.
void prepare_tiny_ops();

}  // namespace breakeven::python::numpy
