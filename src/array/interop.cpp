#include "breakeven/interop.hpp"

#include "array/compute.hpp"
#include "array/graph.hpp"
#include "array/write.hpp"
#include "breakeven/creation.hpp"
#include "core/fail.hpp"
#include "devices/cpu/thread_pool.hpp"
#include "devices/registry.hpp"
#include "runtime/device_choice.hpp"
#include "runtime/engine.hpp"
#include "runtime/locks.hpp"

namespace breakeven {
namespace detail {
namespace {

Backend& backend_of_memory(std::string_view op, Device device) {
  if (device.is_auto()) fail<ValueError>("{}: memory is on a named device, never on \"auto\".", op);
  if (device.kind() == DeviceKind::webgpu) {
    fail<ValueError>("{}: WebGPU's memory cannot be shared. Share the array on the cpu.", op);
  }
  return started_backend(device);
}

/// Returns the number of elements. @throws ValueError if `memory` cannot be addressed.
std::int64_t check_memory(std::string_view op, const MemoryView& memory) {
  const std::int64_t size = checked_size(op, memory.shape, item_size(memory.dtype));
  if (memory.strides.size() != memory.shape.size()) {
    fail<ValueError>("{}: strides {} do not fit shape {}.", op, to_string(memory.strides),
                     to_string(memory.shape));
  }
  double reach = 0;
  for (std::size_t axis = 0; axis < memory.shape.size(); ++axis) {
    reach += static_cast<double>(memory.shape[axis] - 1) *
             std::abs(static_cast<double>(memory.strides[axis]));
  }
  if (size > 0 && (memory.data == nullptr || reach > 0x1p58)) {
    fail<ValueError>("{}: the memory is null, or its strides {} reach beyond any address.", op,
                     to_string(memory.strides));
  }
  return size;
}

/// Gives a new array to `device`, and moves it there if that is an accelerator.
Array hand_to(Array array, Device device, bool keeps_other_copies) {
  Access::set_device(array, device);
  if (device.is_auto() || array.size() == 0) return array;
  Value& value = *Access::value(array);
  Backend& backend = started_backend(device);
  {
    const StateLock lock;
    if (!value.node && value.buffer.is_valid_on(backend)) return array;
  }
  const EngineLock lock;
  compute(value);
  deliver(value.buffer, backend);
  const StateLock state_lock;
  if (!keeps_other_copies) value.buffer.keep_only(backend);
  return array;
}

/// Keeps a value shared while it lives. Making one needs the state lock.
class Sharing {
 public:
  Sharing(std::shared_ptr<Value> value, Backend& backend) : value_(std::move(value)) {
    value_->buffer.begin_sharing(backend);
  }
  ~Sharing() {
    const StateLock lock;
    value_->buffer.end_sharing();
  }
  Sharing(const Sharing&) = delete;
  Sharing& operator=(const Sharing&) = delete;

