#pragma once

#include "bgzf/block.hpp"
#include "bgzf/cuda/byte_search.cuh"

namespace breakeven::detail::bgzf::cuda {

inline constexpr int kUsualHeaderBytes = 18;

__device__ inline std::uint32_t read_little_endian(const std::uint8_t* bytes, int count) {
  std::uint32_t value = 0;
  for (int byte = 0; byte < count; ++byte) value |= std::uint32_t{bytes[byte]} << 8 * byte;
  return value;
}

/// Says whether `header` is the usual one, of a block that fits in `bytes_left`.
__device__ inline bool starts_usual_block(const std::uint8_t* header, std::int64_t bytes_left) {
  constexpr std::uint32_t kGzipWithExtraField = 0x04088b1f;
  constexpr std::uint32_t kSizeSubfield = 0x00024342;  // "BC", two bytes long.
  constexpr int kFewestBytes = kUsualHeaderBytes + kTrailerBytes;
  if (bytes_left < kFewestBytes || read_little_endian(header, 4) != kGzipWithExtraField ||
      read_little_endian(header + 10, 2) != 6 ||
      read_little_endian(header + 12, 4) != kSizeSubfield) {
    return false;
  }
  const int size = static_cast<int>(read_little_endian(header + 16, 2)) + 1;
  return size >= kFewestBytes && size <= bytes_left;
}

__device__ inline Block block_at(const std::uint8_t* packed, std::int64_t start) {
  const std::uint32_t size = read_little_endian(packed + start + 16, 2) + 1;
  const std::uint8_t* trailer = packed + start + size - kTrailerBytes;
  Block block{};
  block.packed_offset = start + kUsualHeaderBytes;
  block.header_bytes = kUsualHeaderBytes;
  block.packed_bytes = size - kUsualHeaderBytes - kTrailerBytes;
  block.crc = read_little_endian(trailer, 4);
  block.plain_bytes = read_little_endian(trailer + 4, 4);
  return block;
}

/// Where a block seems to start.
struct Sighting {
  std::int64_t start;
  std::int64_t rank_in_tile;
};

// Lists, in any order, everything that looks like a block with the usual header. Counts each
// tile's, into the element of `counts` after the tile's own.
//
// Ownership: a warp searches a tile for gzip's first byte, and the lane that finds one checks the
// rest.
//
// Speed: bound by memory bandwidth and by those checks, which one byte in 256 needs.
//
// Invariants:
// - Nothing outside `packed` is read, and nothing past `capacity` written.
// - `*found_count` starts at zero.
static __global__ void __launch_bounds__(kSearchThreads)
    find_headers(const std::uint8_t* __restrict__ packed, std::int64_t size_bytes,
                 Sighting* __restrict__ sightings, std::int64_t capacity, std::int64_t* found_count,
                 std::int64_t* __restrict__ counts) {
  if (search_tile_index() >= search_tile_count(size_bytes)) return;
  int count = 0;
  search_tile(packed, size_bytes, 0x1f, [&](std::int64_t offset, std::uint32_t found) {
    std::uint32_t headers = 0;
    for (; found != 0; found &= found - 1) {
      const int byte = __ffs(static_cast<int>(found)) - 1;
      const std::int64_t start = offset + byte;
      if (starts_usual_block(packed + start, size_bytes - start)) headers |= 1u << byte;
    }
    if (!__any_sync(kAllLanes, headers != 0)) return;
    const int through = sum_through_lane(__popc(headers));
    for (int rank = count + through - __popc(headers); headers != 0; headers &= headers - 1) {
      const auto index = static_cast<std::int64_t>(
          atomicAdd(reinterpret_cast<unsigned long long*>(found_count), 1ull));
      if (index >= capacity) continue;
      sightings[index] = {offset + __ffs(static_cast<int>(headers)) - 1, rank++};
    }
    count += from_last_lane(through);
  });
  if (lane_index() == 0) counts[search_tile_index() + 1] = count;
}

constexpr unsigned listing_grid_size(std::int64_t capacity) {
  return static_cast<unsigned>(capacity / kSearchThreads + 1);
}

// Describes the blocks that `find_headers` saw, in the order of their places. Sorting them on the
// host would take a tenth as long as inflating them.
//
// Ownership: a thread takes a sighting.
//
// Speed: bound by latency.
//
// Invariants: `counts` has been accumulated, so each block has exactly one writer. Nothing is
// written if there are more than `capacity`.
static __global__ void __launch_bounds__(kSearchThreads)
    list_blocks(const std::uint8_t* __restrict__ packed, const Sighting* __restrict__ sightings,
                const std::int64_t* __restrict__ counts, Block* __restrict__ blocks,
                std::int64_t capacity, const std::int64_t* __restrict__ found_count) {
  const std::int64_t index =
      static_cast<std::int64_t>(blockIdx.x) * kSearchThreads + thread_index();
  if (index >= *found_count || *found_count > capacity) return;
  const auto [start, rank_in_tile] = sightings[index];
  blocks[counts[start / kSearchTileBytes] + rank_in_tile] = block_at(packed, start);
}

}  // namespace breakeven::detail::bgzf::cuda
