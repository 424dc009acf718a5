#pragma once

#include "devices/cuda/compiler.hpp"
#include "grid/gpu/kernel.hpp"

namespace breakeven::detail::grid::cuda {

/// There are thousands of kernels and a run needs one or two, so they are compiled when it comes.
detail::cuda::KernelSource source_of(const gpu::Kernel& kernel);

}  // namespace breakeven::detail::grid::cuda
