#include "runtime/pool.hpp"

#include <bit>
#include <cstdlib>
#include <deque>
#include <map>
#include <mutex>
#include <vector>

#include "core/arithmetic.hpp"
#include "core/fail.hpp"
#include "core/sanitizer.hpp"
#include "core/switches.hpp"
#include "core/system.hpp"
#include "core/text.hpp"
#include "devices/cpu/thread_pool.hpp"
#include "devices/registry.hpp"
#include "runtime/caches.hpp"
#include "runtime/locks.hpp"

namespace breakeven::detail {
namespace {

constexpr std::int64_t kLeastPooledHostBytes = 64 * kKibibyte;
constexpr std::int64_t kLargestBytes = std::int64_t{1} << 60;
constexpr std::int64_t kAlignmentBytes = 64;

constinit std::atomic<int> current_pin_round{0};

constinit std::mutex caches_mutex;

auto& caches() {
  static auto& all = *new std::vector<std::function<void(Backend&)>>;
  return all;
}

/// Rounds up by at most a sixteenth, so that sizes that are near each other share blocks.
std::int64_t capacity_for(std::int64_t size_bytes, std::int64_t granule_bytes) {
  const auto power = std::bit_floor(static_cast<std::uint64_t>(size_bytes));
  return round_up(std::max<std::int64_t>(size_bytes, 1),
                  std::max(static_cast<std::int64_t>(power / 16), granule_bytes));
}

class Pool {
 public:
  explicit Pool(Backend& backend) : backend_(backend), memory_bytes_(backend.memory_bytes()) {}

  Allocation acquire(std::int64_t size_bytes) {
    const std::int64_t capacity_bytes =
        capacity_for(size_bytes, backend_.shares_host_memory() ? kLeastPooledHostBytes : 512);
    Allocation allocation{nullptr, capacity_bytes};
    if (const auto shelf = shelves_.find(capacity_bytes); shelf != shelves_.end()) {
      allocation = shelf->second.back().allocation;
      shelf->second.pop_back();
      if (shelf->second.empty()) shelves_.erase(shelf);
      free_bytes_ -= capacity_bytes;
    } else {
      // The host overcommits and would not refuse, so make room before it has to swap.
      shrink_to(memory_bytes_ - memory_bytes_ / 4 - use_.live_bytes - capacity_bytes);
      allocation.handle = backend_.allocate(capacity_bytes);
      if (allocation.handle == nullptr) {
        trim();
        allocation.handle = backend_.allocate(capacity_bytes);
      }
      if (allocation.handle == nullptr) return {};
    }
    expose(allocation, size_bytes);
    use_.live_bytes += capacity_bytes;
    use_.peak_bytes = std::max(use_.peak_bytes, use_.live_bytes);
    most_live_bytes_ = std::max(most_live_bytes_, use_.live_bytes);
    return allocation;
  }

  void release(const Allocation& allocation) {
    expose(allocation, 0);
    use_.live_bytes -= allocation.capacity_bytes;
    free_bytes_ += allocation.capacity_bytes;
    shelves_[allocation.capacity_bytes].push_back({allocation, ++clock_});
    if (!switches.pooling) shrink_to(0);
    shrink_to(std::min(memory_bytes_ / 4, std::max(64 * kMebibyte, 2 * most_live_bytes_)));
  }

  /// Frees the blocks that have waited longest, until the rest fit in `limit_bytes`.
  void shrink_to(std::int64_t limit_bytes) {
    while (free_bytes_ > std::max<std::int64_t>(limit_bytes, 0)) {
      const auto shelf = std::min_element(shelves_.begin(), shelves_.end(), [](auto& a, auto& b) {
        return a.second.front().freed_at < b.second.front().freed_at;
      });
      const Allocation oldest = shelf->second.front().allocation;
      shelf->second.pop_front();
      if (shelf->second.empty()) shelves_.erase(shelf);
      free_bytes_ -= oldest.capacity_bytes;
      if (oldest.pinned_by != nullptr) oldest.pinned_by->unpin(oldest.handle);
      expose(oldest, oldest.capacity_bytes);
      backend_.free(oldest.handle, oldest.capacity_bytes);
    }
  }

