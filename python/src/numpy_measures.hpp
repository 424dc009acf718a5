#pragma once

#include <cstdint>
#include <string_view>

#include "numpy_array.hpp"

// Estimates of a call's work, in elements, from its arguments alone.

namespace breakeven::python::numpy {

/// Where a function's work shows in its arguments. Only with the first three may the native
/// function write to its first argument or return a view of it.
enum class Measure : std::uint8_t {
  first,      ///< The size of the first.
  temporary,  ///< The same, if nothing else can see that array.
  view,       ///< The same, but it may be no work at all, so it ends no loan.
  second,     ///< The size of the second, which is looked up in the first.
  largest,    ///< The size of the largest, a list of arrays counting as one.
  broadcast,
  product,  ///< Of matrices.
  outer,
  shape,  ///< The first is the result's shape.
  range,  ///< Those of `arange`.
  third,  ///< The third is the result's length.
  draws,  ///< The second or fourth, if it is the last, is the result's shape. Keywords count too.
};

Measure measure_named(std::string_view name);

/// `arguments` are the positional ones, of which there is at least one.
double work_count(Measure measure, Arguments arguments);

double broadcast_count(Arguments arguments);
double product_count(PyObject* first, PyObject* second);

}  // namespace breakeven::python::numpy
