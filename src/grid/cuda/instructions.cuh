#pragma once

#include <cstdint>

// The instructions that CUDA C++ has no name for. Tests on the host bring their own.

#ifdef __CUDACC__

namespace breakeven::detail::grid::cuda {

inline __device__ float add_flushed(float left, float right) {
  float result;
  asm("add.rn.ftz.f32 %0, %1, %2;" : "=f"(result) : "f"(left), "f"(right));
  return result;
}

inline __device__ float multiply_flushed(float left, float right) {
  float result;
  asm("mul.rn.ftz.f32 %0, %1, %2;" : "=f"(result) : "f"(left), "f"(right));
  return result;
}

inline __device__ float fma_flushed(float left, float right, float addend) {
  float result;
  asm("fma.rn.ftz.f32 %0, %1, %2, %3;" : "=f"(result) : "f"(left), "f"(right), "f"(addend));
  return result;
}

inline __device__ float fma_flushed_and_clamped(float left, float right, float addend) {
  float result;
  asm("fma.rn.ftz.sat.f32 %0, %1, %2, %3;" : "=f"(result) : "f"(left), "f"(right), "f"(addend));
  return result;
}

inline __device__ float from_float16(std::uint16_t bits) {
  float result;
  asm("cvt.f32.f16 %0, %1;" : "=f"(result) : "h"(bits));
  return result;
}

inline __device__ std::uint16_t to_float16(float value) {
  std::uint16_t bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
}

/// Stores to global memory with one instruction. The compiler splits a conditional assignment.
template <class T>
__device__ void store_if(bool condition, T* target, const T& value) {
  const auto global = __cvta_generic_to_global(target);
  const int flag = condition;
  unsigned words[4] = {};
  memcpy(words, &value, sizeof value);
#define BREAKEVEN_STORE(instruction)                                                      \
  asm volatile("{ .reg .pred p; setp.ne.s32 p, %0, 0; @p " instruction "; }" ::"r"(flag), \
               "l"(global), "r"(words[0]), "r"(words[1]), "r"(words[2]), "r"(words[3]))
  if constexpr (sizeof(T) == 16) BREAKEVEN_STORE("st.global.v4.b32 [%1], {%2, %3, %4, %5}");
  if constexpr (sizeof(T) == 8) BREAKEVEN_STORE("st.global.v2.b32 [%1], {%2, %3}");
  if constexpr (sizeof(T) == 4) BREAKEVEN_STORE("st.global.b32 [%1], %2");
  if constexpr (sizeof(T) == 2) BREAKEVEN_STORE("st.global.b16 [%1], %2");
#undef BREAKEVEN_STORE
}

/// Keeps a value in registers, which the compiler would compute anew at each use.
template <class T>
__device__ T* kept(T* pointer) {
  asm volatile("" : "+l"(pointer));
  __builtin_assume(__isGlobal(pointer));
  return pointer;
}

/// Starts a copy from global to shared memory, which holds no register while it is under way.
template <class T>
__device__ void start_copy(T* target, const T* source) {
#if __CUDA_ARCH__ >= 800
  const auto shared = static_cast<unsigned>(__cvta_generic_to_shared(target));
  const auto global = __cvta_generic_to_global(source);
  if constexpr (sizeof(T) == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared), "l"(global) : "memory");
  } else if constexpr (sizeof(T) >= 4) {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(shared), "l"(global),
                 "n"(sizeof(T))
                 : "memory");
  } else {
    *target = *source;
  }
#else
  *target = *source;
#endif
}

/// Makes one group of the copies that this thread has started since the last call.
inline __device__ void close_copy_group() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

/// Waits for all of this thread's groups but the latest `kPending`.
template <int kPending>
__device__ void wait_for_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_group %0;" ::"n"(kPending) : "memory");
#endif
}

}  // namespace breakeven::detail::grid::cuda

#endif
