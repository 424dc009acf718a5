#pragma once

#include "bgzf/cuda/byte_search.cuh"

namespace breakeven::detail::bgzf::cuda {

// Counts each tile's line feeds, into the element of `counts` after the tile's own.
//
// Ownership: a warp takes a tile, and its lanes adjacent spans of 32 bytes.
//
// Speed: bound by memory bandwidth; the text is read once.
//
// Invariants: nothing outside the text is read, whatever its alignment.
static __global__ void __launch_bounds__(kSearchThreads)
    count_line_feeds(const std::uint8_t* __restrict__ text, std::int64_t size_bytes,
                     std::int64_t* __restrict__ counts) {
  if (search_tile_index() >= search_tile_count(size_bytes)) return;
  int count = 0;
  search_tile(text, size_bytes, '\n',
              [&](std::int64_t, std::uint32_t found) { count += __popc(found); });
  count = sum_through_lane(count);
  if (lane_index() == kWarpLanes - 1) counts[search_tile_index() + 1] = count;
}

inline constexpr int kAccumulateThreads = 1024;

// Turns the count of each tile, as `count_line_feeds` writes it, into the count before each tile.
//
// Ownership: one thread block does it all, each thread eight adjacent tiles at a time.
//
// Speed: bound by latency, with one step for each 128 MiB of text.
//
// Invariants: one step's sum fits 32 bits; the running total has 64.
static __global__ void __launch_bounds__(kAccumulateThreads)
    accumulate_counts(std::int64_t* counts, std::int64_t tile_count) {
  constexpr int kRun = 8;
  __shared__ int warp_sums[kAccumulateThreads / kWarpLanes];
  if (thread_index() == 0) counts[0] = 0;
  std::int64_t total = 0;
  for (std::int64_t first = 1; first <= tile_count; first += kAccumulateThreads * kRun) {
    const std::int64_t own = first + thread_index() * kRun;
    int through[kRun];
    int count = 0;
    for (int step = 0; step < kRun; ++step) {
      if (own + step <= tile_count) count += static_cast<int>(counts[own + step]);
      through[step] = count;
    }
    const PrefixSum sum = sum_over_threads(count, warp_sums);
    for (int step = 0; step < kRun; ++step) {
      if (own + step <= tile_count) counts[own + step] = total + sum.before + through[step];
    }
    total += sum.total;
    __syncthreads();
  }
}

// Writes where each line starts, and where the last one ends.
//
// Ownership: as in `count_line_feeds`. A lane writes the offsets that its span gives.
//
// Speed: bound by memory bandwidth, unless lines are only a few bytes long.
//
// Invariants: `counts` describes this same text, so each offset has exactly one writer.
static __global__ void __launch_bounds__(kSearchThreads)
    write_line_offsets(const std::uint8_t* __restrict__ text, std::int64_t size_bytes,
                       const std::int64_t* __restrict__ counts,
                       std::int64_t* __restrict__ offsets) {
  const std::int64_t tile_count = search_tile_count(size_bytes);
  if (blockIdx.x == 0 && thread_index() == 0) {
    offsets[0] = 0;
    if (size_bytes > 0 && text[size_bytes - 1] != '\n') {
      offsets[counts[tile_count] + 1] = size_bytes;
    }
  }
  if (search_tile_index() >= tile_count) return;
  std::int64_t* next = offsets + counts[search_tile_index()] + 1;
  search_tile(text, size_bytes, '\n', [&](std::int64_t offset, std::uint32_t found) {
    const int through = sum_through_lane(__popc(found));
    for (std::int64_t* own = next + through - __popc(found); found != 0; found &= found - 1) {
      *own++ = offset + __ffs(static_cast<int>(found));
    }
    next += from_last_lane(through);
  });
}

}  // namespace breakeven::detail::bgzf::cuda
