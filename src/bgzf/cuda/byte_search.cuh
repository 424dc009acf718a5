#pragma once

#include "bgzf/cuda/collectives.cuh"

namespace breakeven::detail::bgzf::cuda {

inline constexpr int kSearchThreads = 128;
inline constexpr int kSearchWarps = kSearchThreads / kWarpLanes;
inline constexpr std::int64_t kSearchTileBytes = 16384;

__host__ __device__ constexpr std::int64_t search_tile_count(std::int64_t size_bytes) {
  return (size_bytes + kSearchTileBytes - 1) / kSearchTileBytes;
}

/// Thread blocks for a search in which each warp takes a tile. There is always one.
constexpr unsigned search_grid_size(std::int64_t size_bytes) {
  return static_cast<unsigned>(search_tile_count(size_bytes) / kSearchWarps + 1);
}

__device__ inline std::int64_t search_tile_index() {
  return static_cast<std::int64_t>(blockIdx.x) * kSearchWarps + warp_index();
}

/// A bit for each of the 16 bytes that equals `wanted`.
__device__ inline std::uint32_t equal_bytes(uint4 vector, std::uint8_t wanted) {
  const std::uint32_t words[] = {vector.w, vector.z, vector.y, vector.x};
  std::uint32_t found = 0;
  for (const std::uint32_t word : words) {
    const std::uint32_t difference = word ^ wanted * 0x01010101u;
    const std::uint32_t tops = ~(((difference & 0x7f7f7f7f) + 0x7f7f7f7f) | difference);
    // The product gathers the four bytes' top bits at its own top.
    found = __funnelshift_l((tops & 0x80808080) * 0x00204081, found, 4);
  }
  return found;
}

/// Searches this warp's tile. All lanes call `visit(offset, found)` together, for spans that rise
/// with the lane and the call; bit `i` of `found` says that byte `offset + i` is `wanted`.
template <class Visit>
__device__ void search_tile(const std::uint8_t* bytes, std::int64_t size_bytes, std::uint8_t wanted,
                            Visit visit) {
  constexpr int kSpan = 2 * sizeof(uint4);
  const std::int64_t tile_offset = search_tile_index() * kSearchTileBytes;
  const std::uint8_t* tile = bytes + tile_offset;
  const std::int64_t left = size_bytes - tile_offset;
  const int size = static_cast<int>(left < kSearchTileBytes ? left : kSearchTileBytes);
  const int skew = static_cast<int>(reinterpret_cast<std::uintptr_t>(tile) % sizeof(uint4));
  for (int first = -skew; first < size; first += kWarpLanes * kSpan) {
    const int start = first + lane_index() * kSpan;
    std::uint32_t found = 0;
    if (start >= 0 && start + kSpan <= size) {
      const auto* vectors = reinterpret_cast<const uint4*>(tile + start);
      found = equal_bytes(__ldg(vectors), wanted) | equal_bytes(__ldg(vectors + 1), wanted) << 16;
    } else {
      for (int byte = max(start, 0); byte < min(start + kSpan, size); ++byte) {
        if (tile[byte] == wanted) found |= 1u << (byte - start);
      }
    }
    visit(tile_offset + start, found);
  }
}

}  // namespace breakeven::detail::bgzf::cuda
