#pragma once

#include <cuda_runtime_api.h>

#include "paths/cuda/lookup_kernel.hpp"

namespace breakeven::detail::paths::cuda {

/// One block takes at most this many paths at a time from the mailbox.
inline constexpr int kResidentLookupThreads = 512;

struct LookupCommand {
  std::uint64_t header;
  LookupArguments arguments;
};

/// The kernel that takes those commands.
const void* resident_lookup_kernel();

/// Loads the kernels on the current device. It fails on a GPU that cannot run them.
cudaError_t prepare_lookup();

/// Queues the lookup of one path or more on `stream`, on the current device.
cudaError_t launch_lookup(const LookupArguments& arguments, cudaStream_t stream);

}  // namespace breakeven::detail::paths::cuda
