#include "array/read.hpp"

#include <cstring>

#include "array/compute.hpp"
#include "array/elements.hpp"
#include "array/graph.hpp"
#include "breakeven/creation.hpp"
#include "core/fail.hpp"
#include "devices/cpu/thread_pool.hpp"
#include "devices/registry.hpp"
#include "runtime/engine.hpp"
#include "runtime/locks.hpp"
#include "runtime/residency.hpp"

namespace breakeven {
namespace detail {
namespace {

/// Up to this size a download takes about as long as its latency alone.
constexpr std::int64_t kCheapDownloadBytes = 64 * kKibibyte;
constexpr int kMostPeeks = 4;

void fetch_element(const Array& x, std::int64_t offset, void* target) {
  const std::int64_t item_bytes = item_size(x.dtype());
  const Range bytes{offset * item_bytes, (offset + 1) * item_bytes};
  std::shared_ptr<Value> value;
  {
    const StateLock lock;
    Value& current = *Access::value(x);
    // These may be vast, and are known without memory.
    if (current.node && current.node->is_generator()) {
      const void* known = current.node->slots[0].constant.bytes;
      std::memcpy(target, current.node->kind == NodeKind::position ? &offset : known,
                  static_cast<std::size_t>(item_bytes));
      return;
    }
    value = Access::value(x);
  }
  const EngineLock lock;
  const bool is_cheap = value->buffer.size_bytes() <= kCheapDownloadBytes;
  compute(*value, is_cheap ? Purpose::read_on_host : Purpose::await);
  // A host copy of memory that is shared on a device could not be trusted the next time.
  if (!value->is_shared() && (is_cheap || ++value->peek_count > kMostPeeks)) {
    deliver(value->buffer, cpu_backend());
    const StateLock state_lock;
    value->buffer.note_read();
  }
  peek(value->buffer, bytes, target);
}

Element element_at(const Array& x, std::int64_t offset) {
  Element element{{}, x.dtype(), x.device()};
  if (!try_read_element(x, offset, element)) fetch_element(x, offset, element.bits.bytes);
  return element;
}

}  // namespace

Array read_element(const Array& x, std::int64_t offset) { return to_array(element_at(x, offset)); }

}  // namespace detail

using detail::Access;

Scalar Array::item() const {
  if (size_ != 1) {
    detail::fail<ValueError>(
        "item: an array of shape {} has {} elements, so it is not one number or truth value. Pick "
        "an element, or reduce it with any, all or sum.",
        to_string(shape_), size_);
  }
  return detail::to_scalar(detail::element_at(*this, offset_).bits.bytes, dtype_);
}

void Array::copy_to(void* target, DType dtype) const {
  if (size_ == 0) return;
  // No one else can write this array, so its memory stays put with no lock held.
  const Array elements = astype(*this, dtype);
  detail::Value& value = *Access::value(elements);
  const char* source = nullptr;
  {
    const detail::StateLock lock;
    source = value.on_host();
  }
  std::optional<detail::BlockingScope> blocking;
  if (!detail::is_small(size_)) blocking.emplace();
  if (source == nullptr) {
    const detail::EngineLock lock;
    detail::compute(value, detail::Purpose::read_on_host);
    source = static_cast<const char*>(detail::deliver(value.buffer, detail::cpu_backend()));
  }
  detail::parallel_copy(target, source, size_ * item_size(dtype));
  const detail::StateLock lock;
  value.buffer.note_read();
}

std::vector<Device> Array::resident_on() const {
  const detail::StateLock lock;
  std::vector<Device> devices;
  if (storage_->value->node) return devices;
  for (const detail::Backend* holder : storage_->value->buffer.holders()) {
    devices.push_back(holder->id());
  }
  return devices;
}

}  // namespace breakeven
