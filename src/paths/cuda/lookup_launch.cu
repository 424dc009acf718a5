#include <algorithm>

#include "paths/cuda/look_up_paths.cuh"
#include "paths/cuda/lookup_launch.hpp"

namespace breakeven::detail::paths::cuda {

cudaError_t prepare_lookup() {
  cudaFuncAttributes attributes{};
  return cudaFuncGetAttributes(&attributes, look_up_paths);
}

cudaError_t launch_lookup(const LookupArguments& arguments, cudaStream_t stream) {
  // Enough to fill a large GPU several times over. Beyond that, a block's keys serve more paths.
  constexpr std::int64_t kMostBlocks = 4096;
  const std::int64_t path_count = arguments.last_path - arguments.first_path;
  cudaLaunchConfig_t configuration{};
  configuration.gridDim = static_cast<unsigned>(
      std::min((path_count + kLookupThreads - 1) / kLookupThreads, kMostBlocks));
  configuration.blockDim = kLookupThreads;
  configuration.stream = stream;
  return cudaLaunchKernelEx(&configuration, look_up_paths, arguments);
}

}  // namespace breakeven::detail::paths::cuda
