#pragma once

#include "devices/cuda/resident/mailbox.hpp"

// The GPU's side of the mailbox. Include `mapped.cuh` first.
//
// Ownership: one block. Its first warp polls, while the others wait at a barrier.
//
// Speed: bound by the latency of the link. A short command costs one read across it, and one write.
//
// Invariants:
// - Nothing here waits for the host: every poll checks the clock.
// - Only this block writes the device memory that commands use, so its own cache is never stale.
// - Results are not fenced. Only this block reads them before the kernel ends; see `publish`.

namespace breakeven::detail::cuda {

inline constexpr unsigned kWarpThreads = 32;
inline constexpr unsigned kWholeWarp = 0xffffffff;

class Shift {
 public:
  __device__ Shift(Mailbox& mailbox, unsigned number)
      : mailbox_(mailbox), number_(number), started_at_(clock_nanoseconds()) {}

  /// Runs commands until the shift ends. The whole block calls `work` for those of that kind.
  template <class Work>
  __device__ __forceinline__ void serve(const Work& work) {
    unsigned* const words = command_words();
    if (threadIdx.x == 0) words[0] = load_mapped(&mailbox_.done_ticket);
    __syncthreads();
    unsigned ticket = words[0];
    __syncthreads();
    for (bool has_ended = false; !has_ended;) {
      const Slot& slot = mailbox_.slots[++ticket % kSlotCount];
      if (threadIdx.x < kWarpThreads) await_head(slot, ticket);
      __syncthreads();
      const CommandKind kind = kind_in(words[0]);
      if (kind == CommandKind::none) return;
      fetch_rest(slot);
      if (kind == CommandKind::work) {
        work();
      } else if (kind == CommandKind::stop) {
        has_ended = words[1] == number_;
      } else {
        copy(kind == CommandKind::upload);
      }
      __syncthreads();
      // Another warp answers, while the first one polls again.
      if (threadIdx.x == kWarpThreads) {
        if (kind == CommandKind::download) fence_for_host();
        store_mapped(&mailbox_.done_ticket, ticket);
      }
    }
  }

 private:
  /// Puts the command's first words in shared memory, or `none` if the shift is over.
  __device__ __forceinline__ void await_head(const Slot& slot, unsigned ticket) {
    static_assert(kHeadWordCount == kWarpThreads);
    unsigned* const words = command_words();
    const unsigned long long idle_since = clock_nanoseconds();
    for (unsigned long long now = idle_since;; now = clock_nanoseconds()) {
      const bool is_due =
          now - started_at_ > kShiftNanoseconds || now - idle_since > kIdleNanoseconds;
      if (!is_leaving_ && __any_sync(kWholeWarp, is_due)) announce_leaving();
      const unsigned long long tagged = load_mapped(&slot.head[threadIdx.x]);
      if (__all_sync(kWholeWarp, tagged >> 32 == ticket)) {
        words[threadIdx.x] = static_cast<unsigned>(tagged);
        return;
      }
      if (is_leaving_) break;
    }
    words[threadIdx.x] = command_header(CommandKind::none, 0);
  }

  __device__ __forceinline__ void announce_leaving() {
    is_leaving_ = true;
    if (threadIdx.x == 0) {
      store_mapped(&mailbox_.leaving_shift, number_);
      fence_for_host();
    }
    __syncwarp();
  }

  static __device__ __forceinline__ void fetch_rest(const Slot& slot) {
    unsigned* const words = command_words();
    const unsigned count = word_count_in(words[0]);
    if (count <= kHeadWordCount) return;
    for (unsigned word = kHeadWordCount + threadIdx.x; word < count; word += blockDim.x) {
      words[word] = load_mapped(&slot.rest[word - kHeadWordCount]);
    }
    __syncthreads();
  }

  __device__ __forceinline__ void copy(bool is_upload) {
    const unsigned* const words = command_words();
    const unsigned size_bytes = words[1];
    const unsigned long long address = words[2] | static_cast<unsigned long long>(words[3]) << 32;
    const unsigned whole_count = address % 8 == 0 ? size_bytes / 8 : 0;
    copy_items<unsigned long long>(is_upload, address, 0, whole_count);
    copy_items<unsigned char>(is_upload, address, 8 * whole_count, size_bytes);
  }

  template <class T>
  __device__ __forceinline__ void copy_items(bool is_upload, unsigned long long address,
                                             unsigned first, unsigned last) {
    T* const on_device = reinterpret_cast<T*>(address);
    T* const on_host = reinterpret_cast<T*>(mailbox_.staging);
    for (unsigned item = first + threadIdx.x; item < last; item += blockDim.x) {
      if (is_upload) {
        on_device[item] = load_mapped(&on_host[item]);
      } else {
        on_host[item] = on_device[item];
      }
    }
  }

  Mailbox& mailbox_;
  unsigned number_;
  unsigned long long started_at_;
  bool is_leaving_ = false;
};

}  // namespace breakeven::detail::cuda
