#pragma once

#include <cstdint>

#include "core/host_device.hpp"

// A body is a struct of pointers and numbers with a `BREAKEVEN_HOST_DEVICE void
// operator()(std::int64_t index) const`. g++ and nvcc both compile it, the latter as C++17.

namespace breakeven::detail::cuda {

/// Returns the `cudaError_t`.
template <class Body>
int launch_for_each(std::int64_t count, const Body& body, void* stream);

#ifdef __CUDACC__
template <class Body>
__global__ void for_each_index(std::int64_t count, Body body) {
  const auto stride = static_cast<std::int64_t>(gridDim.x) * blockDim.x;
  for (auto index = static_cast<std::int64_t>(blockIdx.x) * blockDim.x + threadIdx.x; index < count;
       index += stride) {
    body(index);
  }
}

template <class Body>
int launch_for_each(std::int64_t count, const Body& body, void* stream) {
  constexpr int kThreadCount = 256;
  constexpr std::int64_t kMostBlocks = 1 << 20;
  const std::int64_t block_count = (count + kThreadCount - 1) / kThreadCount;
  for_each_index<<<static_cast<unsigned>(block_count < kMostBlocks ? block_count : kMostBlocks),
                   kThreadCount, 0, static_cast<cudaStream_t>(stream)>>>(count, body);
  return cudaGetLastError();
}

/// Compiles a body's kernel. Use it in namespace `breakeven::detail`.
#define BREAKEVEN_CUDA_BODY(...) \
  template int cuda::launch_for_each(std::int64_t, const __VA_ARGS__&, void*)
#endif

}  // namespace breakeven::detail::cuda
