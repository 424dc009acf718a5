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

/// The size of the block whose usual header is at `header`, or 0 if none fits in `bytes_left`.
__device__ inline int usual_block_bytes(const std::uint8_t* header, std::int64_t bytes_left) {
  constexpr std::uint32_t kGzipWithExtraField = 0x04088b1f;
  constexpr std::uint32_t kSizeSubfield = 0x00024342;  // "BC", two bytes long.
  constexpr int kFewestBytes = kUsualHeaderBytes + kTrailerBytes;
  if (bytes_left < kFewestBytes || read_little_endian(header, 4) != kGzipWithExtraField ||
      read_little_endian(header + 10, 2) != 6 ||
      read_little_endian(header + 12, 4) != kSizeSubfield) {
    return 0;
  }
  const int size = static_cast<int>(read_little_endian(header + 16, 2)) + 1;
  return size >= kFewestBytes && size <= bytes_left ? size : 0;
}

// Lists everything that looks like a block with the usual header.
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
                 Block* __restrict__ blocks, std::int64_t capacity, std::int64_t* found_count) {
  if (search_tile_index() >= search_tile_count(size_bytes)) return;
  search_tile(packed, size_bytes, 0x1f, [&](std::int64_t offset, std::uint32_t found) {
    for (; found != 0; found &= found - 1) {
      const std::int64_t start = offset + __ffs(static_cast<int>(found)) - 1;
      const int size = usual_block_bytes(packed + start, size_bytes - start);
      if (size == 0) continue;
      const auto index = static_cast<std::int64_t>(
          atomicAdd(reinterpret_cast<unsigned long long*>(found_count), 1ull));
      if (index >= capacity) continue;
      const std::uint8_t* trailer = packed + start + size - kTrailerBytes;
      Block block{};
      block.packed_offset = start + kUsualHeaderBytes;
      block.header_bytes = kUsualHeaderBytes;
      block.packed_bytes = size - kUsualHeaderBytes - kTrailerBytes;
      block.crc = read_little_endian(trailer, 4);
      block.plain_bytes = read_little_endian(trailer + 4, 4);
      blocks[index] = block;
    }
    __syncwarp();
  });
}

}  // namespace breakeven::detail::bgzf::cuda
