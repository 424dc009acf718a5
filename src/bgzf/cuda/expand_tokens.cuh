#pragma once

#include "bgzf/cuda/crc.cuh"
#include "bgzf/cuda/tokens.cuh"

namespace breakeven::detail::bgzf::cuda {

inline constexpr int kExpandThreads = 256;
/// A row is 32 plain bytes, one for each lane. A warp takes this many rows of each tile.
inline constexpr int kWarpRows = 4;
inline constexpr int kTileBytes = kExpandThreads * kWarpRows;

static __device__ const CrcTables<kExpandThreads> kCrcTables;

/// Which tokens give the bytes that a warp has in a tile.
struct alignas(16) RowGroup {
  static constexpr int kBytes = kWarpRows * kWarpLanes;

  std::uint32_t starts[kWarpRows];
  std::uint32_t tokens_before[kWarpRows];
};

struct alignas(16) ExpandSpace {
  static constexpr int kWarps = kExpandThreads / kWarpLanes;
  static constexpr int kMargin = sizeof(uint4);

  /// The CRC's preamble, then the plain bytes, aligned as they will be in device memory.
  std::uint8_t bytes[2 * kMargin + kMostBlockBytes];
  /// For each byte of the tile its value, or else a link to the element of a byte that it equals.
  /// A link is an offset in bytes from the end of this array, and so is negative.
  std::int16_t links[kTileBytes];
  int token_sums[kWarps];
  std::uint32_t crc_sums[kWarps];

  /// Until its rows are expanded, a group is kept where their bytes will go.
  __device__ RowGroup& group(int index) {
    return *reinterpret_cast<RowGroup*>(bytes + 2 * kMargin + index * RowGroup::kBytes);
  }
};

/// Fills the groups of every tile that holds some of the `size` bytes.
__device__ inline void index_rows(const Tokens& tokens, int size, ExpandSpace& space) {
  static_assert(kMostBlockBytes % (kExpandThreads * RowGroup::kBytes) == 0);
  int token_count = 0;
  for (int first = 0; first * RowGroup::kBytes < size; first += kExpandThreads) {
    const int index = first + thread_index();
    const uint4 starts = index * RowGroup::kBytes < size
                             ? __ldg(reinterpret_cast<const uint4*>(tokens.starts) + index)
                             : uint4{0, 0, 0, 0};
    RowGroup group{{starts.x, starts.y, starts.z, starts.w}, {}};
    int count = 0;
    for (int row = 0; row < kWarpRows; ++row) {
      group.tokens_before[row] = count;
      count += __popc(group.starts[row]);
    }
    const PrefixSum sum = sum_over_threads(count, space.token_sums);
    for (std::uint32_t& before : group.tokens_before) before += token_count + sum.before;
    space.group(index) = group;
    token_count += sum.total;
    __syncthreads();
  }
}

/// Fetches the token of each byte that this lane has in the rows of `group`.
__device__ inline void fetch_tokens(const std::int16_t* token_values, const RowGroup group,
                                    int (&values)[kWarpRows]) {
  const int lanes_above = kWarpLanes - 1 - lane_index();
#pragma unroll
  for (int row = 0; row < kWarpRows; ++row) {
    const std::uint32_t count = group.tokens_before[row] + __popc(group.starts[row] << lanes_above);
    values[row] = __ldg(token_values + count - 1);
  }
}

/// Follows links until each is a value. Publishing how far it has come lets others skip ahead,
/// which makes a chain's cost logarithmic. The race is harmless: whatever is read, old or new, is
/// true of that byte, and links only lead backwards.
__device__ inline void follow_links(const std::uint8_t* links_end, volatile std::int16_t* published,
                                    int (&links)[kWarpRows]) {
  constexpr int kStepsPerPublication = 2;
  for (;;) {
    int merged = 0;
    for (const int link : links) merged |= link;
    // Lanes that left one by one would run the code after the loop one by one.
    if (__all_sync(kAllLanes, merged >= 0)) return;
    bool was_link[kWarpRows];
#pragma unroll
    for (int row = 0; row < kWarpRows; ++row) was_link[row] = links[row] < 0;
#pragma unroll
    for (int step = 0; step < kStepsPerPublication; ++step) {
#pragma unroll
      for (int& link : links) {
        if (link < 0) link = *reinterpret_cast<const volatile std::int16_t*>(links_end + link);
      }
    }
#pragma unroll
    for (int row = 0; row < kWarpRows; ++row) {
      if (was_link[row]) published[row * kWarpLanes] = links[row];
    }
  }
}

/// Writes `size` bytes at `plain`, which is in `space.bytes`. The last token fills out its tile.
__device__ inline void expand_tiles(const Tokens& tokens, int size, std::uint8_t* plain,
                                    ExpandSpace& space) {
  constexpr int kLinkBytes = sizeof(space.links[0]);
  const int warp_byte = warp_index() * kWarpRows * kWarpLanes;
  const int first_byte = warp_byte + lane_index();
  const std::int16_t* token_values = in_register(tokens.values);
  const RowGroup* group = in_register(&space.group(warp_byte / RowGroup::kBytes));
  std::int16_t* own_links = in_register(space.links + first_byte);
  std::uint8_t* own_bytes = in_register(plain + first_byte);
  const auto* links_end = reinterpret_cast<const std::uint8_t*>(space.links + kTileBytes);

  int values[kWarpRows];
  if (size > 0) fetch_tokens(token_values, *group, values);
  for (int left = size; left > 0; left -= kTileBytes, own_bytes += kTileBytes) {
    int links[kWarpRows];
#pragma unroll
    for (int row = 0; row < kWarpRows; ++row) {
      const int value = values[row];
      const int byte = first_byte + row * kWarpLanes;
      links[row] = value < 0 ? kLinkBytes * (byte + value - kTileBytes) : value;
      if (byte + value < 0) links[row] = own_bytes[row * kWarpLanes + value];
    }
#pragma unroll
    for (int row = 0; row < kWarpRows; ++row) own_links[row * kWarpLanes] = links[row];
    group += kTileBytes / sizeof(RowGroup);
    if (left > kTileBytes) fetch_tokens(token_values, *group, values);
    __syncthreads();
    follow_links(links_end, own_links, links);
#pragma unroll
    for (int row = 0; row < kWarpRows; ++row) own_bytes[row * kWarpLanes] = links[row];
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
// Speed: bound by shared memory accesses: five for each row, and one or two for each step along
// links. Three blocks fit a Hopper multiprocessor.
//
// Invariants:
// - Blocks that `decode_tokens` refused are skipped, so no token needs checking.
// - Only the block's own plain bytes are written, each once.
static __global__ void __launch_bounds__(kExpandThreads, 3)
    expand_tokens(const Block* __restrict__ blocks, const Tokens* __restrict__ tokens,
                  std::uint8_t* __restrict__ plain, std::uint8_t* __restrict__ is_bad) {
  if (is_bad[blockIdx.x]) return;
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
  expand_tiles(tokens[blockIdx.x], size, space.bytes + lead, space);
  store_plain(space.bytes + lead, size, target);
  const std::uint32_t crc = compute_crc(reinterpret_cast<const std::uint32_t*>(space.bytes),
                                        lead + size, kCrcTables, space.crc_sums);
  if (thread_index() == 0 && crc != block.crc) is_bad[blockIdx.x] = 1;
}

}  // namespace breakeven::detail::bgzf::cuda
