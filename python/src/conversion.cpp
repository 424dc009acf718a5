#include "conversion.hpp"

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstring>

#include "arguments.hpp"
#include "array/op_table.hpp"
#include "breakeven/creation.hpp"
#include "breakeven/errors.hpp"
#include "breakeven/eval.hpp"
#include "core/blocking.hpp"
#include "numpy_array.hpp"
#include "small_inputs.hpp"

namespace breakeven::python {
namespace {

bool has_elements_of_its_own(nb::handle object) {
  return PyObject_CheckBuffer(object.ptr()) != 0 || nb::hasattr(object.type(), "__dlpack__") ||
         nb::hasattr(object.type(), "__array__");
}

/// Returns the plain number behind an instance of a subclass, such as an `IntEnum`, or null.
nb::object plain_number(nb::handle object) {
  PyObject* number = object.ptr();
  if (PyLong_Check(number)) return checked(PyNumber_Index(number));
  if (PyFloat_Check(number)) return nb::float_(PyFloat_AsDouble(number));
  if (!PyComplex_Check(number)) return {};
  return checked(
      PyComplex_FromDoubles(PyComplex_RealAsDouble(number), PyComplex_ImagAsDouble(number)));
}

[[noreturn]] void refuse_copy(const Request& request, const std::string& reason) {
  throw ValueError(message(request.operation, "copy=False, but " + reason + " needs a copy."));
}

std::int64_t part_size(DType dtype) { return item_size(detail::real_dtype(dtype)); }

/// Copies the elements from `axis` on to `target` and advances it, putting bytes in our order.
void gather(const ForeignMemory& memory, std::size_t axis, const std::byte* source,
            std::byte*& target) {
  const MemoryView& view = memory.view;
  if (axis < view.shape.size()) {
    for (std::int64_t index = 0; index < view.shape[axis]; ++index) {
      gather(memory, axis + 1, source + index * view.strides[axis], target);
    }
    return;
  }
  const std::int64_t size_bytes = part_size(view.dtype);
  for (std::int64_t offset = 0; offset < item_size(view.dtype); offset += size_bytes) {
    const std::byte* part = source + offset;
    target = memory.swapped ? std::reverse_copy(part, part + size_bytes, target)
                            : std::copy(part, part + size_bytes, target);
  }
}

Array repack(const ForeignMemory& memory, std::optional<Device> device) {
  const Array staging = empty(memory.view.shape, memory.view.dtype, Device::cpu());
  const MemoryView packed = share(staging);
  if (staging.size() != 0) {
    const detail::BlockingScope blocking;
    auto* target = static_cast<std::byte*>(packed.data);
    gather(memory, 0, static_cast<const std::byte*>(memory.view.data), target);
  }
  return asarray(packed, device);
}

}  // namespace

bool has_host_buffer(nb::handle object) {
  // A missing attribute takes as long to find as a small op, so the last static type that lacked it
  // is remembered. Such a type, as NumPy's is, neither changes nor goes away.
  static constinit std::atomic<PyTypeObject*> known_type{nullptr};
  PyTypeObject* type = Py_TYPE(object.ptr());
  if (type == known_type.load(std::memory_order_relaxed)) return true;
  // CuPy's and JAX's arrays claim the buffer protocol, and then refuse it if they are on a GPU.
  const bool has_buffer =
      PyObject_CheckBuffer(object.ptr()) != 0 &&
      PyObject_HasAttrString(object.type().ptr(), "__cuda_array_interface__") == 0;
  if (has_buffer && (PyType_GetFlags(type) & Py_TPFLAGS_HEAPTYPE) == 0) known_type = type;
  return has_buffer;
}

bool is_nested(nb::handle object) {
  if (PyList_CheckExact(object.ptr()) || PyTuple_CheckExact(object.ptr())) return true;
  return PySequence_Check(object.ptr()) != 0 && !nb::isinstance<nb::str>(object) &&
         !has_elements_of_its_own(object);
}

bool is_array_like(nb::handle object) {
  return has_elements_of_its_own(object) || is_nested(object) || plain_number(object).is_valid();
}

bool satisfies(const Array& x, const Request& request) {
  return request.copy != true && request.dtype.value_or(x.dtype()) == x.dtype() &&
         request.device.value_or(x.device()) == x.device();
}

Array adjust(const Array& x, const Request& request) {
  if (satisfies(x, request)) return x;
  const DType dtype = request.dtype.value_or(x.dtype());
  const Device device = request.device.value_or(x.device());
  if (request.copy == false) {
    refuse_copy(request, dtype == x.dtype()
                             ? "moving from " + to_string(x.device()) + " to " + to_string(device)
                             : "casting " + std::string(name_of(x.dtype())) + " to " +
                                   std::string(name_of(dtype)));
  }
  if (!request.device) return dtype == x.dtype() ? copy(x) : astype(x, dtype);
  const UseDevice explicit_choice(device);
  if (dtype != x.dtype()) return astype(x, dtype).to_device(device);
  return (device == x.device() ? copy(x) : x).to_device(device);
}

Shape row_major_strides(const Shape& shape, std::int64_t step) {
  Shape strides = shape;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = step;
    // A shape that overflows is refused when the array is made.
    if (__builtin_mul_overflow(step, shape[axis], &step)) step = 0;
  }
  return strides;
}

