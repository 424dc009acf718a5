#pragma once

#include "array/elementwise_task.hpp"
#include "array/reduce_task.hpp"
#include "devices/cuda/compiler.hpp"

// Prints loops as CUDA. The text depends only on what the loop's signature does.

namespace breakeven::detail::cuda {

/// Returns how many neighbouring elements a thread takes at once: 16 bytes of the widest operand.
std::int64_t pack_width(const ElementwiseLoop& loop);
std::int64_t pack_width(const ReduceLoop& loop);

KernelSource kernel_source(const ElementwiseLoop& loop);
KernelSource kernel_source(const ReduceLoop& loop);

}  // namespace breakeven::detail::cuda
