#pragma once

#include <cstdint>

// What the threads of a warp or a thread block compute together. All of them must make the call.

namespace breakeven::detail::bgzf::cuda {

inline constexpr int kWarpLanes = 32;
inline constexpr unsigned kAllLanes = 0xffffffff;

__device__ inline int thread_index() { return static_cast<int>(threadIdx.x); }
__device__ inline int lane_index() { return static_cast<int>(threadIdx.x % kWarpLanes); }
__device__ inline int warp_index() { return static_cast<int>(threadIdx.x / kWarpLanes); }

/// The shared memory whose size the launch gave.
template <class Space>
__device__ Space& dynamic_shared_memory() {
#ifdef __CUDACC__
  extern __shared__ uint4 memory[];
  return *reinterpret_cast<Space*>(memory);
#else  // The tests run the kernels on the host.
  __shared__ Space space;
  return space;
#endif
}

/// Returns `value`, whose origin the compiler no longer knows. Masking an index and then scaling it
/// takes two instructions; the compiler's own rearrangement of them takes three.
__device__ inline std::uint32_t opaque(std::uint32_t value) {
  asm("" : "+r"(value));
  return value;
}

/// Returns `pointer`, to shared or device memory, which now has to stay in a register. The
/// assembler would otherwise work it out anew in every turn of a loop. All lanes must call.
template <class T>
__device__ T* in_register(T* pointer) {
#ifdef __CUDA_ARCH__
  if (__isShared(pointer)) {
    const auto address = static_cast<std::uint32_t>(__cvta_generic_to_shared(pointer));
    return static_cast<T*>(__cvta_shared_to_generic(__shfl_xor_sync(kAllLanes, address, 0)));
  }
  const std::size_t address = __cvta_generic_to_global(pointer);
  return static_cast<T*>(__cvta_global_to_generic(__shfl_xor_sync(kAllLanes, address, 0)));
#else
  return pointer;
#endif
}

/// The sum of `value` over this lane and those below it.
__device__ inline int sum_through_lane(int value) {
  for (int step = 1; step < kWarpLanes; step *= 2) {
    const int below = __shfl_up_sync(kAllLanes, value, step);
    if (lane_index() >= step) value += below;
  }
  return value;
}

__device__ inline int from_last_lane(int value) {
  return __shfl_sync(kAllLanes, value, kWarpLanes - 1);
}

struct PrefixSum {
  int before;  ///< Over the threads below this one.
  int total;
};

/// `warp_sums` is shared memory, which may be used again after the next barrier.
template <int kWarps>
__device__ PrefixSum sum_over_threads(int value, int (&warp_sums)[kWarps]) {
  const int through = sum_through_lane(value);
  if (lane_index() == kWarpLanes - 1) warp_sums[warp_index()] = through;
  __syncthreads();
  PrefixSum sum{through - value, 0};
  for (int warp = 0; warp < kWarps; ++warp) {
    if (warp < warp_index()) sum.before += warp_sums[warp];
    sum.total += warp_sums[warp];
  }
  return sum;
}

}  // namespace breakeven::detail::bgzf::cuda
