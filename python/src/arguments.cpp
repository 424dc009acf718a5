#include "arguments.hpp"

#include <complex>

#include "breakeven/errors.hpp"
#include "conversion.hpp"

namespace breakeven::python {
namespace {

Scalar read_integer(PyObject* object) {
  int overflow = 0;
  const std::int64_t value = PyLong_AsLongLongAndOverflow(object, &overflow);
  if (overflow == 0) return value;
  const std::uint64_t large = PyLong_AsUnsignedLongLong(object);
  if (PyErr_Occurred() == nullptr) return large;
  PyErr_Clear();
  const double nearest = PyLong_AsDouble(object);
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  return Scalar::huge_integer(nearest);
}

}  // namespace

std::optional<Scalar> exact_number(nb::handle object) {
  PyObject* number = object.ptr();
  if (PyFloat_CheckExact(number)) return PyFloat_AsDouble(number);
  if (PyLong_CheckExact(number)) return read_integer(number);
  if (PyBool_Check(number)) return number == Py_True;
  if (PyComplex_CheckExact(number)) {
    return std::complex(PyComplex_RealAsDouble(number), PyComplex_ImagAsDouble(number));
  }
  return {};
}

Scalar to_scalar(std::string_view operation, nb::handle object) {
  if (const auto number = exact_number(object)) return *number;
  const Array array = to_array(operation, object, Device());
  if (array.ndim() != 0) {
    throw TypeError(message(
        operation, "expected a number, not an array of shape " + to_string(array.shape()) + "."));
  }
  return array.item();
}

std::int64_t to_integer(std::string_view operation, const char* parameter, nb::handle object) {
  if (PyBool_Check(object.ptr()) || PyIndex_Check(object.ptr()) == 0) {
    throw TypeError(message(operation, std::string("expected an integer for ") + parameter +
                                           ", not " + short_repr(object) + "."));
  }
  int overflow = 0;
  const nb::object integer = checked(PyNumber_Index(object.ptr()));
  const std::int64_t value = PyLong_AsLongLongAndOverflow(integer.ptr(), &overflow);
  if (overflow != 0) {
    throw ValueError(
        message(operation, short_repr(integer) + " in " + parameter + " does not fit in 64 bits."));
  }
  return value;
}

Shape to_integers(std::string_view operation, const char* parameter, nb::handle object) {
  // Arrays without axes claim to be sequences, but have no length.
  const Py_ssize_t count = PySequence_Check(object.ptr()) != 0 ? PySequence_Size(object.ptr()) : -1;
  if (count < 0) {
    PyErr_Clear();
    return {to_integer(operation, parameter, object)};
  }
  if (static_cast<std::size_t>(count) > kMaxAxes) {
    throw ShapeError(message(operation, std::string(parameter) + " has " + std::to_string(count) +
                                            " entries, but an array has at most " +
                                            std::to_string(kMaxAxes) + " axes."));
  }
  Shape result;
  for (Py_ssize_t index = 0; index < count; ++index) {
    result.push_back(
        to_integer(operation, parameter, checked(PySequence_GetItem(object.ptr(), index))));
  }
  return result;
}

std::optional<Shape> to_optional_axes(std::string_view operation, nb::handle object) {
  if (object.is_none()) return {};
  return to_integers(operation, "axis", object);
}

bool to_flag(std::string_view operation, const char* parameter, nb::handle object) {
  if (PyNumber_Check(object.ptr()) == 0) {
    throw TypeError(message(operation, std::string(parameter) + " must be True or False, not " +
                                           short_repr(object) + "."));
  }
  const int truth = PyObject_IsTrue(object.ptr());
  if (truth < 0) throw nb::python_error();
  return truth != 0;
}

std::optional<bool> to_copy_flag(std::string_view operation, nb::handle object) {
  if (object.is_none()) return {};
  return to_flag(operation, "copy", object);
}

nb::object to_tuple(const Shape& shape) {
  nb::object tuple = checked(PyTuple_New(static_cast<Py_ssize_t>(shape.size())));
  Py_ssize_t position = 0;
  for (const std::int64_t length : shape) {
    PyTuple_SetItem(tuple.ptr(), position++, checked(PyLong_FromLongLong(length)).release().ptr());
  }
  return tuple;
}

Array to_array(std::string_view operation, nb::handle object, std::optional<Device> device) {
  if (is_array(object)) return array_in(object);
  return convert(object, {.operation = operation, .device = device});
}

Operand convert_operand(std::string_view operation, nb::handle object,
                        std::optional<Array>& converted) {
  // A number that is built in place spares the processor a stall in copying it.
  if (PyFloat_CheckExact(object.ptr())) return PyFloat_AsDouble(object.ptr());
  if (PyLong_CheckExact(object.ptr())) {
    int overflow = 0;
    const std::int64_t value = PyLong_AsLongLongAndOverflow(object.ptr(), &overflow);
    if (overflow == 0) return value;
  }
  if (const auto number = exact_number(object)) return *number;
  return converted.emplace(to_array(operation, object, Device()));
}

}  // namespace breakeven::python
