#pragma once

#include <atomic>
#include <functional>

#include "devices/cuda/resident/mailbox.hpp"
#include "warp_intrinsics.hpp"

// What `mapped.cuh` gives a kernel, for the emulator.

#define __noinline__

namespace breakeven::detail::cuda {

/// Called before each read or write of the mailbox, so that a test can act just then.
inline std::function<void()> before_mapped_access;
/// Each reading of the clock moves it on by this much.
inline unsigned long long clock_step_nanoseconds = 0;

template <class T>
T load_mapped(const T* address) {
  if (before_mapped_access) before_mapped_access();
  return std::atomic_ref(*const_cast<T*>(address)).load(std::memory_order_acquire);
}

inline void store_mapped(unsigned* address, unsigned value) {
  if (before_mapped_access) before_mapped_access();
  std::atomic_ref(*address).store(value, std::memory_order_release);
}

inline void fence_for_host() { std::atomic_thread_fence(std::memory_order_seq_cst); }

inline unsigned long long clock_nanoseconds() {
  static unsigned long long now = 0;
  return now += threadIdx.x == 0 ? clock_step_nanoseconds : 0;
}

inline unsigned* command_words() {
  alignas(16) static unsigned words[kMostCommandWords + 2 * kMostRegisters * kResidentThreads];
  return words;
}

}  // namespace breakeven::detail::cuda
