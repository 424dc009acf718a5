#include "numpy_measures.hpp"

#include <algorithm>
#include <array>

namespace breakeven::python::numpy {
namespace {

/// Reads a real number with no side effect; anything else counts as 0.
double number_in(PyObject* object) {
  const bool is_number = PyLong_CheckExact(object) || PyFloat_Check(object) ||
                         (PyObject_TypeCheck(object, host_scalar_type) && PyIndex_Check(object));
  if (!is_number) return 0;
  const double number =
      PyLong_CheckExact(object) ? PyLong_AsDouble(object) : PyFloat_AsDouble(object);
  if (number == -1 && PyErr_Occurred() != nullptr) PyErr_Clear();
  return number;
}

double shape_count(PyObject* shape) {
  if (!PyTuple_CheckExact(shape)) return number_in(shape);
  double count = 1;
  for (Py_ssize_t axis = 0; axis < Py_SIZE(shape); ++axis) {
    count *= number_in(PyTuple_GetItem(shape, axis));
  }
  return count;
}

double range_count(Arguments bounds) {
  if (bounds.size() == 1) return number_in(bounds[0]);
  const double step = bounds.size() > 2 ? number_in(bounds[2]) : 1;
  return step == 0 ? 0 : (number_in(bounds[1]) - number_in(bounds[0])) / step;
}

/// Many short arrays are joined sooner by NumPy, so a list counts as its largest.
double largest_count(Arguments arguments) {
  constexpr Py_ssize_t kMostMeasured = 4;
  double largest = 0;
  for (PyObject* argument : arguments) {
    largest = std::max(largest, count_of(lengths_of(argument)));
    const bool is_list = PyList_CheckExact(argument);
    if (!is_list && !PyTuple_CheckExact(argument)) continue;
    for (Py_ssize_t index = 0; index < std::min(Py_SIZE(argument), kMostMeasured); ++index) {
      PyObject* item = (is_list ? PyList_GetItem : PyTuple_GetItem)(argument, index);
      largest = std::max(largest, count_of(lengths_of(item)));
    }
  }
  return largest;
}

}  // namespace

Measure measure_named(std::string_view name) {
  constexpr std::array<std::string_view, 12> kNames{"first",   "temporary", "view",    "second",
                                                    "largest", "broadcast", "product", "outer",
                                                    "shape",   "range",     "third",   "draws"};
  const auto* found = std::ranges::find(kNames, name);
  if (found == kNames.end()) throw nb::value_error("unknown measure.");
  return static_cast<Measure>(found - kNames.begin());
}

double work_count(Measure measure, Arguments arguments) {
  switch (measure) {
    case Measure::first:
    case Measure::temporary:
    case Measure::view:
      return count_of(lengths_of(arguments[0]));
    case Measure::second:
      return arguments.size() > 1 ? count_of(lengths_of(arguments[1])) : 0;
    case Measure::largest:
      return largest_count(arguments);
    case Measure::broadcast:
      return broadcast_count(arguments);
    case Measure::product:
      return product_count(arguments[0], arguments.back());
    case Measure::outer:
      return count_of(lengths_of(arguments[0])) * count_of(lengths_of(arguments.back()));
    case Measure::shape:
      return shape_count(arguments[0]);
    case Measure::range:
      return range_count(arguments);
    case Measure::third:
      return arguments.size() > 2 ? number_in(arguments[2]) : 0;
    case Measure::draws:
      return arguments.size() % 2 == 0 ? shape_count(arguments.back()) : 0;
  }
  return 0;
}

double broadcast_count(Arguments arguments) {
  if (arguments.size() == 1) return count_of(lengths_of(arguments[0]));
  double count = 1;
  std::size_t axis_count = 1;
  for (std::size_t back = 1; back <= axis_count; ++back) {
    std::int64_t longest = 1;
    for (PyObject* argument : arguments) {
      const Lengths lengths = lengths_of(argument);
      axis_count = std::max(axis_count, lengths.size());
      if (back <= lengths.size()) longest = std::max(longest, lengths[lengths.size() - back]);
    }
    count *= static_cast<double>(longest);
  }
  return count;
}

double product_count(PyObject* first, PyObject* second) {
  constexpr double kProductsPerElement = 16;
  const Lengths left = lengths_of(first);
  const Lengths right = lengths_of(second);
  if (left.empty() || right.empty()) return std::max(count_of(left), count_of(right));
  const double row_count = count_of(left.first(left.size() - 1));
  const double column_count = right.size() == 1 ? 1 : static_cast<double>(right.back());
  return std::max({count_of(left), count_of(right), row_count * column_count,
                   count_of(left) * column_count / kProductsPerElement});
}

}  // namespace breakeven::python::numpy
