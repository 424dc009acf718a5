#include "bgzf/cuda/kernels.hpp"

namespace breakeven::detail::bgzf::cuda {
namespace {

constexpr int kLaneCount = 32;
constexpr int kWarpsPerBlock = 8;

// Writes the number of line feeds before each byte.
//
// Ownership: a warp walks through one tile, its lanes on adjacent bytes.
//
// Speed: bound by writing eight bytes for each one that is read.
//
// Invariants: whole warps vote, so lanes past the end stay in the loop and touch nothing.
__global__ void write_line_numbers(const std::uint8_t* __restrict__ text, std::int64_t size_bytes,
                                   const std::int64_t* __restrict__ counts,
                                   std::int64_t* __restrict__ numbers) {
  const unsigned lane = threadIdx.x % kLaneCount;
  const std::int64_t tile = std::int64_t{blockIdx.x} * kWarpsPerBlock + threadIdx.x / kLaneCount;
  if (tile * kLineTileBytes >= size_bytes) return;
  std::int64_t count = counts[tile];
#pragma unroll 8
  for (int step = 0; step < kLineTileBytes; step += kLaneCount) {
    const std::int64_t position = tile * kLineTileBytes + step + lane;
    const unsigned feeds = __ballot_sync(~0U, position < size_bytes && text[position] == '\n');
    if (position < size_bytes) numbers[position] = count + __popc(feeds & ((1U << lane) - 1));
    count += __popc(feeds);
  }
}

}  // namespace

cudaError_t launch_write_line_numbers(const std::uint8_t* text, std::int64_t size_bytes,
                                      const std::int64_t* counts, std::int64_t* numbers,
                                      cudaStream_t stream) {
  cudaLaunchConfig_t configuration{};
  configuration.gridDim = static_cast<unsigned>(size_bytes / (kLineTileBytes * kWarpsPerBlock) + 1);
  configuration.blockDim = kWarpsPerBlock * kLaneCount;
  configuration.stream = stream;
  return cudaLaunchKernelEx(&configuration, write_line_numbers, text, size_bytes, counts, numbers);
}

}  // namespace breakeven::detail::bgzf::cuda
