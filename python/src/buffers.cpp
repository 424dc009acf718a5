// Python's buffer protocol, both ways.

#include <algorithm>
#include <array>
#include <bit>
#include <memory>

#include "array_type.hpp"
#include "breakeven/errors.hpp"
#include "conversion.hpp"
#include "ctrl_c.hpp"
#include "dtypes.hpp"
#include "interpreter.hpp"
#include "module.hpp"

namespace breakeven::python {
namespace {

// NumPy's int64 is a `long` where that has 64 bits. The protocol has no code for bfloat16.
constexpr bool kLongIs64Bits = sizeof(long) == 8;  // NOLINT(google-runtime-int)
constexpr std::array<const char*, detail::kDTypeCount> kFormats{"?",
                                                                "b",
                                                                "h",
                                                                "i",
                                                                kLongIs64Bits ? "l" : "q",
                                                                "B",
                                                                "H",
                                                                "I",
                                                                kLongIs64Bits ? "L" : "Q",
                                                                "e",
                                                                nullptr,
                                                                "f",
                                                                "d",
                                                                "Zf",
                                                                "Zd"};

bool has_flags(int flags, int wanted) { return (flags & wanted) == wanted; }

/// Returns the order that the consumer insists on, in `PyBuffer_IsContiguous`'s letters.
std::optional<char> required_order(int flags) {
  if (!has_flags(flags, PyBUF_STRIDES) || has_flags(flags, PyBUF_C_CONTIGUOUS)) return 'C';
  if (has_flags(flags, PyBUF_F_CONTIGUOUS)) return 'F';
  if (has_flags(flags, PyBUF_ANY_CONTIGUOUS)) return 'A';
  return {};
}

void fill_buffer(PyObject* self, Py_buffer& buffer, int flags) {
  const Array& x = array_in(self);
  const char* format = kFormats[static_cast<std::size_t>(x.dtype())];
  if (format == nullptr) raise(PyExc_BufferError, "buffer: the protocol has no bfloat16.");
  // NOLINTNEXTLINE(modernize-make-unique): that would move it, at a cost that shows.
  std::unique_ptr<MemoryView> exported(new MemoryView(share(x)));
  MemoryView& view = *exported;
  if (has_flags(flags, PyBUF_WRITABLE) && !view.writable) {
    raise(PyExc_BufferError, "buffer: the array is read-only.");
  }
  for (std::int64_t& stride : view.strides) stride *= item_size(x.dtype());
  static std::max_align_t no_elements;  // Consumers take a null pointer for a missing buffer.
  buffer.buf = view.data != nullptr ? view.data : &no_elements;
  buffer.itemsize = item_size(x.dtype());
  buffer.len = x.size() * buffer.itemsize;
  buffer.readonly = view.writable ? 0 : 1;
  buffer.ndim = static_cast<int>(x.ndim());
  buffer.format = has_flags(flags, PyBUF_FORMAT) ? const_cast<char*>(format) : nullptr;
  static_assert(sizeof(Py_ssize_t) == sizeof(std::int64_t));
  buffer.shape = reinterpret_cast<Py_ssize_t*>(view.shape.begin());
  buffer.strides = reinterpret_cast<Py_ssize_t*>(view.strides.begin());
  buffer.suboffsets = nullptr;
  if (const auto order = required_order(flags);
      order && PyBuffer_IsContiguous(&buffer, *order) == 0) {
    raise(PyExc_BufferError, "buffer: the array is not contiguous. Use tobytes().");
  }
  if (x.ndim() == 0) buffer.shape = buffer.strides = nullptr;
  if (!has_flags(flags, PyBUF_STRIDES)) buffer.strides = nullptr;
  if (!has_flags(flags, PyBUF_ND)) {
    buffer.ndim = 1;
    buffer.shape = nullptr;
  }
  buffer.internal = exported.release();
  buffer.obj = Py_NewRef(self);
}

int get_buffer(PyObject* self, Py_buffer* buffer, int flags) {
  buffer->obj = nullptr;
  const int status = guarded(
      [&] {
        fill_buffer(self, *buffer, flags);
        return 0;
      },
      -1);
  note_export(self, status != 0);
  return status;
}

void release_buffer(PyObject* /*self*/, Py_buffer* buffer) {
  delete static_cast<MemoryView*>(buffer->internal);
}

std::optional<DTypeKind> kind_of_code(std::string_view code) {
  if (code == "Zf" || code == "Zd" || code == "F" || code == "D") return DTypeKind::complex;
  const auto among = [code](std::string_view letters) {
    return code.size() == 1 && letters.find(code) != std::string_view::npos;
  };
  if (among("?")) return DTypeKind::boolean;
  if (among("bhilqn")) return DTypeKind::signed_integer;
  if (among("BHILQN")) return DTypeKind::unsigned_integer;
  if (among("efd")) return DTypeKind::real;
  return {};
}

/// Returns nothing if the format is not one of our dtypes.
std::optional<ForeignMemory> describe(const Py_buffer& buffer) {
  ForeignMemory memory;
  std::string_view code = buffer.format != nullptr ? buffer.format : "B";
  if (code.find_first_of("@=<>!^") == 0) {
    const bool little = std::endian::native == std::endian::little;
    memory.swapped = little ? code[0] == '>' || code[0] == '!' : code[0] == '<';
    code.remove_prefix(1);
  }
  const auto kind = kind_of_code(code);
  const auto dtype = kind ? find_dtype(*kind, buffer.itemsize) : std::nullopt;
  if (!dtype) return {};
  MemoryView& view = memory.view;
  view.data = buffer.buf;
  view.dtype = *dtype;
  view.writable = buffer.readonly == 0;
  for (int axis = 0; axis < buffer.ndim; ++axis) view.shape.push_back(buffer.shape[axis]);
  view.strides = row_major_strides(view.shape, buffer.itemsize);
  if (buffer.strides != nullptr) std::copy_n(buffer.strides, buffer.ndim, view.strides.begin());
  return memory;
}

bool is_numpy_scalar(nb::handle object) {
  const nb::object numpy = loaded_numpy();
  return numpy.is_valid() && nb::isinstance(object, numpy.attr("generic"));
}

/// Returns a buffer over `self`'s memory in which bfloat16 shows as uint16.
nb::object host_bits(Self self) {
  if (self.array().dtype() != DType::bfloat16)
    return checked(memory_view_of(self.object.ptr()).release().ptr());
  MemoryView view = share(self.array());
  view.dtype = DType::uint16;
  return checked(PyMemoryView_FromObject(nb::cast(wrap(std::move(view), Device::cpu())).ptr()));
}

}  // namespace

ForeignMemory borrow_buffer(std::string_view operation, nb::handle object) {
  auto buffer = std::make_unique<Py_buffer>();
  if (PyObject_GetBuffer(object.ptr(), buffer.get(), PyBUF_RECORDS_RO) != 0) {
    nb::python_error refusal;
    const nb::object dtype = nb::getattr(object, "dtype", nb::none());
    if (dtype.is_none() || to_dtype(operation, dtype) != DType::bfloat16) throw std::move(refusal);
    ForeignMemory memory = borrow_buffer(operation, object.attr("view")("uint16"));
    memory.view.dtype = DType::bfloat16;
    return memory;
  }
  const Py_buffer& lent = *buffer;
  auto owner = python_owner(buffer.release(), [](void* resource) {
    const std::unique_ptr<Py_buffer> returned(static_cast<Py_buffer*>(resource));
    PyBuffer_Release(returned.get());
  });
  // A NumPy scalar whose dtype has no format, such as bfloat16 or a date, shows as raw bytes.
  if (lent.ndim == 1 && lent.itemsize == 1 && is_numpy_scalar(object)) {
    return borrow_buffer(operation, object.attr("__array__")());
  }
  std::optional<ForeignMemory> memory = describe(lent);
  if (!memory) {
    const nb::object format = nb::str(lent.format != nullptr ? lent.format : "B");
    throw TypeError(
        message(operation, "elements of type " +
                               std::string(nb::str(nb::getattr(object, "dtype", format)).c_str()) +
                               " are not supported."));
  }
  memory->view.owner = std::move(owner);
  return std::move(*memory);
}

Slots buffer_slots() {
  return {slot(Py_bf_getbuffer, get_buffer), slot(Py_bf_releasebuffer, release_buffer)};
}

void bind_buffers(nb::module_& module) { module.def("_host_bits", host_bits); }

}  // namespace breakeven::python
