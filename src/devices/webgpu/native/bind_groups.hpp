#pragma once

#include <algorithm>
#include <array>
#include <mutex>
#include <span>
#include <vector>

#include "core/hash.hpp"
#include "devices/webgpu/driver.hpp"
#include "devices/webgpu/native/library.hpp"

namespace breakeven::detail::webgpu {

/// The bind groups of recent dispatches. A loop gets the same blocks from the pool in each turn,
/// and making and freeing a group costs several times as much as recording its dispatch.
class BindGroups {
 public:
  /// Calls `make` if there is no such group, which may return null. The group lasts until the next
  /// call, or until one of its buffers is forgotten.
  template <class Make>
  WGPUBindGroup find(PipelineObject* pipeline, std::span<const Slice> bindings, const Make& make) {
    std::uint64_t key = reinterpret_cast<std::uintptr_t>(pipeline);
    for (const Slice& slice : bindings) {
      key = hash_values(key, reinterpret_cast<std::uintptr_t>(slice.buffer), slice.offset_bytes);
    }
    const auto is_same = [](const Slice& a, const Slice& b) {
      return a.buffer == b.buffer && a.offset_bytes == b.offset_bytes &&
             a.size_bytes == b.size_bytes;
    };
    const std::lock_guard lock(mutex_);
    Entry& entry = entries_[key % entries_.size()];
    if (entry.group == nullptr || entry.pipeline != pipeline ||
        !std::ranges::equal(entry.bindings, bindings, is_same)) {
      entry.clear();
      entry.pipeline = pipeline;
      entry.bindings.assign(bindings.begin(), bindings.end());
      entry.group = make();
    }
    return entry.group;
  }

  /// A group would keep the buffer's memory. Any thread may call this.
  void forget(const BufferObject* buffer) {
    const std::lock_guard lock(mutex_);
    for (Entry& entry : entries_) {
      if (std::ranges::count(entry.bindings, buffer, &Slice::buffer) > 0) entry.clear();
    }
  }

 private:
  struct Entry {
    void clear() {
      if (group != nullptr) wgpu().BindGroupRelease(group);
      group = nullptr;
      bindings.clear();
    }

    PipelineObject* pipeline = nullptr;
    std::vector<Slice> bindings;
    WGPUBindGroup group = nullptr;
  };

  std::mutex mutex_;
  std::array<Entry, 256> entries_;
};

}  // namespace breakeven::detail::webgpu
