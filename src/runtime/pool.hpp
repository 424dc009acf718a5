#pragma once

#include <cstdint>
#include <utility>

#include "devices/backend.hpp"

// Memory is costly to get (page faults, pinning, a GPU's allocator), so each device keeps the
// blocks that were freed last, up to a limit. A device's blocks are ordered on its compute lane.

namespace breakeven::detail {

/// What a pool keeps of a block.
struct Allocation {
  void* handle = nullptr;
  std::int64_t capacity_bytes = 0;
  Backend* pinned_by = nullptr;
  int pin_round = 0;
};

/// Memory of one device, which goes back to its pool when the block is destroyed.
class Block {
 public:
  Block() = default;
  Block(Block&& other) noexcept { swap(other); }
  Block& operator=(Block&& other) noexcept {
    Block(std::move(other)).swap(*this);
    return *this;
  }
  ~Block() {
    if (small_ != nullptr || backend_ != nullptr) release();
  }

  /// Returns an empty block if the memory is full, even after the pool was trimmed.
  static Block try_allocate(Backend& backend, std::int64_t size_bytes);

  /// Allocates on the host, aligned to 64 bytes. @throws MemoryError
  static Block on_host(std::int64_t size_bytes);

  /// Makes an empty block refer to memory that someone else owns.
  void borrow(void* handle) { allocation_.handle = handle; }

  /// A pointer on the host, and else whatever the device's kernels take; null if there is none.
  [[nodiscard]] void* handle() const { return allocation_.handle; }

  /// Says whether the memory came from a pool, and so, on the host, can be pinned.
  [[nodiscard]] bool is_pooled() const { return backend_ != nullptr; }

  /// Pins a pooled host block, which stays so in the pool. Returns whether it is pinned.
  bool pin_for(Backend& backend);

 private:
  void swap(Block& other) noexcept {
    std::swap(allocation_, other.allocation_);
    std::swap(backend_, other.backend_);
    std::swap(small_, other.small_);
  }
  void release() noexcept;

  Allocation allocation_;
  Backend* backend_ = nullptr;
  void* small_ = nullptr;  ///< From `malloc`, for host blocks that are not worth pooling.
};

/// Gives the free blocks of every pool back to the system.
void trim_pools();

/// Has every block pinned anew before it next travels. A fork may move pages under the device.
void distrust_pins();

struct PoolUse {
  std::int64_t live_bytes = 0;
  std::int64_t peak_bytes = 0;  ///< Since the last call.
};

PoolUse read_pool_use(Backend& backend);

}  // namespace breakeven::detail
