#include "paths/cuda/search_kernels.hpp"

#include "paths/cuda/search_kernels.cuh"

namespace breakeven::detail::paths::search {
namespace {

template <class Arguments>
cudaError_t launch(void (*kernel)(Arguments), const Arguments& arguments, std::int64_t tile_count,
                   cudaStream_t stream) {
  cudaLaunchConfig_t configuration{};
  configuration.gridDim = block_count_for(tile_count);
  configuration.blockDim = kBlockThreads;
  configuration.stream = stream;
  return cudaLaunchKernelEx(&configuration, kernel, arguments);
}

}  // namespace

// The kernel for long patterns is rare and needs local memory, so it is loaded by its first launch.
cudaError_t load_kernels() {
  cudaFuncAttributes attributes{};
  const cudaError_t error = cudaFuncGetAttributes(&attributes, mark_matches<1>);
  return error != cudaSuccess ? error : cudaFuncGetAttributes(&attributes, list_matches);
}

cudaError_t launch_kernel(const Marking& marking, cudaStream_t stream) {
  const bool is_long = marking.search.pattern.word_count > 1;
  return launch<Marking>(is_long ? mark_matches<kMostStateWords> : mark_matches<1>, marking,
                         marking.search.tile_count(), stream);
}

cudaError_t launch_kernel(const Listing& listing, cudaStream_t stream) {
  return launch<Listing>(list_matches, listing, listing.tile_count, stream);
}

}  // namespace breakeven::detail::paths::search
