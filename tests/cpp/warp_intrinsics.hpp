#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <functional>
#include <numeric>

#include "warp_emulator.hpp"

// As much of CUDA C++ as our kernels use. Include it just before them, and never beside CUDA's
// headers. All 32 lanes must take part in a warp's operations: masks are ignored.

#define __host__
#define __device__
#define __global__
#define __grid_constant__
#define __forceinline__ inline
#define __shared__ static
#define __launch_bounds__(...)

namespace breakeven::detail {

using std::max;
using std::min;
using test::emulator::any_in_block;
using test::emulator::exchange_in_warp;

inline const test::emulator::Index& threadIdx = test::emulator::thread_index;
inline const test::emulator::Index& blockIdx = test::emulator::block_index;
inline const test::emulator::Index& blockDim = test::emulator::threads_per_block;
inline const test::emulator::Index& gridDim = test::emulator::blocks_per_grid;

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
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof value);
  std::memcpy(&value, &exchange_in_warp(bits)[lane % 32], sizeof value);
  return value;
}

template <class T>
T __shfl_up_sync(unsigned mask, T value, unsigned step) {
  const unsigned lane = threadIdx.x % 32;
  return __shfl_sync(mask, value, lane >= step ? lane - step : lane);
}

template <class T>
T __shfl_down_sync(unsigned mask, T value, unsigned step) {
  const unsigned lane = threadIdx.x % 32;
  return __shfl_sync(mask, value, lane + step < 32 ? lane + step : lane);
}

template <class T>
T __shfl_xor_sync(unsigned mask, T value, unsigned flipped) {
  return __shfl_sync(mask, value, threadIdx.x ^ flipped);
}

inline unsigned __ballot_sync(unsigned, bool value) {
  const auto& values = exchange_in_warp(value);
  unsigned lanes = 0;
  for (unsigned lane = 0; lane < 32; ++lane) lanes |= unsigned{values[lane] != 0} << lane;
  return lanes;
}

inline bool __any_sync(unsigned mask, bool value) { return __ballot_sync(mask, value) != 0; }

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

}  // namespace breakeven::detail