bool is_usable_in_place(const ForeignMemory& memory) {
  const MemoryView& view = memory.view;
  if (memory.swapped) return false;
  for (std::size_t axis = 0; axis < view.shape.size(); ++axis) {
    if (view.shape[axis] > 1 && view.strides[axis] % item_size(view.dtype) != 0) return false;
  }
  return reinterpret_cast<std::intptr_t>(view.data) % part_size(view.dtype) == 0;
}

Array adopt(ForeignMemory memory, const Request& request) {
  MemoryView& view = memory.view;
  const Request cast{request.operation, request.dtype, request.device};
  if (!is_usable_in_place(memory)) {
    if (request.copy == false) refuse_copy(request, "misaligned or byte-swapped memory");
    if (!view.device.is_cpu()) {
      throw ValueError(message(request.operation, "the GPU memory is misaligned for its dtype."));
    }
    return adjust(repack(memory, request.device), cast);
  }
  for (std::int64_t& stride : view.strides) stride /= item_size(view.dtype);
  if (request.copy == false) {
    const bool stays = view.device.is_cpu() || request.device == Device();
    return adjust(wrap(std::move(view), stays ? request.device : std::nullopt), request);
  }
  if (view.device.is_cpu()) return adjust(asarray(view, request.device), cast);

  Array result =
      adjust(wrap(std::move(view)), {request.operation, request.dtype, request.device, true});
  eval(result);  // The lender may overwrite its memory as soon as we return.
  return result;
}

Array convert(nb::handle object, const Request& request) {
  if (is_array(object)) return adjust(array_in(object), request);
  if (request.copy != false) {
    if (std::optional<Array> copied = copy_small_input(object.ptr(), request.device)) {
      if (request.dtype.value_or(copied->dtype()) == copied->dtype()) return std::move(*copied);
      return adjust(*copied, {request.operation, request.dtype, request.device});
    }
  }
  if (const Array* behind = numpy::native_behind(object.ptr())) {
    const Array array = *behind;  // The handle may let go of it while we wait.
    return adjust(array, {request.operation, request.dtype, request.device, request.copy != false});
  }
  if (exact_number(object) || is_nested(object)) {
    if (request.copy == false) refuse_copy(request, "a Python " + class_name(object));
    return read_nested(object, request);
  }
  if (has_host_buffer(object)) {
    return adopt(borrow_buffer(request.operation, object), request);
  }
  if (nb::hasattr(object.type(), "__dlpack__"))
    return adopt(borrow_dlpack(object, request), request);
  if (nb::hasattr(object.type(), "__array__")) {
    const nb::object array = request.copy == false
                                 ? object.attr("__array__")(nb::arg("copy") = false)
                                 : object.attr("__array__")();
    return adopt(borrow_buffer(request.operation, array), request);
  }
  if (const nb::object number = plain_number(object); number.is_valid()) {
    return convert(number, request);
  }
  throw TypeError(
      message(request.operation, "cannot make an array from " + class_name(object) + " " +
                                     short_repr(object) +
                                     ". Pass numbers, nested sequences of them, or an array."));
}

}  // namespace breakeven::python
