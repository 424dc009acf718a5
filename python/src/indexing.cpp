#include "breakeven/indexing.hpp"

#include <array>
#include <new>
#include <vector>

#include "arguments.hpp"
#include "array/apply.hpp"
#include "array/value.hpp"
#include "breakeven/errors.hpp"
#include "breakeven/views.hpp"
#include "conversion.hpp"
#include "elements.hpp"
#include "selecting.hpp"

namespace breakeven::python {
namespace {

[[noreturn]] void refuse_index(nb::handle item) {
  throw IndexError("index: " + short_repr(item) +
                   " is not an index. Use integers, slices, None, `...`, or arrays of integers or "
                   "booleans.");
}

std::int64_t read_position(PyObject* item) {
  const Py_ssize_t position = PyLong_AsSsize_t(item);
  if (position == -1 && PyErr_Occurred() != nullptr) {
    PyErr_Clear();
    throw IndexError("index: " + short_repr(item) + " is out of bounds for any array.");
  }
  return position;
}

/// Returns an integer, a slice, None or `...` as a `Kind`, and leaves the rest to `otherwise`.
template <class Kind, class Otherwise>
Kind read_plain(PyObject* item, const Otherwise& otherwise) {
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
  return otherwise();
}

/// Returns the integer that a NumPy scalar or the like stands for.
std::optional<std::int64_t> read_integer_like(PyObject* item) {
  if (is_array(item)) {
    const Array& array = array_in(item);
    const bool is_integer = detail::is_scalar(array) && detail::is_integer(array.dtype());
    if (!is_integer) return {};
  } else if (PyIndex_Check(item) == 0 || PyBool_Check(item) || PySequence_Check(item) != 0) {
    return {};
  }
  const nb::object integer = nb::steal(PyNumber_Index(item));
  if (integer.is_valid()) return read_position(integer.ptr());
  if (PyErr_ExceptionMatches(PyExc_TypeError) == 0) throw nb::python_error();
  PyErr_Clear();
  return {};
}

Array read_array(PyObject* item) {
  if (PyFloat_Check(item) || PyComplex_Check(item) || PyBytes_Check(item) || !is_array_like(item)) {
    refuse_index(item);
  }
  try {
    const Array array = to_index_array("index", item);
    return array.ndim() == 0 ? reshape(array, {}) : array;  // A view is never taken for a scalar.
  } catch (const TypeError&) {
    refuse_index(item);
  } catch (const OverflowError&) {
    refuse_index(item);
  }
}

Subscript read_subscript(PyObject* item) {
  return read_plain<Subscript>(item, [item]() -> Subscript {
    if (PyBool_Check(item)) return item == Py_True;
    if (const auto position = read_integer_like(item)) return *position;
    return is_array(item) ? array_in(item) : read_array(item);
  });
}

/// The items of a key, which is a tuple of them or a single one.
class Key {
 public:
  explicit Key(PyObject* key)
      : key_(key),
        is_tuple_(PyTuple_CheckExact(key) ||
                  (!PySlice_Check(key) && !PyLong_CheckExact(key) && PyTuple_Check(key))),
        size_(is_tuple_ ? static_cast<std::size_t>(Py_SIZE(key)) : 1) {}

  /// Calls `basic` with the indices if they are few and all basic, and else `advanced`.
  template <class Basic, class Advanced>
  auto use(const Basic& basic, const Advanced& advanced) const {
    // Clearing the room first would take a fifth of an element's read.
    alignas(Index) std::array<std::byte, kFewIndices * sizeof(Index)> room;
    auto* indices = reinterpret_cast<Index*>(room.data());
    bool is_basic = size_ <= kFewIndices;
    for (std::size_t index = 0; is_basic && index < size_; ++index) {
      PyObject* item = item_at(index);
      new (indices + index) Index(read_plain<Index>(item, [&] {
        const auto position = read_integer_like(item);
        is_basic = position.has_value();
        return position.value_or(0);
      }));
    }
    if (is_basic) return basic(std::span<const Index>(indices, size_));
    if (size_ == 1) {
      const Subscript subscript = read_subscript(item_at(0));
      return advanced(std::span(&subscript, 1));
    }
    std::vector<Subscript> subscripts;
    subscripts.reserve(size_);
    while (subscripts.size() < size_) {
      subscripts.push_back(read_subscript(item_at(subscripts.size())));
    }
    return advanced(subscripts);
  }

