#pragma once

#include <cstdint>
#include <limits>
#include <span>

#include "array_type.hpp"

// `breakeven.numpy.ndarray`, a handle to a NumPy array, to an Array, or to an Array and a NumPy
// view of it. Small work goes to NumPy and large work to breakeven, and the handle changes sides
// with no copy. The GIL guards all of this.

namespace breakeven::python::numpy {

/// The start of NumPy's dtype and of its array, which its ABI fixes.
struct HostDType {
  PyObject head;
  PyTypeObject* scalar_type;
  char kind, code, byte_order, unused;
  int number;
};

struct HostArray {
  static constexpr int kRowMajor = 0x1, kContiguous = 0x3, kOwnsData = 0x4, kAligned = 0x100,
                       kWritable = 0x400, kWarnsOnWrite = std::numeric_limits<int>::min();

  PyObject head;
  char* data;
  int axis_count;
  Py_ssize_t* shape;
  Py_ssize_t* strides;
  PyObject* base;
  HostDType* dtype;
  int flags;
};

struct Handle {
  PyObject head;
  PyObject* weak_references;
  PyObject* host;    ///< A NumPy array, or null.
  PyObject* native;  ///< An Array, or null. With both, `host` is on loan from it.
  PyObject* base;    ///< The handle that this is a view of, or null.
  std::size_t loan_position;
  std::uint32_t era;  ///< `touch_count` counts small uses in this era, which large work ends.
  std::uint32_t touch_count;
  bool is_pinned;  ///< Its address has been given out, so the elements stay where they are.
};

extern PyTypeObject* handle_type;
extern PyTypeObject* host_type;
extern PyTypeObject* host_scalar_type;

/// NumPy's objects of these names.
struct HostNames {
  nb::handle asarray, dtype, empty, geterr;
};
extern HostNames host_names;

inline bool is_handle(PyObject* object) { return Py_TYPE(object) == handle_type; }
inline bool is_host(PyObject* object) { return Py_TYPE(object) == host_type; }
inline Handle& handle_in(PyObject* object) { return *reinterpret_cast<Handle*>(object); }
inline HostArray& host_in(PyObject* object) { return *reinterpret_cast<HostArray*>(object); }

/// Says whether a NumPy array holds booleans or numbers. Others never get a handle.
inline bool holds_numbers(PyObject* host) {
  constexpr int kComplex128 = 15;
  constexpr int kFloat16 = 23;
  const int number = host_in(host).dtype->number;
  return number <= kComplex128 || number == kFloat16;
}

using Arguments = std::span<PyObject* const>;
using Lengths = std::span<const std::int64_t>;

/// Returns the shape of a handle, a NumPy array or an Array; no axes for anything else.
inline Lengths lengths_of(PyObject* object) {
  static_assert(sizeof(Py_ssize_t) == sizeof(std::int64_t));
  if (is_handle(object)) {
    const Handle& handle = handle_in(object);
    object = handle.host != nullptr ? handle.host : handle.native;
  }
  if (is_host(object)) {
    return {reinterpret_cast<const std::int64_t*>(host_in(object).shape),
            static_cast<std::size_t>(host_in(object).axis_count)};
  }
  if (is_array(object)) return {array_in(object).shape().begin(), array_in(object).ndim()};
  return {};
}

inline double count_of(Lengths lengths) {
  std::int64_t count = 1;
  for (const std::int64_t length : lengths) count *= length;
  return static_cast<double>(count);
}

/// The number of elements from which breakeven beats NumPy.
extern double least_large_count;

/// The same, or 0 while an accelerator is named: that then gets all the work that it can do.
double large_count();

/// Returns a new handle to a NumPy array or an Array.
nb::object make_handle(nb::object elements);

/// Notes that `view`, a new handle, shows the elements of `source`.
inline void set_base(PyObject* view, PyObject* source) {
  PyObject* base = handle_in(source).base;
  handle_in(view).base = Py_NewRef(base != nullptr ? base : source);
}

/// Returns the NumPy array of a handle, borrowing its Array's memory if need be.
PyObject* borrow_host(Handle& handle);
inline PyObject* host_of(Handle& handle) {
  return handle.host != nullptr ? handle.host : borrow_host(handle);
}

/// Counts a small use of a handle that has only an Array. Returns true for the first few, which
/// are not worth a loan: that would compute the whole array and bring it to the host.
bool is_passing_use(Handle& handle);

/// Ends the loan of a handle's memory after a call, unless such calls have become frequent.
void end_passing_loan(Handle& handle);

/// Ends all loans, before large work. Memory that a NumPy view still shows stays shared.
void begin_large_work();

/// Turns a handle's NumPy array into an Array, if nothing else can see its memory. Returns whether
/// the handle has an Array now.
bool adopt(Handle& handle);

/// Makes `host` all that the handle holds, for good.
void pin(Handle& handle, nb::object host);

void release(Handle& handle);

nb::handle host_dtype(DType dtype);

/// Returns the Array behind `object`, if it is a handle that has one or can have one for free.
const Array* native_behind(PyObject* object);

Slots operator_slots();
Slots indexing_slots();
void bind_functions(nb::module_& module);

}  // namespace breakeven::python::numpy