 private:
  std::shared_ptr<Value> value_;
};

/// Shares the storage of `x`, if it is ready for that, and fills in the address and the owner.
bool try_share(const Array& x, Backend& backend, MemoryView& memory) {
  const StateLock lock;
  const std::shared_ptr<Value>& value = Access::value(x);
  Buffer& buffer = value->buffer;
  if (value->is_shared() && buffer.home() != &backend) {
    fail<ValueError>("cannot share an array on {}: its memory is already shared on {}. Use a copy.",
                     to_string(backend.id()), to_string(buffer.home()->id()));
  }
  if (value->node || !buffer.is_valid_on(backend) ||
      (value.use_count() > 1 && !value->is_shared())) {
    return false;
  }
  memory.data =
      static_cast<char*>(buffer.reserve(backend)) + Access::offset(x) * item_size(x.dtype());
  if (backend.shares_host_memory()) buffer.note_read();
  memory.owner = {std::make_shared<Sharing>(value, backend), memory.data};
  return true;
}

}  // namespace
}  // namespace detail

using detail::Access;

Array asarray(const void* data, DType dtype, const Shape& shape, std::optional<Device> device) {
  detail::checked_size("asarray", shape, item_size(dtype));
  return asarray({const_cast<void*>(data), dtype, shape, detail::row_major_strides(shape),
                  Device::cpu(), false, nullptr},
                 device);
}

Array asarray(const MemoryView& memory, std::optional<Device> device) {
  const std::int64_t size = detail::check_memory("asarray", memory);
  const Device owner = detail::device_for_new_array(device);
  std::shared_ptr<detail::Value> value;
  if (size == 0 || (memory.device.is_cpu() && detail::is_row_major(memory.shape, memory.strides))) {
    std::optional<detail::BlockingScope> blocking;
    if (!detail::is_small(size)) blocking.emplace();
    value = std::make_shared<detail::Value>(memory.dtype, size);
    detail::parallel_copy(value->buffer.create_on_host(), memory.data, value->buffer.size_bytes());
  } else {
    const Array view = wrap(memory, memory.device);
    value = detail::materialize(detail::cast_node(view, memory.dtype, memory.shape, memory.device));
  }
  Array array =
      Access::with_scalar_flag(Access::make(std::move(value), memory.shape, owner), false);
  return detail::hand_to(std::move(array), owner, false);
}

Array wrap(MemoryView memory, std::optional<Device> device) {
  const std::int64_t size = detail::check_memory("wrap", memory);
  detail::Backend& backend = detail::backend_of_memory("wrap", memory.device);
  const std::int64_t alignment_bytes = item_size(detail::real_dtype(memory.dtype));
  if (size > 0 && reinterpret_cast<std::intptr_t>(memory.data) % alignment_bytes != 0) {
    detail::fail<ValueError>("wrap: memory of {} must be aligned to {} bytes. Copy it instead.",
                             name_of(memory.dtype), alignment_bytes);
  }
  const Device owner =
      detail::device_for_new_array(device || memory.device.is_cpu() ? device : memory.device);
  const detail::Range extent = detail::extent_of(memory.shape, memory.strides, 0);
  auto value = std::make_shared<detail::Value>(memory.dtype, size == 0 ? 0 : extent.size());
  if (size == 0) {
    value->buffer.create_on_host();
  } else {
    value->buffer.adopt(backend,
                        static_cast<char*>(memory.data) + extent.first * item_size(memory.dtype),
                        std::move(memory.owner));
  }
  Array array = Access::view(Access::make(std::move(value), {}, owner), memory.shape,
                             memory.strides, -extent.first);
  if (!memory.writable) Access::make_read_only(array);
  return array;
}

MemoryView share(const Array& x, Device device) {
  detail::Backend& backend = detail::backend_of_memory("share", device);
  // The borrower has to see what was awaited, even if it never asks for our stream.
  static_cast<void>(backend.native_queue());
  MemoryView memory{
      nullptr, x.dtype(), x.shape(), Access::strides(x), backend.id(), Access::is_writable(x),
      nullptr};
  if (detail::try_share(x, backend, memory)) return memory;
  const detail::EngineLock lock;
  detail::Storage& storage = *Access::storage(x);
  const auto purpose = device.is_cpu() ? detail::Purpose::read_on_host : detail::Purpose::none;
  do {
    detail::make_exclusive(storage, x.device(), purpose);
    const std::shared_ptr<detail::Value> value = detail::current_value(storage);
    if (!value->node) detail::deliver(value->buffer, backend);
  } while (!detail::try_share(x, backend, memory));
  return memory;
}

Array Array::to_device(Device device) const {
  if (device == device_) return *this;
  detail::device_for_new_array(device);
  // The copy is made where the elements are, whatever device is in scope.
  const UseDevice scope{Device()};
  return detail::hand_to(copy(*this), device, true);
}

std::uintptr_t native_stream(Device device) {
  return detail::backend_of_memory("native_stream", device).native_queue();
}

void order_stream_after(Device device, std::uintptr_t stream) {
  detail::Backend& backend = detail::backend_of_memory("order_stream_after", device);
  const detail::EngineLock lock;
  backend.hold_native_queue(stream, backend.mark(detail::Lane::compute));
}

}  // namespace breakeven
