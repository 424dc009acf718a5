// How a handle of breakeven.numpy moves between NumPy and breakeven.

#include <algorithm>
#include <vector>

#include "array/value.hpp"
#include "conversion.hpp"
#include "ctrl_c.hpp"
#include "numpy_array.hpp"
#include "runtime/locks.hpp"

namespace breakeven::python::numpy {
namespace {

using detail::Access;

/// Enough for the four edges of a grid, read and written.
constexpr std::int64_t kPassingUses = 8;
/// About as many elements as come from a GPU in the time of one small step there.
constexpr std::int64_t kElementsPerPassingUse = 16384;

std::uint32_t current_era = 0;

std::vector<Handle*>& lenders() {
  static auto& handles = *new std::vector<Handle*>;
  return handles;
}

void strike_off(Handle& handle) {
  Handle* last = lenders().back();
  last->loan_position = handle.loan_position;
  lenders()[handle.loan_position] = last;
  lenders().pop_back();
}

/// Says whether the program has set the shape, dtype or flags of the view that is on loan.
bool has_changed_view(const Handle& handle) {
  const HostArray& host = host_in(handle.host);
  const Array& array = array_in(handle.native);
  return !std::ranges::equal(lengths_of(handle.host), array.shape()) ||
         &host.dtype->head != host_dtype(array.dtype()).ptr() ||
         ((host.flags & HostArray::kWritable) != 0) != Access::is_writable(array);
}

void end_loan(Handle& handle) {
  strike_off(handle);
  Py_DECREF(std::exchange(has_changed_view(handle) ? handle.native : handle.host, nullptr));
}

bool is_sole_way_to_memory(PyObject* object) {
  for (; object != nullptr && is_host(object) && Py_REFCNT(object) == 1;
       object = host_in(object).base) {
    if ((host_in(object).flags & HostArray::kOwnsData) != 0) return host_in(object).base == nullptr;
  }
  return false;
}

std::int64_t passing_use_count(const Array& array) {
  const detail::StateLock lock;
  const auto& value = Access::value(array);
  if (!value->node && value->buffer.is_host_only() && value.use_count() == 1) return kPassingUses;
  return 2 * kPassingUses +
         value->buffer.size_bytes() / item_size(array.dtype()) / kElementsPerPassingUse;
}

}  // namespace

PyObject* borrow_host(Handle& handle) {
  // NumPy would swallow an error of the buffer protocol, such as a MemoryError.
  const nb::object native = nb::borrow(handle.native);
  const nb::object buffer = memory_view_of(native.ptr());
  if (!buffer.is_valid()) {
    if (PyErr_ExceptionMatches(PyExc_ValueError) == 0) throw nb::python_error();
    PyErr_Clear();  // It is shared on a GPU, and `__array__` has an answer to that.
  }
  nb::object host = buffer.is_valid() ? host_names.asarray(buffer) : native.attr("__array__")();
  if (handle.host == nullptr) {  // Another thread may have come first.
    lenders().push_back(&handle);
    handle.loan_position = lenders().size() - 1;
    handle.host = host.release().ptr();
  }
  return handle.host;
}

bool is_passing_use(Handle& handle) {
  if (std::exchange(handle.era, current_era) != current_era) handle.touch_count = 0;
  return ++handle.touch_count <= passing_use_count(array_in(handle.native));
}

void end_passing_loan(Handle& handle) {
  if (handle.host == nullptr || handle.native == nullptr || Py_REFCNT(handle.host) != 1) return;
  if (is_passing_use(handle)) end_loan(handle);
}

void begin_large_work() {
  ++current_era;
  while (!lenders().empty()) end_loan(*lenders().back());
}

bool adopt(Handle& handle) {
  if (handle.native != nullptr) return true;
  const HostArray& host = host_in(handle.host);
  constexpr int kLongDouble = 13;
  if (handle.is_pinned || host.dtype->number == kLongDouble || !holds_numbers(handle.host) ||
      (host.flags & HostArray::kContiguous) == 0 || (host.flags & HostArray::kWritable) == 0 ||
      !is_sole_way_to_memory(handle.host)) {
    return false;
  }
  ForeignMemory memory = borrow_buffer("asarray", handle.host);
  if (!is_usable_in_place(memory) || count_of(lengths_of(handle.host)) == 0) return false;
  for (std::int64_t& stride : memory.view.strides) stride /= item_size(memory.view.dtype);
  Array array = wrap(std::move(memory.view), Device());
  nb::object native = nb::cast(array);
  {
    const detail::StateLock lock;
    Access::value(array)->buffer.end_sharing();
  }
  handle.native = native.release().ptr();
  Py_CLEAR(handle.host);
  return true;
}

void pin(Handle& handle, nb::object host) {
  // Freeing these can run any code, which must find the handle whole.
  const nb::object old_host = nb::borrow(handle.host);
  const nb::object old_native = nb::borrow(handle.native);
  release(handle);
  handle.host = host.release().ptr();
  handle.is_pinned = true;
}

void release(Handle& handle) {
  if (handle.host != nullptr && handle.native != nullptr) strike_off(handle);
  Py_CLEAR(handle.host);
  Py_CLEAR(handle.native);
}

const Array* native_behind(PyObject* object) {
  if (!is_handle(object) || count_of(lengths_of(object)) < least_large_count) return nullptr;
  begin_large_work();
  return adopt(handle_in(object)) ? &array_in(handle_in(object).native) : nullptr;
}

}  // namespace breakeven::python::numpy
