#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <vector>

#include "runtime/pool.hpp"

namespace breakeven::detail {

/// How often results of one kind were read on the host, from 0 to 1.
using ReadRate = std::atomic<float>;

/// Bytes that may have valid copies on the host and on several devices.
///
/// Once other threads can see a buffer, every call needs the state lock. A backend that shares
/// the host's memory stands for the host.
class Buffer {
 public:
  /// Starts with no memory anywhere.
  explicit Buffer(std::int64_t size_bytes) : size_bytes_(size_bytes) {}
  ~Buffer();
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  [[nodiscard]] std::int64_t size_bytes() const { return size_bytes_; }

  /// The host's copy, or null if it has no valid one.
  [[nodiscard]] char* on_host() const {
    return is_host_valid_ ? static_cast<char*>(host_.handle()) : nullptr;
  }

  /// Gives a new buffer a valid host copy, which the caller fills. @throws MemoryError
  char* create_on_host() {
    reserve_on_host();
    is_host_valid_ = true;
    return on_host();
  }

  /// Says whether only the host has memory, so that it can be written with no more ado.
  [[nodiscard]] bool is_host_only() const { return is_host_valid_ && copies_.empty(); }

  [[nodiscard]] bool is_valid_on(const Backend& backend) const;

  /// Returns the devices with a valid copy, the host first. None if the only copy was lost.
  [[nodiscard]] std::vector<Backend*> holders() const;

  /// Explains why a buffer has no valid copy.
  [[nodiscard]] std::string loss() const;

  /// Returns the memory on `backend`, valid or not, allocating it if need be. Returns null if a
  /// device is full. @throws MemoryError if the host is.
  void* reserve(Backend& backend);

  [[nodiscard]] Block& host_block() { return host_; }

  /// Notes that the reserved memory on `backend` was filled from another copy.
  void mark_valid(Backend& backend);

  /// Notes that the reserved memory on `backend` was written, which outdates the other copies.
  void mark_written(Backend& backend);

  /// Gives up the copy on `backend`. Shared memory is kept, though no longer valid.
  void drop(const Backend& backend);

  /// Gives up every copy but that on `backend`.
  void keep_only(const Backend& backend);

  /// Makes a new buffer stand for another library's memory, shared for good.
  void adopt(Backend& backend, void* memory, std::shared_ptr<void> owner);

  /// The device whose copy someone outside can read and write, or null.
  [[nodiscard]] Backend* home() const { return home_; }
  void begin_sharing(Backend& backend);
  void end_sharing();

  /// Takes over the copies of `other`, which has the same size and is left with none.
  void take_over(Buffer& other);

  /// Returns the buffers with memory on `backend`, the least recently used first.
  static std::vector<Buffer*> all_on(const Backend& backend);

  /// The time lost so far because these bytes, or those they came from, were not on `backend`.
  /// It belongs to the planner, under the engine lock.
  float& regret_seconds(const Backend& backend) {
    return regrets_[static_cast<std::size_t>(backend.id().kind()) - 1];
  }

  /// Has the first read on the host counted in `rate`.
  void count_read_in(ReadRate& rate);

  /// Notes that the user read these bytes on the host.
  void note_read();

 private:
  struct Copy {
    Backend* backend;
    Block block;
    int valid_epoch = -1;  ///< The copy is valid while this is the device's epoch.
    std::uint64_t used_at = 0;
  };

  static constexpr std::int64_t kInlineBytes = 128;

  void reserve_on_host() {
    if (host_.handle() != nullptr) return;
    if (size_bytes_ <= kInlineBytes) {
      host_.borrow(inline_);
    } else {
      host_ = Block::on_host(size_bytes_);
    }
  }
  Copy* find(const Backend& backend);

  std::int64_t size_bytes_;
  Block host_;
  bool is_host_valid_ = false;
  int share_count_ = 0;
  std::vector<Copy> copies_;
  Backend* home_ = nullptr;
  std::shared_ptr<void> foreign_owner_;
  ReadRate* read_rate_ = nullptr;
  std::array<float, 4> regrets_{};
  bool is_listed_ = false;
  alignas(16) std::byte inline_[kInlineBytes];  ///< Saves tiny arrays an allocation.
};

}  // namespace breakeven::detail
