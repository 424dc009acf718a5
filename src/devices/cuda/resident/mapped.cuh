#pragma once

// What a shift needs of the hardware. Tests on the host define the same names.

namespace breakeven::detail::cuda {

/// Reads past every cache.
template <class T>
__device__ __forceinline__ T load_mapped(const T* address) {
  return *static_cast<const volatile T*>(address);
}

__device__ __forceinline__ void store_mapped(unsigned* address, unsigned value) {
  *static_cast<volatile unsigned*>(address) = value;
}

__device__ __forceinline__ void fence_for_host() { __threadfence_system(); }

__device__ __forceinline__ unsigned long long clock_nanoseconds() {
  unsigned long long now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

/// The block's dynamic shared memory, which starts with the command.
__device__ __forceinline__ unsigned* command_words() {
  extern __shared__ __align__(16) unsigned shared_words[];
  return shared_words;
}

}  // namespace breakeven::detail::cuda
