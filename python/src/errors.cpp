#include "errors.hpp"

#include <cerrno>
#include <new>
#include <stdexcept>

#include "breakeven/bgzf.hpp"
#include "breakeven/errors.hpp"
#include "breakeven/linalg.hpp"
#include "core/interruption.hpp"
#include "ctrl_c.hpp"
#include "module.hpp"
#include "paths.hpp"

namespace breakeven::python {
namespace {

PyObject* shape_error = nullptr;
PyObject* axis_error = nullptr;
PyObject* device_error = nullptr;
PyObject* format_error = nullptr;
PyObject* index_format_error = nullptr;

template <class Kind>
bool is(const std::exception& error) {
  return dynamic_cast<const Kind*>(&error) != nullptr;
}

PyObject* python_type(const std::exception& error) {
  if (is<ShapeError>(error)) return shape_error;
  if (is<AxisError>(error)) return axis_error;
  if (is<DeviceError>(error)) return device_error;
  if (is<bgzf::FormatError>(error)) return format_error;
  if (is<paths::FormatError>(error)) return index_format_error;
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

PyObject* decode(std::string_view text) {
  return PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()),
                              "backslashreplace");
}

/// Sets what Python's own `open` would: `OSError` picks its subclass by the errno.
void set_file_error(const FileError& error) {
  const nb::object path = nb::steal(PyUnicode_DecodeFSDefault(error.path().c_str()));
  if (!path.is_valid()) return;
  errno = error.error_number();
  PyErr_SetFromErrnoWithFilenameObject(PyExc_OSError, path.ptr());
}

/// The class depends on whether NumPy has been imported, so Python makes the error.
void set_linalg_error(const std::exception& error) {
  const nb::object module = nb::steal(PyImport_ImportModule("breakeven.linalg"));
  if (!module.is_valid()) return;
  const nb::object made = nb::steal(PyObject_CallMethod(module.ptr(), "_error", "s", error.what()));
  if (made.is_valid()) PyErr_SetObject(made.type().ptr(), made.ptr());
}

void set_error(const std::exception& error) {
  if (const auto* file_error = dynamic_cast<const FileError*>(&error)) {
    set_file_error(*file_error);
  } else if (is<detail::Interrupted>(error)) {
    set_keyboard_interrupt();
  } else if (is<linalg::LinAlgError>(error)) {
    set_linalg_error(error);
  } else if (const nb::object text = nb::steal(decode(error.what())); text.is_valid()) {
    PyErr_SetObject(python_type(error), text.ptr());
  }
}

PyObject* add_error(nb::module_& module, const std::string& name, nb::handle bases,
                    const char* summary) {
  PyObject* type =
      PyErr_NewExceptionWithDoc(("breakeven." + name).c_str(), summary, bases.ptr(), nullptr);
  if (type == nullptr) throw nb::python_error();
  // The error of a submodule, "bgzf.FormatError", waits for it here as `_FormatError`.
  const std::size_t dot = name.find('.');
  const std::string attribute = dot == std::string::npos ? name : '_' + name.substr(dot + 1);
  module.attr(attribute.c_str()) = nb::handle(type);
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

nb::object to_text(std::string_view text) { return checked(decode(text)); }

std::string class_name(nb::handle object) { return nb::inst_name(object).c_str(); }

std::string short_repr(nb::handle object) {
  return nb::str(nb::module_::import_("reprlib").attr("repr")(object)).c_str();
}

nb::handle paths_format_error() { return index_format_error; }

void bind_errors(nb::module_& module) {
  shape_error = add_error(module, "ShapeError", PyExc_ValueError,
                          "Shapes do not fit together, or a shape is too large.");
  axis_error = add_error(module, "AxisError",
                         nb::make_tuple(nb::handle(PyExc_ValueError), nb::handle(PyExc_IndexError)),
                         "An axis does not exist.");
  device_error = add_error(module, "DeviceError", PyExc_OSError,
                           "A named device cannot serve, or data was lost with its device.");
  format_error = add_error(module, "bgzf.FormatError", PyExc_OSError,
                           "The data, or its .gzi index, is damaged or of another format.");
  index_format_error = PyErr_NewExceptionWithDoc(
      "breakeven.paths.FormatError",
      "An index, list or archive is damaged, of another format, or from a later release.",
      PyExc_OSError, nullptr);
  if (index_format_error == nullptr) throw nb::python_error();
  nb::register_exception_translator([](const std::exception_ptr& pending, void* /*payload*/) {
    try {
      std::rethrow_exception(pending);
    } catch (const Error& error) {
      set_error(error);
    } catch (const detail::Interrupted& error) {
      set_error(error);
    }
  });
}

}  // namespace breakeven::python
