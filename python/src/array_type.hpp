#pragma once

#include <new>
#include <utility>
#include <vector>

#include "breakeven/array.hpp"
#include "errors.hpp"

// `breakeven.Array` is a plain CPython type with slots of its own. A nanobind class would look up
// and dispatch each operator as a method, which alone takes most of NumPy's time for a small op.

namespace breakeven::python {

struct ArrayObject {
  PyObject head;
  PyObject* weak_references;
  Array array;
};

extern PyTypeObject* array_type;

inline bool is_array(nb::handle object) { return Py_TYPE(object.ptr()) == array_type; }

/// Returns the array in an object that is known to hold one.
inline Array& array_in(nb::handle object) {
  return reinterpret_cast<ArrayObject*>(object.ptr())->array;
}

/// Returns a new reference, or null with a Python error set.
inline PyObject* new_array_object(Array&& array) noexcept {
  auto* object = static_cast<ArrayObject*>(PyObject_Malloc(sizeof(ArrayObject)));
  if (object == nullptr) return PyErr_NoMemory();
  object->weak_references = nullptr;
  new (&object->array) Array(std::move(array));
  return PyObject_Init(&object->head, array_type);
}

/// The first parameter of a method.
struct Self {
  nb::handle object;
  [[nodiscard]] const Array& array() const { return array_in(object); }
};

/// Adds a method that nanobind dispatches. Its first parameter is a `Self`.
template <class Function, class... Extra>
void add_method(const char* name, Function&& function, const Extra&... extra) {
  nb::cpp_function_def(std::forward<Function>(function), nb::scope(nb::handle(array_type)),
                       nb::name(name), nb::is_method(), extra...);
}

using Slots = std::vector<PyType_Slot>;

template <class Function>
PyType_Slot slot(int number, Function* function) {
  return {number, reinterpret_cast<void*>(function)};
}

/// The type's slots by topic, each defined in the file of that name.
Slots operator_slots();
Slots indexing_slots();
Slots number_slots();
Slots buffer_slots();

}  // namespace breakeven::python

// NOLINTBEGIN(readability-identifier-naming): nanobind fixes the names.
template <>
struct nanobind::detail::type_caster<breakeven::Array> {
  static constexpr auto Name = const_name("Array");
  static handle from_cpp(breakeven::Array array, rv_policy /*policy*/,
                         cleanup_list* /*cleanup*/) noexcept {
    return breakeven::python::new_array_object(std::move(array));
  }
};

template <>
struct nanobind::detail::type_caster<breakeven::python::Self> {
  NB_TYPE_CASTER(breakeven::python::Self, const_name("Array"))
  bool from_python(handle source, uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    value.object = source;
    return breakeven::python::is_array(source);
  }
};
// NOLINTEND(readability-identifier-naming)
