#include "paths_text.hpp"

#include "breakeven/errors.hpp"

namespace breakeven::python {
namespace {

bool encodes_as_utf8 = false;

}  // namespace

std::optional<std::string_view> bytes_in_place(PyObject* object) {
  Py_ssize_t size = 0;
  // The exact types go first, since the stable ABI has to call out to test for subclasses.
  if (PyUnicode_CheckExact(object) || (!PyBytes_CheckExact(object) && PyUnicode_Check(object))) {
    const char* text = PyUnicode_AsUTF8AndSize(object, &size);
    if (text == nullptr) {
      PyErr_Clear();  // Surrogates stand for bytes that are not UTF-8.
      return {};
    }
    if (!encodes_as_utf8 && size != PyUnicode_GetLength(object)) return {};
    return std::string_view(text, static_cast<std::size_t>(size));
  }
  if (!PyBytes_CheckExact(object) && !PyBytes_Check(object)) return {};
  char* bytes = nullptr;
  PyBytes_AsStringAndSize(object, &bytes, &size);
  return std::string_view(bytes, static_cast<std::size_t>(size));
}

bool is_one_path(nb::handle object) {
  if (PyUnicode_CheckExact(object.ptr())) return true;
  if (PyList_CheckExact(object.ptr()) || PyTuple_CheckExact(object.ptr())) return false;
  if (PyUnicode_Check(object.ptr()) || PyBytes_Check(object.ptr())) return true;
  static PyObject* const method_name = PyUnicode_InternFromString("__fspath__");
  return nb::hasattr(object, method_name);
}

PathText::PathText(std::string_view operation, nb::handle object) {
  if (const std::optional<std::string_view> bytes = bytes_in_place(object.ptr())) {
    spelling_ = nb::borrow(object);
    view_ = *bytes;
    return;
  }
  if (!is_one_path(object)) {
    throw TypeError(message(operation, "a path must be a str, bytes or os.PathLike, not " +
                                           class_name(object) + " " + short_repr(object) + "."));
  }
  spelling_ = checked(PyOS_FSPath(object.ptr()));
  encoded_ = is_bytes() ? spelling_ : checked(PyUnicode_EncodeFSDefault(spelling_.ptr()));
  view_ = bytes_in_place(encoded_.ptr()).value_or("");
}

nb::object to_name(std::string_view name, bool as_bytes) {
  const auto size = static_cast<Py_ssize_t>(name.size());
  return checked(as_bytes ? PyBytes_FromStringAndSize(name.data(), size)
                          : PyUnicode_DecodeFSDefaultAndSize(name.data(), size));
}

void learn_path_encoding() {
  encodes_as_utf8 =
      nb::module_::import_("sys").attr("getfilesystemencoding")().equal(nb::str("utf-8"));
}

}  // namespace breakeven::python
