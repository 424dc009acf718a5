#include "errors.hpp"

#include <cstring>
#include <new>
#include <stdexcept>

#include "breakeven/errors.hpp"
#include "module.hpp"

namespace breakeven::python {
namespace {

PyObject* shape_error = nullptr;
PyObject* axis_error = nullptr;
PyObject* device_error = nullptr;

template <class Kind>
bool is(const std::exception& error) {
  return dynamic_cast<const Kind*>(&error) != nullptr;
}

PyObject* python_type(const std::exception& error) {
  if (is<ShapeError>(error)) return shape_error;
  if (is<AxisError>(error)) return axis_error;
  if (is<DeviceError>(error)) return device_error;
  if (is<ValueError>(error)) return PyExc_ValueError;
  if (is<TypeError>(error)) return PyExc_TypeError;
  if (is<IndexError>(error)) return PyExc_IndexError;
  if (is<OverflowError>(error)) return PyExc_OverflowError;
  if (is<OSError>(error)) return PyExc_OSError;
  if (is<MemoryError>(error) || is<std::bad_alloc>(error) || is<std::length_error>(error)) {
    return PyExc_MemoryError;
  }
  return PyExc_RuntimeError;
}

void set_error(const std::exception& error) {
  // A message may quote a file name that is not UTF-8.
  const auto length = static_cast<Py_ssize_t>(std::strlen(error.what()));
  const nb::object text = nb::steal(PyUnicode_DecodeUTF8(error.what(), length, "backslashreplace"));
  if (text.is_valid()) PyErr_SetObject(python_type(error), text.ptr());
}

PyObject* add_error(nb::module_& module, const std::string& name, nb::handle bases,
                    const char* summary) {
  PyObject* type =
      PyErr_NewExceptionWithDoc(("breakeven." + name).c_str(), summary, bases.ptr(), nullptr);
  if (type == nullptr) throw nb::python_error();
  module.attr(name.c_str()) = nb::handle(type);
  return type;
}

}  // namespace

void set_python_error() noexcept {
  try {
    throw;
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const std::exception& error) {
    set_error(error);
  }
}

void raise(PyObject* type, const std::string& message) {
  PyErr_SetString(type, message.c_str());
  throw nb::python_error();
}

std::string message(std::string_view operation, const std::string& problem) {
  return std::string(operation) + ": " + problem;
}

std::string class_name(nb::handle object) { return nb::inst_name(object).c_str(); }

std::string short_repr(nb::handle object) {
  return nb::str(nb::module_::import_("reprlib").attr("repr")(object)).c_str();
}

void bind_errors(nb::module_& module) {
  shape_error = add_error(module, "ShapeError", PyExc_ValueError,
                          "Shapes do not fit together, or a shape is too large.");
  axis_error = add_error(module, "AxisError",
                         nb::make_tuple(nb::handle(PyExc_ValueError), nb::handle(PyExc_IndexError)),
                         "An axis does not exist.");
  device_error = add_error(module, "DeviceError", PyExc_OSError,
                           "A named device cannot serve, or data was lost with its device.");
  nb::register_exception_translator([](const std::exception_ptr& pending, void* /*payload*/) {
    try {
      std::rethrow_exception(pending);
    } catch (const Error& error) {
      set_error(error);
    }
  });
}

}  // namespace breakeven::python
