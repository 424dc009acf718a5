#include "bgzf/cuda/kernels.hpp"

#include <limits>

#include "bgzf/cuda/decode_tokens.cuh"
#include "bgzf/cuda/expand_tokens.cuh"
#include "bgzf/cuda/find_headers.cuh"
#include "bgzf/cuda/find_lines.cuh"

namespace breakeven::detail::bgzf::cuda {
namespace {

static_assert(kSearchTileBytes == kLineTileBytes);

/// Unlike <<<...>>>, this returns the launch's own error and not one left by an earlier call.
template <class... Parameters, class... Arguments>
cudaError_t launch(void (*kernel)(Parameters...), unsigned grid_size, unsigned thread_count,
                   std::size_t shared_bytes, cudaStream_t stream, Arguments... arguments) {
  cudaLaunchConfig_t configuration{};
  configuration.gridDim = grid_size;
  configuration.blockDim = thread_count;
  configuration.dynamicSmemBytes = shared_bytes;
  configuration.stream = stream;
  return cudaLaunchKernelEx(&configuration, kernel, arguments...);
}

}  // namespace

cudaError_t prepare_kernels() {
  const cudaError_t error =
      cudaFuncSetAttribute(decode_tokens, cudaFuncAttributePreferredSharedMemoryCarveout,
                           cudaSharedmemCarveoutMaxShared);
  if (error != cudaSuccess) return error;
  return cudaFuncSetAttribute(expand_tokens, cudaFuncAttributeMaxDynamicSharedMemorySize,
                              sizeof(ExpandSpace));
}

std::int64_t scratch_bytes_per_block() {
  static_assert(sizeof(Tokens) % 256 == 0);
  return sizeof(Tokens);
}

cudaError_t launch_inflate(const std::uint8_t* packed, const Block* blocks,
                           std::int64_t block_count, std::uint8_t* plain, std::uint8_t* is_bad,
                           void* scratch, cudaStream_t stream) {
  if (block_count == 0) return cudaSuccess;
  if (block_count > std::numeric_limits<int>::max()) return cudaErrorInvalidValue;
  const auto grid_size = static_cast<unsigned>(block_count);
  auto* tokens = static_cast<Tokens*>(scratch);
  const cudaError_t error =
      launch(decode_tokens, grid_size, kDecodeThreads, 0, stream, packed, blocks, tokens, is_bad);
  if (error != cudaSuccess) return error;
  return launch(expand_tokens, grid_size, kExpandThreads, sizeof(ExpandSpace), stream, blocks,
                tokens, plain, is_bad);
}

std::int64_t scratch_bytes_to_find(std::int64_t size_bytes, std::int64_t capacity) {
  return capacity * sizeof(Sighting) + (search_tile_count(size_bytes) + 1) * sizeof(std::int64_t);
}

cudaError_t launch_find_headers(const std::uint8_t* packed, std::int64_t size_bytes, Block* found,
                                std::int64_t capacity, std::int64_t* found_count, void* scratch,
                                cudaStream_t stream) {
  auto* sightings = static_cast<Sighting*>(scratch);
  auto* counts = reinterpret_cast<std::int64_t*>(sightings + capacity);
  cudaError_t error = cudaMemsetAsync(found_count, 0, sizeof(*found_count), stream);
  if (error != cudaSuccess) return error;
  error = launch(find_headers, search_grid_size(size_bytes), kSearchThreads, 0, stream, packed,
                 size_bytes, sightings, capacity, found_count, counts);
  if (error != cudaSuccess) return error;
  error = launch(accumulate_counts, 1, kAccumulateThreads, 0, stream, counts,
                 search_tile_count(size_bytes));
  if (error != cudaSuccess) return error;
  return launch(list_blocks, listing_grid_size(capacity), kSearchThreads, 0, stream, packed,
                sightings, counts, found, capacity, found_count);
}

cudaError_t launch_count_lines(const std::uint8_t* text, std::int64_t size_bytes,
                               std::int64_t* counts, cudaStream_t stream) {
  const cudaError_t error = launch(count_line_feeds, search_grid_size(size_bytes), kSearchThreads,
                                   0, stream, text, size_bytes, counts);
  if (error != cudaSuccess) return error;
  return launch(accumulate_counts, 1, kAccumulateThreads, 0, stream, counts,
                search_tile_count(size_bytes));
}

cudaError_t launch_write_line_offsets(const std::uint8_t* text, std::int64_t size_bytes,
                                      const std::int64_t* counts, std::int64_t* offsets,
                                      cudaStream_t stream) {
  return launch(write_line_offsets, search_grid_size(size_bytes), kSearchThreads, 0, stream, text,
                size_bytes, counts, offsets);
}

}  // namespace breakeven::detail::bgzf::cuda
