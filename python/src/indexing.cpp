#include <vector>

#include "arguments.hpp"
#include "breakeven/errors.hpp"
#include "conversion.hpp"

namespace breakeven::python {
namespace {

[[noreturn]] void refuse_index(nb::handle item) {
  const std::string valid = "Use integers, slices, None and `...`";
  if (PyBool_Check(item.ptr()) || (is_array_like(item) && !PyFloat_Check(item.ptr()))) {
    throw IndexError("index: indexing by arrays, lists or booleans is not supported yet, and got " +
                     class_name(item) + ". " + valid + ", or select with where().");
  }
  throw IndexError("index: " + short_repr(item) + " is not an index. " + valid + ".");
}

std::int64_t read_position(PyObject* item) {
  const Py_ssize_t position = PyLong_AsSsize_t(item);
  if (position == -1 && PyErr_Occurred() != nullptr) {
    PyErr_Clear();
    throw IndexError("index: " + short_repr(item) + " is out of bounds for any array.");
  }
  return position;
}

Index read_index(PyObject* item) {
  if (PyLong_CheckExact(item)) return read_position(item);
  if (PySlice_Check(item)) {
    Py_ssize_t start = 0;
    Py_ssize_t stop = 0;
    Py_ssize_t step = 0;
    // Absent and oversized bounds come back as the extreme values, which clamp to the same ends.
    if (PySlice_Unpack(item, &start, &stop, &step) != 0) throw nb::python_error();
    return Slice{start, stop, step};
  }
  if (item == Py_None) return NewAxis();
  if (item == Py_Ellipsis) return Ellipsis();
  if (PyBool_Check(item)) refuse_index(item);
  const nb::object integer = nb::steal(PyNumber_Index(item));
  if (integer.is_valid()) return read_position(integer.ptr());
  if (PyErr_ExceptionMatches(PyExc_TypeError) == 0) throw nb::python_error();
  PyErr_Clear();
  refuse_index(item);
}

/// Calls `use` with the indices in `key`.
template <class Use>
auto with_indices(PyObject* key, const Use& use) {
  if (!PyTuple_CheckExact(key) && !PyTuple_Check(key)) {
    const Index index = read_index(key);
    return use(std::span<const Index>(&index, 1));
  }
  const Py_ssize_t count = PyTuple_Size(key);
  std::vector<Index> indices;
  indices.reserve(static_cast<std::size_t>(count));
  for (Py_ssize_t position = 0; position < count; ++position) {
    indices.push_back(read_index(PyTuple_GetItem(key, position)));
  }
  return use(indices);
}

PyObject* get(PyObject* self, PyObject* key) {
  return guarded([&] {
    const Array& x = array_in(self);
    if (PyLong_CheckExact(key)) return new_array_object(x[read_position(key)]);
    return new_array_object(
        with_indices(key, [&](std::span<const Index> indices) { return x.at(indices); }));
  });
}

int set(PyObject* self, PyObject* key, PyObject* value) {
  return guarded(
      [&] {
        if (value == nullptr) throw TypeError("del: an array's elements cannot be deleted.");
        Array& x = array_in(self);
        std::optional<Array> converted;
        const auto number = exact_number(value);
        // The numbers in a list take the target's dtype directly, so none is rounded on the way.
        if (!number && !is_array(value) && is_nested(value)) {
          converted = read_nested(value, {"assignment", x.dtype(), Device()});
        }
        const Operand source = converted ? *converted : to_operand("assignment", value, converted);
        with_indices(key, [&](std::span<const Index> indices) { x.set(indices, source); });
        return 0;
      },
      -1);
}

Py_ssize_t length(PyObject* self) {
  const Array& x = array_in(self);
  if (x.ndim() != 0) return x.shape()[0];
  PyErr_SetString(PyExc_TypeError, "len: an array without axes has no length.");
  return -1;
}

PyObject* get_row(PyObject* self, Py_ssize_t position) {
  // Every loop ends here, and a C++ exception would cost it microseconds.
  const Py_ssize_t row_count = length(self);
  if (row_count < 0) return nullptr;
  if (position < 0 || position >= row_count) {
    PyErr_SetString(PyExc_IndexError, "index: out of bounds for axis 0.");
    return nullptr;
  }
  return guarded([&] { return new_array_object(array_in(self)[position]); });
}

PyObject* iterate(PyObject* self) {
  if (array_in(self).ndim() != 0) return PySeqIter_New(self);
  PyErr_SetString(PyExc_TypeError, "iter: an array without axes has nothing to iterate over.");
  return nullptr;
}

}  // namespace

Slots indexing_slots() {
  return {slot(Py_mp_subscript, get), slot(Py_mp_ass_subscript, set), slot(Py_mp_length, length),
          slot(Py_sq_length, length), slot(Py_sq_item, get_row),      slot(Py_tp_iter, iterate)};
}

}  // namespace breakeven::python
