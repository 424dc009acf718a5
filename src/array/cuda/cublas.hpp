#pragma once

#include <string>

#include "array/matmul_task.hpp"
#include "devices/cuda/cuda_device.hpp"

// cuBLAS, loaded on first use.

namespace breakeven::detail::cuda {

/// Loads the library, and says why it cannot be used; empty if it can.
std::string cublas_problem();

/// Null until cuBLAS has started.
void* cublas_handle(const CudaDevice& device);
inline bool is_cublas_started(const CudaDevice& device) { return cublas_handle(device) != nullptr; }

/// Makes cuBLAS ready on a started device. Any thread may call it. @throws DeviceError
void start_cublas(CudaDevice& device);

/// Queues the products, without their epilogue.
void multiply(CudaDevice& device, const Product& product, Memory memory);

}  // namespace breakeven::detail::cuda