 private:
  static constexpr std::size_t kFewIndices = 8;

  [[nodiscard]] PyObject* item_at(std::size_t index) const {
    return is_tuple_ ? PyTuple_GetItem(key_, static_cast<Py_ssize_t>(index)) : key_;
  }

  PyObject* key_;
  bool is_tuple_;
  std::size_t size_;
};

/// Adds where `position` lies along `axis` to `offset`, if it is in bounds.
bool advance(const Array& x, std::size_t axis, std::int64_t position, std::int64_t& offset) {
  const std::int64_t length = x.shape()[axis];
  if (position < -length || position >= length) return false;
  offset += (position < 0 ? position + length : position) * detail::Access::strides(x)[axis];
  return true;
}

/// Finds the element that a key of one integer for each axis names, if it is in bounds.
bool find_element(const Array& x, PyObject* key, std::int64_t& offset) {
  const auto add = [&](std::size_t axis, PyObject* item) {
    return PyLong_CheckExact(item) && advance(x, axis, read_position(item), offset);
  };
  offset = detail::Access::offset(x);
  if (!PyTuple_CheckExact(key)) return x.ndim() == 1 && add(0, key);
  if (static_cast<std::size_t>(Py_SIZE(key)) != x.ndim()) return false;
  for (std::size_t axis = 0; axis < x.ndim(); ++axis) {
    if (!add(axis, PyTuple_GetItem(key, static_cast<Py_ssize_t>(axis)))) return false;
  }
  return true;
}

/// Returns `x[position]`.
PyObject* new_entry(const Array& x, std::int64_t position) {
  detail::Element element;
  std::int64_t offset = detail::Access::offset(x);
  const bool is_at_hand = x.ndim() == 1 && advance(x, 0, position, offset) &&
                          detail::try_read_element(x, offset, element);
  return is_at_hand ? new_element_object(element) : new_array_object(x[position]);
}

PyObject* get(PyObject* self, PyObject* key) {
  return guarded([&] {
    const Array& x = array_in(self);
    if (PyLong_CheckExact(key)) return new_entry(x, read_position(key));
    if (x.ndim() == 1 && !PySlice_Check(key)) {
      if (const auto position = read_integer_like(key)) return new_entry(x, *position);
    }
    if (std::int64_t offset = 0; find_element(x, key, offset)) {
      detail::Element element;
      if (detail::try_read_element(x, offset, element)) return new_element_object(element);
    }
    return new_array_object(
        Key(key).use([&](std::span<const Index> indices) { return x.at(indices); },
                     [&](std::span<const Subscript> subscripts) { return at(x, subscripts); }));
  });
}

int assign(PyObject* self, PyObject* key, PyObject* value) {
  return guarded(
      [&] {
        if (value == nullptr) throw TypeError("del: an array's elements cannot be deleted.");
        Array& x = array_in(self);
        std::optional<Array> converted;
        const Operand source = to_assigned("assignment", value, x.dtype(), converted);
        std::int64_t offset = 0;
        if (find_element(x, key, offset) && detail::try_write_element(x, offset, source)) return 0;
        Key(key).use([&](std::span<const Index> indices) { x.set(indices, source); },
                     [&](std::span<const Subscript> subscripts) { set(x, subscripts, source); });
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
  return guarded([&] { return new_entry(array_in(self), position); });
}

PyObject* iterate(PyObject* self) {
  if (array_in(self).ndim() != 0) return PySeqIter_New(self);
  PyErr_SetString(PyExc_TypeError, "iter: an array without axes has nothing to iterate over.");
  return nullptr;
}

}  // namespace

Slots indexing_slots() {
  return {slot(Py_mp_subscript, get), slot(Py_mp_ass_subscript, assign), slot(Py_mp_length, length),
          slot(Py_sq_length, length), slot(Py_sq_item, get_row),         slot(Py_tp_iter, iterate)};
}

}  // namespace breakeven::python
