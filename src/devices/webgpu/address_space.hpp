#pragma once

#include <cstdint>
#include <map>
#include <mutex>

#include "devices/webgpu/driver.hpp"

namespace breakeven::detail::webgpu {

/// Gives buffers addresses that no memory backs. Any thread may use it.
class AddressSpace {
 public:
  /// Returns null if there is no room, which can happen only with 32-bit pointers.
  void* add(BufferObject* buffer, std::int64_t size_bytes);
  BufferObject* remove(const void* block);

  /// @throws DeviceError if the bytes are not within one block.
  [[nodiscard]] Slice find(const void* address, std::int64_t size_bytes) const;

 private:
  struct Entry {
    BufferObject* buffer;
    std::uint64_t size_bytes;
  };

  static constexpr std::uint64_t kFirst = 1 << 16;

  mutable std::mutex mutex_;
  std::map<std::uint64_t, Entry> entries_;
  std::uint64_t next_ = kFirst;
};

}  // namespace breakeven::detail::webgpu
