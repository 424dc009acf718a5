#pragma once

#include <cstdint>

#include "array/sparse/product_bodies.hpp"

// A sparse matrix times a vector.
//
// Ownership: a block takes one tile. Its threads first share out the entries, whatever rows those
// are in, and leave their terms in shared memory. Then each thread adds up whole pieces, in the
// order that the CPU does.
//
// Speed: bound by memory. Values and columns are read once, coalesced, with all of a thread's loads
// in flight together; the vector comes through the cache.
//
// Invariants:
// - A tile's pieces start fewer than `kTileWork` entries apart, and its last is at most
//   `kLongestPiece` long, so the terms fit.
// - Each sum has one writer: there are no atomics.
// - Offsets into the arrays are 64-bit.

namespace breakeven::detail::sparse {

constexpr int kThreadsPerTile = 256;
constexpr int kTermsPerThread = 5;
static_assert(kThreadsPerTile * kTermsPerThread >= kTileWork + kLongestPiece);

template <class T, class Index>
__global__ void __launch_bounds__(kThreadsPerTile) multiply_tiles(const Product<T, Index> product) {
  __shared__ T terms[kThreadsPerTile * kTermsPerThread];
  const int thread = static_cast<int>(threadIdx.x);
  const std::int64_t first_piece = product.tiles[blockIdx.x];
  const std::int64_t last_piece = product.tiles[blockIdx.x + 1];
  const std::int64_t first_entry = product.starts[first_piece];
  const int entry_count = static_cast<int>(product.starts[last_piece] - first_entry);

  // Threads past the end repeat the last entry, since a branch would keep the loads apart.
  if (entry_count > 0) {
    T values[kTermsPerThread];
    Index columns[kTermsPerThread];
#pragma unroll
    for (int step = 0; step < kTermsPerThread; ++step) {
      const std::int64_t entry =
          first_entry + min(thread + step * kThreadsPerTile, entry_count - 1);
      columns[step] = product.columns[entry];
      values[step] = product.values[entry];
    }
#pragma unroll
    for (int step = 0; step < kTermsPerThread; ++step) {
      values[step] = values[step] * product.x[columns[step]];
    }
#pragma unroll
    for (int step = 0; step < kTermsPerThread; ++step) {
      terms[thread + step * kThreadsPerTile] = values[step];
    }
  }
  __syncthreads();

  for (std::int64_t piece = first_piece + thread; piece < last_piece; piece += kThreadsPerTile) {
    const int first = static_cast<int>(product.starts[piece] - first_entry);
    const int last = static_cast<int>(product.starts[piece + 1] - first_entry);
    T sum{};
    for (int term = first; term < last; ++term) sum = sum + terms[term];
    product.sums[piece] = sum;
  }
}

}  // namespace breakeven::detail::sparse
