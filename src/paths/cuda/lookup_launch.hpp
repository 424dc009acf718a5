#pragma once

#include <cuda_runtime_api.h>

#include "paths/cuda/lookup_kernel.hpp"

namespace breakeven::detail::paths::cuda {

/// Loads the kernel on the current device. It fails on a GPU that cannot run it.
cudaError_t prepare_lookup();

/// Queues the lookup of one path or more on `stream`, on the current device.
cudaError_t launch_lookup(const LookupArguments& arguments, cudaStream_t stream);

}  // namespace breakeven::detail::paths::cuda
