#pragma once

#include <cstdint>

#include "paths/search/matcher.hpp"

namespace breakeven::detail::paths::search {

inline constexpr int kBlockTiles = 4;
inline constexpr int kBlockThreads = kBlockTiles * kMarkBits;
inline constexpr unsigned kAllLanes = 0xffffffff;

inline unsigned block_count_for(std::int64_t tile_count) {
  return static_cast<unsigned>((tile_count + kBlockTiles - 1) / kBlockTiles);
}

__device__ inline std::int64_t tile_of_warp() {
  return std::int64_t{blockIdx.x} * kBlockTiles + threadIdx.x / kMarkBits;
}

// Marks the entries that match, and reports on each tile.
//
// Ownership: a warp takes a tile, and its lanes adjacent entries, whose records are adjacent too.
//
// Speed: bound by L1 transactions. A warp's 32 records span about 9 cache lines, which each load of
// a word from every name touches again; memory is read once.
//
// Invariants:
// - Whole warps vote, so lanes past the end stay in the loop and read nothing.
// - Every word of a tile's marks is written, by one lane.
template <int kWords>
__global__ void __launch_bounds__(kBlockThreads)
    mark_matches(const __grid_constant__ Marking marking) {
  const Search& search = marking.search;
  const std::int64_t tile = tile_of_warp();
  if (tile >= search.tile_count()) return;
  const unsigned lane = threadIdx.x % kMarkBits;
  Matcher<kWords> matcher(search);
  int count = 0;
#pragma unroll 1
  for (std::int64_t word = tile * kTileMarkWords; word < (tile + 1) * kTileMarkWords; ++word) {
    const std::int64_t id = search.first_id + word * kMarkBits + lane;
    const unsigned marks = __ballot_sync(
        kAllLanes, id < search.last_id && matcher.matches(static_cast<std::uint32_t>(id)));
    if (lane == 0 && marking.marks != nullptr) marking.marks[word] = marks;
    count += __popc(marks);
  }
  if (__any_sync(kAllLanes, (matcher.flags() & kMetBadOffset) != 0)) count |= kMetBadOffset;
  if (__any_sync(kAllLanes, (matcher.flags() & kMetDeepDirectory) != 0)) count |= kMetDeepDirectory;
  if (lane == 0) marking.reports[tile] = static_cast<Report>(count);
}

// Writes the ids of the marked entries.
//
// Ownership: a warp takes a tile, and each lane one bit of every word, so stores coalesce.
//
// Speed: bound by writing eight bytes for each match.
//
// Invariants: `starts` was summed from the reports of these marks, so each id has one writer.
static __global__ void __launch_bounds__(kBlockThreads) list_matches(const Listing listing) {
  const std::int64_t tile = tile_of_warp();
  if (tile >= listing.tile_count) return;
  const unsigned lane = threadIdx.x % kMarkBits;
  std::int64_t* next = listing.ids + listing.starts[tile];
  for (int step = 0; step < kTileMarkWords; ++step) {
    const std::int64_t word = tile * kTileMarkWords + step;
    const std::uint32_t marks = listing.marks[word];
    if ((marks >> lane & 1) != 0) {
      next[__popc(marks & ((1U << lane) - 1))] = listing.first_id + word * kMarkBits + lane;
    }
    next += __popc(marks);
  }
}

}  // namespace breakeven::detail::paths::search
