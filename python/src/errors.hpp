#pragma once

#include <nanobind/nanobind.h>

#include <string>
#include <string_view>

namespace breakeven::python {

namespace nb = nanobind;

/// Sets the Python error that matches the C++ exception being handled.
void set_python_error() noexcept;

/// Throws a Python error that has no C++ counterpart.
[[noreturn]] void raise(PyObject* type, const std::string& message);

/// Returns "operation: problem".
std::string message(std::string_view operation, const std::string& problem);

/// Decodes a message, which may quote a file name that is not UTF-8.
nb::object to_text(std::string_view text);

/// Return an object's type name, and its `repr` cut to a length that suits a message.
std::string class_name(nb::handle object);
std::string short_repr(nb::handle object);

/// Takes the new reference that a CPython function returned, or throws the error that it set.
inline nb::object checked(PyObject* result) {
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

/// Runs `body` for a slot that CPython calls directly, which must not throw.
template <class Body, class Result = PyObject*>
Result guarded(const Body& body, Result failure = nullptr) {
  try {
    return body();
  } catch (const std::exception&) {
    set_python_error();
    return failure;
  }
}

}  // namespace breakeven::python