  void trim() {
    shrink_to(0);
    const std::lock_guard lock(caches_mutex);
    for (const auto& free_cache : caches()) free_cache(backend_);
  }

  PoolUse read_use() { return std::exchange(use_, {use_.live_bytes, use_.live_bytes}); }

 private:
  struct Free {
    Allocation allocation;
    std::uint64_t freed_at;
  };

  void expose(const Allocation& allocation, std::int64_t usable_bytes) const {
    if (!backend_.shares_host_memory()) return;
    mark_usable(allocation.handle, usable_bytes, allocation.capacity_bytes);
  }

  Backend& backend_;
  std::int64_t memory_bytes_;
  std::map<std::int64_t, std::deque<Free>> shelves_;  ///< By capacity; none is empty.
  std::uint64_t clock_ = 0;
  std::int64_t free_bytes_ = 0;
  std::int64_t most_live_bytes_ = 0;
  PoolUse use_;
};

std::map<Backend*, Pool>& pools() {
  static auto& all = *new std::map<Backend*, Pool>;
  return all;
}

Pool& pool_of(Backend& backend) { return pools().try_emplace(&backend, backend).first->second; }

}  // namespace

Block Block::try_allocate(Backend& backend, std::int64_t size_bytes) {
  Block block;
  if (size_bytes > kLargestBytes) return block;
  const StateLock lock;
  block.allocation_ = pool_of(backend).acquire(size_bytes);
  if (block.handle() != nullptr) block.backend_ = &backend;
  return block;
}

Block Block::on_host(std::int64_t size_bytes) {
  Block block;
  if (size_bytes >= kLeastPooledHostBytes) {
    block = try_allocate(cpu_backend(), size_bytes);
  } else if ((block.small_ = std::malloc(static_cast<std::size_t>(size_bytes + kAlignmentBytes)))) {
    const auto address = reinterpret_cast<std::intptr_t>(block.small_);
    const std::int64_t skipped_bytes = -address & (kAlignmentBytes - 1);
    block.allocation_.handle = static_cast<char*>(block.small_) + skipped_bytes;
    mark_usable(block.handle(), size_bytes, size_bytes + kAlignmentBytes - skipped_bytes);
  }
  if (block.handle() == nullptr) {
    fail<MemoryError>("cpu: cannot allocate {}; the machine has {}.",
                      format_bytes(static_cast<double>(size_bytes)),
                      format_bytes(static_cast<double>(cpu_backend().memory_bytes())));
  }
  return block;
}

bool Block::pin_for(Backend& backend) {
  if (!is_pooled()) return false;
  Backend*& pinned_by = allocation_.pinned_by;
  // A pin holds for every device of one kind.
  if (pinned_by != nullptr && (allocation_.pin_round != current_pin_round ||
                               pinned_by->id().kind() != backend.id().kind())) {
    std::exchange(pinned_by, nullptr)->unpin(handle());
  }
  if (pinned_by != nullptr) return true;
  // Pinning would fault fresh pages in on one thread.
  constexpr std::int64_t kPieceBytes = 8 * kMebibyte;
  parallel_for(allocation_.capacity_bytes / kPieceBytes, thread_count(), [&](Range pieces) {
    populate_pages(static_cast<char*>(handle()) + pieces.first * kPieceBytes,
                   pieces.size() * kPieceBytes);
  });
  if (backend.pin(handle(), allocation_.capacity_bytes)) {
    pinned_by = &backend;
    allocation_.pin_round = current_pin_round;
  }
  return pinned_by != nullptr;
}

void Block::release() noexcept {
  if (small_ != nullptr) {
    std::free(small_);
  } else {
    const StateLock lock;
    pool_of(*backend_).release(allocation_);
  }
}

void trim_pools() {
  const StateLock lock;
  for (auto& [backend, pool] : pools()) pool.trim();
}

void on_trim(std::function<void(Backend&)> free_cache) {
  const std::lock_guard lock(caches_mutex);
  caches().push_back(std::move(free_cache));
}

void distrust_pins() { ++current_pin_round; }

PoolUse read_pool_use(Backend& backend) {
  const StateLock lock;
  const auto found = pools().find(&backend);
  return found == pools().end() ? PoolUse{} : found->second.read_use();
}

}  // namespace breakeven::detail
