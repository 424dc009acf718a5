#include <algorithm>

#include "devices/cuda/resident/mapped.cuh"
#include "devices/cuda/resident/shift.cuh"
#include "paths/cuda/look_up_paths.cuh"
#include "paths/cuda/lookup_launch.hpp"

namespace breakeven::detail::paths::cuda {
namespace {

/// Serves the mailbox. It makes small uploads itself, so nothing that it reads is constant.
__global__ void __launch_bounds__(kResidentLookupThreads, 1)
    serve_lookups(const detail::cuda::ShiftArguments arguments) {
  detail::cuda::Shift(*arguments.mailbox, static_cast<unsigned>(arguments.shift)).serve([] {
    const auto* command = reinterpret_cast<const LookupCommand*>(detail::cuda::command_words());
    look_up<kResidentLookupThreads, false>(command->arguments);
  });
}

}  // namespace

const void* resident_lookup_kernel() { return reinterpret_cast<const void*>(serve_lookups); }

cudaError_t prepare_lookup() {
  cudaFuncAttributes attributes{};
  const cudaError_t error = cudaFuncGetAttributes(&attributes, look_up_paths);
  return error != cudaSuccess ? error : cudaFuncGetAttributes(&attributes, serve_lookups);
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
