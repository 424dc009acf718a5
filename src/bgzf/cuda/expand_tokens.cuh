#pragma once

#include "bgzf/cuda/crc.cuh"
#include "bgzf/cuda/tokens.cuh"

#ifndef MARK
#define MARK(phase)
#endif

namespace breakeven::detail::bgzf::cuda {

#ifndef EXPAND_THREADS
#define EXPAND_THREADS 512
#define WARP_ROWS 4
#endif
inline constexpr int kExpandThreads = EXPAND_THREADS;
/// A row is 32 plain bytes, one for each lane. A warp takes this many rows of each tile.
inline constexpr int kWarpRows = WARP_ROWS;
inline constexpr int kTileBytes = kExpandThreads * kWarpRows;

static __device__ const CrcTables<kExpandThreads> kCrcTables;

/// Which tokens give the bytes of four rows.
struct alignas(16) RowGroup {
  static constexpr int kRows = 4;
  static constexpr int kBytes = kRows * kWarpLanes;

  std::uint32_t starts[kRows];
  std::uint32_t tokens_before[kRows];
};

struct alignas(16) ExpandSpace {
  static constexpr int kWarps = kExpandThreads / kWarpLanes;
  static constexpr int kMargin = sizeof(uint4);
  static constexpr int kFirstLink = kLastLiteral + 1;

  /// The CRC's preamble, then the plain bytes, aligned as they will be in device memory.
  std::uint8_t bytes[2 * kMargin + kMostBlockBytes];
  /// For each byte of the tile its value, or `kFirstLink` plus the index of a byte that it equals.
  std::uint16_t links[kTileBytes];
  int token_sums[kWarps];
  std::uint32_t crc_sums[kWarps];

