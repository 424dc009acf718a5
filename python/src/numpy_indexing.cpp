// Indexing of `breakeven.numpy.ndarray`.

#include <algorithm>
#include <array>

#include "numpy_calls.hpp"

namespace breakeven::python::numpy {
namespace {

/// NumPy refuses to store its NaN, or a float out of range, among integers. We would cast it.
bool needs_checked_cast(PyObject* self, PyObject* value) {
  if (PyObject_TypeCheck(value, host_scalar_type) == 0 || PyIndex_Check(value) != 0) return false;
  const Handle& handle = handle_in(self);
  const HostDType* dtype =
      handle.host != nullptr
          ? host_in(handle.host).dtype
          : reinterpret_cast<HostDType*>(host_dtype(array_in(handle.native).dtype()).ptr());
  return dtype->kind == 'i' || dtype->kind == 'u';
}

bool is_mask(PyObject* item) {
  if (is_handle(item)) {
    const Handle& handle = handle_in(item);
    item = handle.host != nullptr ? handle.host : handle.native;
  }
  if (is_host(item)) return host_in(item).dtype->kind == 'b';
  return is_array(item) && array_in(item).dtype() == DType::bool_;
}

/// Estimates how many elements `key` selects. A bad key gets any number, and its error later.
double selected_count(Lengths lengths, PyObject* key) {
  const bool is_tuple = PyTuple_CheckExact(key);
  const Py_ssize_t item_count = is_tuple ? Py_SIZE(key) : 1;
  double count = 1;
  double picked_count = 1;
  for (Py_ssize_t index = 0; index < item_count && !lengths.empty(); ++index) {
    PyObject* item = is_tuple ? PyTuple_GetItem(key, index) : key;
    std::size_t axis_count = 1;
    if (PyLong_CheckExact(item)) {
      // It picks one.
    } else if (PySlice_Check(item)) {
      Py_ssize_t start = 0;
      Py_ssize_t stop = 0;
      Py_ssize_t step = 1;
      if (PySlice_Unpack(item, &start, &stop, &step) != 0) throw nb::python_error();
      count *= static_cast<double>(PySlice_AdjustIndices(lengths[0], &start, &stop, step));
    } else if (item == Py_None) {
      axis_count = 0;
    } else if (item == Py_Ellipsis) {
      const auto later_count = static_cast<std::size_t>(item_count - index - 1);
      axis_count = lengths.size() - std::min(lengths.size(), later_count);
      count *= count_of(lengths.first(axis_count));
    } else if (PyList_CheckExact(item)) {
      picked_count = std::max(picked_count, static_cast<double>(Py_SIZE(item)));
    } else {
      picked_count = std::max(picked_count, count_of(lengths_of(item)));
      if (is_mask(item)) axis_count = std::min(lengths.size(), lengths_of(item).size());
    }
    lengths = lengths.subspan(axis_count);
  }
  return count * picked_count * count_of(lengths);
}

/// Says whether NumPy can take `key` as it is, and it has no arrays, which could select many.
bool is_basic(PyObject* key) {
  const auto is_simple = [](PyObject* item) {
    return PyLong_CheckExact(item) || PySlice_Check(item) || item == Py_None ||
           item == Py_Ellipsis || PyObject_TypeCheck(item, host_scalar_type) != 0;
  };
  if (!PyTuple_CheckExact(key)) return is_simple(key);
  for (Py_ssize_t index = 0; index < Py_SIZE(key); ++index) {
    if (!is_simple(PyTuple_GetItem(key, index))) return false;
  }
  return true;
}

/// Returns the NumPy array of `self` if `key` selects a few elements of it with no arrays: the case
/// of loops over elements and short slices, which has to keep up with NumPy. Else returns null.
PyObject* host_for_short_cut(PyObject* self, PyObject* key) {
  PyObject* host = handle_in(self).host;
  if (host == nullptr) return nullptr;
  if (PyLong_CheckExact(key) && host_in(host).axis_count == 1) return host;
  const Lengths lengths = lengths_of(host);
  if (!is_basic(key)) return nullptr;
  if (count_of(lengths) < least_large_count) return host;
  // A part of one short row needs no closer look.
  const bool is_in_row =
      PyTuple_CheckExact(key) && Py_SIZE(key) > 0 && PyLong_CheckExact(PyTuple_GetItem(key, 0));
  const bool is_small =
      (is_in_row && !lengths.empty() && count_of(lengths.subspan(1)) < least_large_count) ||
      selected_count(lengths, key) < least_large_count;
  return is_small ? host : nullptr;
}

/// Says whether `key` is one index array or mask that picks few elements of a NumPy array.
bool is_small_host_work(PyObject* self, PyObject* key) {
  return handle_in(self).host != nullptr && is_handle(key) && handle_in(key).host != nullptr &&
         selected_count(lengths_of(self), key) < large_count() && !detail::is_recording();
}

PyObject* get(PyObject* self, PyObject* key) {
  return guarded([&]() -> PyObject* {
    if (PyObject* host = host_for_short_cut(self, key)) {
      static const auto host_get =
          reinterpret_cast<binaryfunc>(PyType_GetSlot(host_type, Py_mp_subscript));
      const nb::object kept = nb::borrow(host);
      PyObject* part = host_get(host, key);
      if (part == nullptr || !is_host(part)) return part;
      return handle_from(nb::steal(part), self).release().ptr();
    }
    if (is_small_host_work(self, key)) {
      const nb::object host = nb::borrow(handle_in(self).host);
      const nb::object picks = nb::borrow(handle_in(key).host);
      PyObject* part = PyObject_GetItem(host.ptr(), picks.ptr());
      return part == nullptr || !is_host(part) ? part
                                               : make_handle(nb::steal(part)).release().ptr();
    }
    constexpr Operator kGet{"take", call_binary<PyObject_GetItem>, call_binary<PyObject_GetItem>};
    const bool is_view = is_basic(key);
    bool is_native = is_large_work(selected_count(lengths_of(self), key));
    // A view of memory that NumPy holds is best left to NumPy: it can be adopted later.
    if (is_native && is_view) is_native = native_behind(self) != nullptr;
    return run(kGet, std::array{self, key}, is_native || prefers_native(self),
               is_view ? Reason::unreported : Reason::small);
  });
}

PyObject* call_assign(PyObject* const* operands) {
  return PyObject_SetItem(operands[0], operands[1], operands[2]) == 0 ? Py_NewRef(Py_None)
                                                                      : nullptr;
}

int assign(PyObject* self, PyObject* key, PyObject* value) {
  return guarded(
      [&] {
        if (value == nullptr) raise(PyExc_ValueError, "cannot delete array elements");
        if (PyObject* host = host_for_short_cut(self, key)) {
          static const auto host_assign =
              reinterpret_cast<objobjargproc>(PyType_GetSlot(host_type, Py_mp_ass_subscript));
          const nb::object kept = nb::borrow(host);
          if (!is_handle(value)) return host_assign(host, key, value);
          nb::object source = source_for_write(value);
          if (source.is(value)) source = nb::borrow(host_of(handle_in(value)));
          return host_assign(host, key, source.ptr());
        }
        const bool is_native = !needs_checked_cast(self, value) &&
                               writes_natively(self, selected_count(lengths_of(self), key));
        PyObject* result = run({"put", call_assign, call_assign}, std::array{self, key, value},
                               is_native, is_basic(key) ? Reason::unreported : Reason::small);
        Py_XDECREF(result);
        return result == nullptr ? -1 : 0;
      },
      -1);
}

Py_ssize_t length(PyObject* self) {
  const Lengths lengths = lengths_of(self);
  if (!lengths.empty()) return lengths[0];
  PyErr_SetString(PyExc_TypeError, "len() of unsized object");
  return -1;
}

PyObject* get_row(PyObject* self, Py_ssize_t position) {
  const Lengths lengths = lengths_of(self);
  if (lengths.empty() || position < 0 || position >= lengths[0]) {
    PyErr_SetString(PyExc_IndexError, "index: out of bounds for axis 0.");
    return nullptr;
  }
  PyObject* host = handle_in(self).host;
  if (host != nullptr && lengths.size() == 1) return PySequence_GetItem(host, position);
  const nb::object key = nb::steal(PyLong_FromSsize_t(position));
  return key.is_valid() ? get(self, key.ptr()) : nullptr;
}

PyObject* iterate(PyObject* self) {
  if (!lengths_of(self).empty()) return PySeqIter_New(self);
  PyErr_SetString(PyExc_TypeError, "iteration over a 0-d array");
  return nullptr;
}

}  // namespace

Slots indexing_slots() {
  return {slot(Py_mp_subscript, get), slot(Py_mp_ass_subscript, assign), slot(Py_mp_length, length),
          slot(Py_sq_length, length), slot(Py_sq_item, get_row),         slot(Py_tp_iter, iterate)};
}

}  // namespace breakeven::python::numpy
