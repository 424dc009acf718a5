// DLPack, both ways.

#include "dlpack.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <limits>

#include "arguments.hpp"
#include "breakeven/creation.hpp"
#include "breakeven/errors.hpp"
#include "conversion.hpp"
#include "devices.hpp"
#include "dtypes.hpp"
#include "interpreter.hpp"
#include "module.hpp"

namespace breakeven::python {
namespace {

using namespace nb::literals;
using Code = nb::dlpack::dtype_code;

/// DLPack's pair of device type and index.
using Location = std::pair<int, int>;

constexpr Location kHost{nb::device::cpu::value, 0};
constexpr std::int64_t kNoSynchronization = -1;
constexpr std::uintptr_t kLegacyDefaultStream = 1;

nb::dlpack::dtype encode(DType dtype) {
  constexpr std::array kCodes{Code::Bool, Code::UInt, Code::Int, Code::Float, Code::Complex};
  const Code code =
      dtype == DType::bfloat16 ? Code::Bfloat : kCodes[static_cast<std::size_t>(kind_of(dtype))];
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(item_size(dtype) * 8), 1};
}

DType decode(std::string_view operation, nb::dlpack::dtype encoded) {
  for (std::size_t index = 0; index < detail::kDTypeCount; ++index) {
    if (encode(static_cast<DType>(index)) == encoded) return static_cast<DType>(index);
  }
  raise(PyExc_BufferError,
        message(operation, "DLPack type code " + std::to_string(encoded.code) + " with " +
                               std::to_string(encoded.bits) + " bits and " +
                               std::to_string(encoded.lanes) + " lanes is not a supported dtype."));
}

Location location_of(Device device) {
  return device.kind() == DeviceKind::cuda ? Location{nb::device::cuda::value, device.index()}
                                           : kHost;
}

std::optional<Device> find_device(Location location) {
  const auto [type, index] = location;
  if (type == nb::device::cpu::value || type == nb::device::cuda_host::value) return Device::cpu();
  const bool is_cuda = type == nb::device::cuda::value || type == nb::device::cuda_managed::value;
  if (!is_cuda || index < 0 || index > std::numeric_limits<std::uint8_t>::max()) return {};
  return Device(DeviceKind::cuda, static_cast<std::uint8_t>(index));
}

Device device_at(std::string_view operation, Location location) {
  if (const auto device = find_device(location)) return *device;
  raise(PyExc_BufferError, message(operation, "DLPack device (" + std::to_string(location.first) +
                                                  ", " + std::to_string(location.second) +
                                                  ") is neither the CPU nor a CUDA device."));
}

// Export

template <class Managed>
struct Export {
  Managed managed;
  MemoryView view;
};

template <class Managed>
nb::object to_capsule(MemoryView memory, [[maybe_unused]] bool copied) {
  auto exported = std::make_unique<Export<Managed>>();
  MemoryView& view = exported->view = std::move(memory);
  Managed& managed = exported->managed;
  const auto [type, index] = location_of(view.device);
  managed.tensor = {view.data,
                    {type, index},
                    static_cast<std::int32_t>(view.shape.size()),
                    encode(view.dtype),
                    view.shape.begin(),
                    view.strides.begin(),
                    0};
  if constexpr (std::same_as<Managed, VersionedTensor>) {
    managed.flags = (view.writable ? 0 : kReadOnlyFlag) | (copied ? kCopiedFlag : 0);
  }
  managed.deleter = [](Managed* self) { delete static_cast<Export<Managed>*>(self->context); };
  nb::object capsule = checked(PyCapsule_New(&managed, Managed::kName, [](PyObject* self) {
    if (PyCapsule_IsValid(self, Managed::kName) == 0) return;  // A consumer has taken it over.
    auto* unused = static_cast<Managed*>(PyCapsule_GetPointer(self, Managed::kName));
    unused->deleter(unused);
  }));
  managed.context = exported.release();
  return capsule;
}

/// Shares `x`'s own memory on `target`, or says in `obstacle` why a consumer could not use it.
std::optional<MemoryView> try_to_share(const Array& x, Device target, bool versioned,
                                       std::string& obstacle) {
  if (location_of(target) != location_of(x.device())) {
    obstacle = "moving from " + to_string(x.device()) + " to " + to_string(target);
    return {};
  }
  MemoryView view;
  try {
    view = share(x, target);
  } catch (const ValueError&) {
    obstacle = "memory that is already shared on another device";
    return {};
  }
  // PyTorch cannot take negative strides, and the protocol gives no way to ask.
  if (std::any_of(view.strides.begin(), view.strides.end(),
                  [](auto stride) { return stride < 0; })) {
    obstacle = "a negative stride";
    return {};
  }
  if (!view.writable && !versioned) {
    obstacle = "a read-only array in a capsule from before DLPack 1.0";
    return {};
  }
  return view;
}

MemoryView share_copy(const Array& x, Device target) {
  const UseDevice scope(target);
  Array packed = empty(x.shape(), x.dtype(), target);
  packed.set({Ellipsis()}, x);
  return share(packed, target);
}

nb::object export_array(Self self, std::optional<std::int64_t> stream,
                        std::optional<std::pair<int, int>> max_version,
                        std::optional<Location> location, nb::handle copy_argument) {
  const Array& x = self.array();
  const std::optional<bool> copy = to_copy_flag("__dlpack__", copy_argument);
  const Device target = device_at("__dlpack__", location.value_or(location_of(x.device())));
  if (stream && stream != kNoSynchronization && (target.is_cpu() || *stream < 0)) {
    throw ValueError("__dlpack__: " + std::to_string(*stream) + " is not a stream of " +
                     to_string(target) + ".");
  }
  const bool versioned = max_version && max_version->first >= 1;

  std::string obstacle;
  std::optional<MemoryView> view;
  if (copy != true) view = try_to_share(x, target, versioned, obstacle);
  const bool copied = !view;
  if (copied && copy == false) {
    raise(PyExc_BufferError, "__dlpack__: copy=False, but " + obstacle + " needs a copy.");
  }
  if (copied) view = share_copy(x, target);

  if (!target.is_cpu() && stream != kNoSynchronization) {
    const auto handle = static_cast<std::uintptr_t>(stream.value_or(0));
    order_stream_after(target, handle == 0 ? kLegacyDefaultStream : handle);
  }
  return versioned ? to_capsule<VersionedTensor>(std::move(*view), copied)
                   : to_capsule<LegacyTensor>(std::move(*view), copied);
}

// Import

nb::object request_capsule(nb::handle producer, const Request& request) {
  Location location;
  if (!nb::try_cast(producer.attr("__dlpack_device__")(), location)) {
    throw TypeError(message(request.operation, "__dlpack_device__ must return two integers."));
  }
  nb::dict legacy_keywords;
  nb::dict keywords;
  keywords["max_version"] = nb::make_tuple(1, 0);
  if (request.copy == false) keywords["copy"] = false;
  if (!find_device(location) && request.device == Device::cpu()) {
    keywords["dl_device"] = kHost;
  } else if (const Device source = device_at(request.operation, location); !source.is_cpu()) {
    legacy_keywords["stream"] = native_stream(source);
    keywords.update(legacy_keywords);
  }
  try {
    return producer.attr("__dlpack__")(**keywords);
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_TypeError)) throw;
  }
  return producer.attr("__dlpack__")(**legacy_keywords);
}

