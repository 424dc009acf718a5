#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <functional>
#include <numeric>

#include "inflate_kernel_emulator.hpp"

// As much of CUDA C++ as the BGZF kernels use. Include it last, and never beside CUDA's headers.

#define __host__
#define __device__
#define __global__
#define __shared__ static
#define __launch_bounds__(...)

namespace breakeven::detail::bgzf::cuda {

using std::max;
using std::min;
using test::emulator::any_in_block;
using test::emulator::exchange_in_warp;

inline const test::emulator::Index& threadIdx = test::emulator::thread_index;
inline const test::emulator::Index& blockIdx = test::emulator::block_index;

struct [[gnu::may_alias]] alignas(8) uint2 {
  std::uint32_t x, y;
};

struct [[gnu::may_alias]] alignas(16) uint4 {
  std::uint32_t x, y, z, w;
};

template <class T>
T __ldg(const T* address) {
  return *address;
}

template <class T>
T atomicAdd(T* address, T value) {
  return (*address += value) - value;
}

inline void atomicOr(std::uint32_t* address, std::uint32_t value) { *address |= value; }

inline int __popc(std::uint32_t value) { return std::popcount(value); }
inline int __ffs(int value) { return __builtin_ffs(value); }

inline std::uint32_t __brev(std::uint32_t value) {
  value = (value & 0x55555555) << 1 | (value >> 1 & 0x55555555);
  value = (value & 0x33333333) << 2 | (value >> 2 & 0x33333333);
  return __builtin_bswap32((value & 0x0f0f0f0f) << 4 | (value >> 4 & 0x0f0f0f0f));
}

inline std::uint32_t __funnelshift_r(std::uint32_t low, std::uint32_t high, std::uint32_t shift) {
  return (std::uint64_t{high} << 32 | low) >> shift % 32;
}

inline std::uint32_t __funnelshift_l(std::uint32_t low, std::uint32_t high, std::uint32_t shift) {
  return (std::uint64_t{high} << 32 | low) << shift % 32 >> 32;
}

inline void __syncthreads() { any_in_block(false); }
inline bool __syncthreads_or(bool value) { return any_in_block(value); }
inline void __syncwarp() { exchange_in_warp(0); }

template <class T>
T __shfl_sync(unsigned, T value, unsigned lane) {
  return exchange_in_warp(value)[lane % 32];
}

inline int __shfl_up_sync(unsigned, int value, unsigned step) {
  const unsigned lane = threadIdx.x % 32;
  return static_cast<int>(exchange_in_warp(value)[lane >= step ? lane - step : lane]);
}

inline bool __all_sync(unsigned, bool value) {
  return std::ranges::count(exchange_in_warp(value), 0u) == 0;
}

inline unsigned __match_any_sync(unsigned, std::uint32_t value) {
  const auto& values = exchange_in_warp(value);
  unsigned lanes = 0;
  for (unsigned lane = 0; lane < 32; ++lane) lanes |= unsigned{values[lane] == value} << lane;
  return lanes;
}

inline int __reduce_min_sync(unsigned, int value) {
  const auto& values = exchange_in_warp(value);
  return std::accumulate(values.begin(), values.end(), value,
                         [](int left, int right) { return min(left, right); });
}

inline std::uint32_t __reduce_xor_sync(unsigned, std::uint32_t value) {
  const auto& values = exchange_in_warp(value);
  return std::accumulate(values.begin(), values.end(), 0u, std::bit_xor<>());
}

}  // namespace breakeven::detail::bgzf::cuda
