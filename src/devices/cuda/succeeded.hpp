#pragma once

#include <cuda_runtime_api.h>

namespace breakeven::detail::cuda {

/// Says whether a call worked, and keeps its error from being reported by a later one.
inline bool succeeded(cudaError_t error) {
  if (error != cudaSuccess) cudaGetLastError();
  return error == cudaSuccess;
}

}  // namespace breakeven::detail::cuda