template <class Managed>
ForeignMemory consume(std::string_view operation, nb::handle capsule) {
  auto* managed = static_cast<Managed*>(PyCapsule_GetPointer(capsule.ptr(), Managed::kName));
  ForeignMemory memory;
  MemoryView& view = memory.view;
  PyCapsule_SetName(capsule.ptr(), Managed::kUsedName);
  view.owner = python_owner(managed, [](void* resource) {
    auto* returned = static_cast<Managed*>(resource);
    if (returned->deleter != nullptr) returned->deleter(returned);
  });
  if constexpr (std::same_as<Managed, VersionedTensor>) {
    if (managed->major_version != 1) {
      raise(PyExc_BufferError,
            message(operation, "DLPack " + std::to_string(managed->major_version) +
                                   " is not supported; we asked for version 1."));
    }
    view.writable = (managed->flags & kReadOnlyFlag) == 0;
  }
  const Tensor& tensor = managed->tensor;
  const auto axis_count = static_cast<std::size_t>(tensor.ndim);
  if (axis_count > kMaxAxes) {
    throw ShapeError(message(operation, "the tensor has " + std::to_string(tensor.ndim) +
                                            " axes; the most is " + std::to_string(kMaxAxes) +
                                            "."));
  }
  view.data = static_cast<std::byte*>(tensor.data) + tensor.byte_offset;
  view.dtype = decode(operation, tensor.dtype);
  view.device = device_at(operation, {tensor.device.device_type, tensor.device.device_id});
  view.shape = Shape({tensor.shape, axis_count});
  view.strides = row_major_strides(view.shape, item_size(view.dtype));
  for (std::size_t axis = 0; tensor.strides != nullptr && axis < axis_count; ++axis) {
    if (view.shape[axis] > 1) view.strides[axis] = tensor.strides[axis] * item_size(view.dtype);
  }
  return memory;
}

nb::object from_dlpack(nb::handle producer, nb::handle device, nb::handle copy) {
  Request request{.operation = "from_dlpack",
                  .device = to_optional_device("from_dlpack", device),
                  .copy = to_copy_flag("from_dlpack", copy)};
  if (is_array(producer)) return nb::cast(adjust(array_in(producer), request));
  ForeignMemory memory = borrow_dlpack(producer, request);
  const Device target = request.device.value_or(Device());
  if (!request.copy && is_usable_in_place(memory) &&
      (target.is_auto() || target == memory.view.device)) {
    request.copy = false;
  }
  return nb::cast(adopt(std::move(memory), request));
}

}  // namespace

ForeignMemory borrow_dlpack(nb::handle object, const Request& request) {
  const nb::object capsule = request_capsule(object, request);
  if (PyCapsule_IsValid(capsule.ptr(), VersionedTensor::kName) != 0) {
    return consume<VersionedTensor>(request.operation, capsule);
  }
  if (PyCapsule_IsValid(capsule.ptr(), LegacyTensor::kName) != 0) {
    return consume<LegacyTensor>(request.operation, capsule);
  }
  raise(PyExc_BufferError, message(request.operation, "__dlpack__ returned " + short_repr(capsule) +
                                                          ", not an unused DLPack capsule."));
}

void bind_dlpack(nb::module_& module) {
  add_method("__dlpack__", export_array, nb::kw_only(), "stream"_a = nb::none(),
             "max_version"_a = nb::none(), "dl_device"_a = nb::none(), "copy"_a = nb::none());
  add_method("__dlpack_device__", [](Self self) { return location_of(self.array().device()); });
  module.def("from_dlpack", from_dlpack, nb::arg(), nb::kw_only(), "device"_a = nb::none(),
             "copy"_a = nb::none(),
             "An array that shares another library's host or CUDA memory, where it can.");
}

}  // namespace breakeven::python