  /// Until its rows are expanded, a group is kept where their bytes will go.
  __device__ RowGroup& group(int index) {
    return *reinterpret_cast<RowGroup*>(bytes + 2 * kMargin + index * RowGroup::kBytes);
  }
};

/// Fills the groups of every tile that holds some of the `size` bytes.
__device__ inline void index_rows(const Tokens& tokens, int size, ExpandSpace& space) {
  int token_count = 0;
  for (int first = 0; first * RowGroup::kBytes < size; first += kExpandThreads) {
    const int index = first + thread_index();
    const uint4 starts = index * RowGroup::kBytes < size
                             ? __ldg(reinterpret_cast<const uint4*>(tokens.starts) + index)
                             : uint4{0, 0, 0, 0};
    RowGroup group{{starts.x, starts.y, starts.z, starts.w}, {}};
    int count = 0;
    for (int row = 0; row < RowGroup::kRows; ++row) {
      group.tokens_before[row] = count;
      count += __popc(group.starts[row]);
    }
    const PrefixSum sum = sum_over_threads(count, space.token_sums);
    for (std::uint32_t& before : group.tokens_before) before += token_count + sum.before;
    if (index * RowGroup::kBytes < kMostBlockBytes) space.group(index) = group;
    token_count += sum.total;
    __syncthreads();
  }
}

/// Fetches the token of each byte that this thread has in the tile at `tile_offset`.
__device__ inline void fetch_tokens(const Tokens& tokens, int tile_offset, ExpandSpace& space,
                                    int (&values)[kWarpRows]) {
  constexpr int kGroups = kWarpRows / RowGroup::kRows;
  const std::uint32_t through_lane = ~0u >> (kWarpLanes - 1 - lane_index());
  const int first_group = (tile_offset >> 7) + warp_index() * kGroups;
  static_assert(RowGroup::kBytes == 1 << 7);
#pragma unroll
  for (int index = 0; index < kGroups; ++index) {
    const RowGroup group = space.group(first_group + index);
#pragma unroll
    for (int row = 0; row < RowGroup::kRows; ++row) {
      const std::uint32_t count =
          group.tokens_before[row] + __popc(group.starts[row] & through_lane);
      values[index * RowGroup::kRows + row] = __ldg(tokens.values + count - 1);
    }
  }
}

/// Follows links until each is a value. Publishing every step lets others skip ahead, which makes
/// a chain's cost logarithmic. The race is harmless: whatever is read, old or new, is true of that
/// byte, and links only lead backwards.
__device__ inline void follow_links(int first_byte, ExpandSpace& space, int (&links)[kWarpRows]) {
  volatile std::uint16_t* published = space.links;
  for (;;) {
    int merged = 0;
    for (const int link : links) merged |= link;
    // Lanes that left one by one would run the code after the loop one by one.
    if (__all_sync(kAllLanes, merged <= kLastLiteral)) return;
    bool is_link[kWarpRows];
#pragma unroll
    for (int row = 0; row < kWarpRows; ++row) {
      is_link[row] = links[row] > kLastLiteral;
      if (is_link[row]) links[row] = published[links[row] - ExpandSpace::kFirstLink];
    }
#pragma unroll
    for (int row = 0; row < kWarpRows; ++row) {
      if (is_link[row]) published[first_byte + row * kWarpLanes] = links[row];
    }
  }
}

/// Writes `size` bytes at `plain`, which is in `space.bytes`. The last token fills out its tile.
__device__ inline void expand_tiles(const Tokens& tokens, int size, std::uint8_t* plain,
                                    ExpandSpace& space) {
  const int first_byte = warp_index() * kWarpRows * kWarpLanes + lane_index();
  int values[kWarpRows];
  if (size > 0) fetch_tokens(tokens, 0, space, values);
  for (int offset = 0; offset < size; offset += kTileBytes) {
    std::uint8_t* tile = plain + offset;
    int links[kWarpRows];
#pragma unroll
    for (int row = 0; row < kWarpRows; ++row) {
      const int source = first_byte + row * kWarpLanes + kLastLiteral - values[row];
      const bool is_match = values[row] > kLastLiteral;
      links[row] = is_match ? ExpandSpace::kFirstLink + source : values[row];
      if (is_match && source < 0) links[row] = tile[source];
    }
#pragma unroll
    for (int row = 0; row < kWarpRows; ++row) {
      space.links[first_byte + row * kWarpLanes] = links[row];
    }
    if (offset + kTileBytes < size) fetch_tokens(tokens, offset + kTileBytes, space, values);
    __syncthreads();
    follow_links(first_byte, space, links);
#pragma unroll
    for (int row = 0; row < kWarpRows; ++row) tile[first_byte + row * kWarpLanes] = links[row];
    __syncthreads();
  }
}

/// Copies between places that are aligned alike.
__device__ inline void store_plain(const std::uint8_t* source, int size, std::uint8_t* target) {
  constexpr int kVector = sizeof(uint4);
  const int thread = thread_index();
  const int head = min(static_cast<int>(-reinterpret_cast<std::uintptr_t>(target) % kVector), size);
  const int tail = size - (size - head) % kVector;
  if (thread < head) target[thread] = source[thread];
  for (int byte = head + thread * kVector; byte < tail; byte += kExpandThreads * kVector) {
    *reinterpret_cast<uint4*>(target + byte) = *reinterpret_cast<const uint4*>(source + byte);
  }
  if (tail + thread < size) target[tail + thread] = source[tail + thread];
}

// Turns each block's tokens into its plain bytes, and checks their CRC.
//
// Ownership: a thread block builds one BGZF block in shared memory, a tile at a time. Threads own
// bytes, not tokens, so long and short matches cost the same. A byte is a literal, a copy from a
// finished tile, or a link to an earlier byte of its own tile.
//
// Speed: bound by shared memory accesses: five for each row, and two more for each step along
// links. Three blocks fit a Hopper multiprocessor.
//
// Invariants:
// - Blocks that `decode_tokens` refused are skipped, so no token needs checking.
// - Only the block's own plain bytes are written, each once.
static __global__ void __launch_bounds__(kExpandThreads, 3)
    expand_tokens(const Block* __restrict__ blocks, const Tokens* __restrict__ tokens,
                  std::uint8_t* __restrict__ plain, std::uint8_t* __restrict__ is_bad) {
  if (is_bad[blockIdx.x]) return;
  MARK(-1);
  ExpandSpace& space = dynamic_shared_memory<ExpandSpace>();
  const Block block = blocks[blockIdx.x];
  const int size = static_cast<int>(block.plain_bytes);
  std::uint8_t* target = plain + block.plain_offset;
  const int lead = ExpandSpace::kMargin +
                   static_cast<int>(reinterpret_cast<std::uintptr_t>(target) % sizeof(uint4));
  if (thread_index() < lead) {
    const int preamble_byte = thread_index() - (lead - 4);
    space.bytes[thread_index()] = preamble_byte < 0 ? 0 : kCrcPreamble >> 8 * preamble_byte;
  }
  __syncthreads();

  index_rows(tokens[blockIdx.x], size, space);
  MARK(5);
  expand_tiles(tokens[blockIdx.x], size, space.bytes + lead, space);
  MARK(6);
  store_plain(space.bytes + lead, size, target);
  const std::uint32_t crc = compute_crc(reinterpret_cast<const std::uint32_t*>(space.bytes),
                                        lead + size, kCrcTables, space.crc_sums);
  if (thread_index() == 0 && crc != block.crc) is_bad[blockIdx.x] = 1;
  MARK(7);
}

}  // namespace breakeven::detail::bgzf::cuda
