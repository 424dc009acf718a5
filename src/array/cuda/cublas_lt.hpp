#pragma once

#include "array/matmul_task.hpp"
#include "devices/cuda/cuda_device.hpp"

// A bias and ReLU inside the kernel of a product, through cuBLASLt.

namespace breakeven::detail::cuda {

/// Queues a product together with its epilogue, if cuBLASLt has a kernel for that, and returns
/// whether it did. 16-bit floats are left out, since it would not round their product first.
bool try_multiply_with_epilogue(CudaDevice& device, const Product& product, Memory memory);

}  // namespace breakeven::detail::cuda
