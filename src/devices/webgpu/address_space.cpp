#include "devices/webgpu/address_space.hpp"

#include "core/arithmetic.hpp"
#include "core/fail.hpp"

namespace breakeven::detail::webgpu {

void* AddressSpace::add(BufferObject* buffer, std::int64_t size_bytes) {
  constexpr std::uint64_t kEnd = std::min<std::uint64_t>(UINTPTR_MAX, std::uint64_t{1} << 62U);
  const auto size = static_cast<std::uint64_t>(round_up(size_bytes, kBindingAlignment));
  const std::lock_guard lock(mutex_);
  // The search starts where the last one ended, and so is short.
  for (std::uint64_t first : {next_, kFirst}) {
    for (auto after = entries_.lower_bound(first);
         after != entries_.end() && after->first < first + size; ++after) {
      first = after->first + after->second.size_bytes;
    }
    if (first + size > kEnd) continue;
    entries_.emplace(first, Entry{buffer, size});
    next_ = first + size;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return reinterpret_cast<void*>(static_cast<std::uintptr_t>(first));
  }
  return nullptr;
}

BufferObject* AddressSpace::remove(const void* block) {
  const std::lock_guard lock(mutex_);
  return entries_.extract(reinterpret_cast<std::uintptr_t>(block)).mapped().buffer;
}

Slice AddressSpace::find(const void* address, std::int64_t size_bytes) const {
  const std::uint64_t first = reinterpret_cast<std::uintptr_t>(address);
  const std::lock_guard lock(mutex_);
  if (auto found = entries_.upper_bound(first); found != entries_.begin()) {
    const auto& [start, entry] = *--found;
    if (size_bytes >= 0 &&
        first - start + static_cast<std::uint64_t>(size_bytes) <= entry.size_bytes) {
      return {entry.buffer, static_cast<std::int64_t>(first - start), size_bytes};
    }
  }
  fail<DeviceError>("{} bytes at {} are not within one of its blocks.", size_bytes, address);
}

}  // namespace breakeven::detail::webgpu
