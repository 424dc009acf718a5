#pragma once

#include <cstdint>

#include "core/host_device.hpp"
#include "paths/layout.hpp"
#include "paths/record.hpp"

// The hash function and the table's buckets, which are part of the stored format. nvcc compiles
// this too, as C++17.
//
// A path's sum is that of its 32-bit words, each times a 32-bit key for its position. Being linear,
// it can be taken a vector at a time, ignores zeros after the end, and follows a walk down or up by
// adding or subtracting one name. With random keys, two paths share a sum at most once in 2^32.

namespace breakeven::detail::paths {

/// Enough for a name in the deepest directory that has a path, and for one word to spill.
inline constexpr int kKeyCount = (kLongestPath + 1 + kLongestName + 3) / 4 + 1;

BREAKEVEN_HOST_DEVICE constexpr std::uint64_t mix(std::uint64_t bits) {
  bits = (bits ^ (bits >> 32)) * 0x9E3779B97F4A7C15U;
  bits = (bits ^ (bits >> 29)) * 0xBF58476D1CE4E5B9U;
  return bits ^ (bits >> 32);
}

BREAKEVEN_HOST_DEVICE constexpr std::uint32_t word_key(std::uint64_t seed, int word) {
  return static_cast<std::uint32_t>(mix(mix(seed) + static_cast<std::uint64_t>(word) + 1));
}

/// Returns what `length` bytes add to the sum of a path in which they start at `position`.
BREAKEVEN_HOST_DEVICE inline std::uint64_t sum_of(const std::uint32_t* keys, int position,
                                                  const char* bytes, int length) {
  const int shift_bits = position % 4 * 8;
  const std::uint32_t* key = keys + position / 4;
  std::uint64_t sum = 0;
  std::uint64_t carried = 0;
  int at = 0;
  for (; at + 4 <= length; at += 4) {
    carried |= std::uint64_t{load_unaligned<std::uint32_t>(bytes + at)} << shift_bits;
    sum += (carried & UINT32_MAX) * *key++;
    carried >>= 32;
  }
  for (int bit = shift_bits; at < length; ++at, bit += 8) {
    carried |= std::uint64_t{static_cast<unsigned char>(bytes[at])} << bit;
  }
  return sum + (carried & UINT32_MAX) * key[0] + (carried >> 32) * key[1];
}

/// What a directory gives to the sums of its entries: its path and a slash, or for the root
/// nothing.
struct Prefix {
  std::uint64_t sum = 0;
  int length = 0;
};

/// `path_sum` is the sum of the directory's path, of `path_length` bytes.
BREAKEVEN_HOST_DEVICE inline Prefix prefix_after(const std::uint32_t* keys, std::uint64_t path_sum,
                                                 int path_length) {
  if (path_length == 0) return {};
  const std::uint64_t slash = std::uint64_t{'/'} << (path_length % 4 * 8);
  return {path_sum + slash * keys[path_length / 4], path_length + 1};
}

/// For a directory whose path is longer than `kLongestPath`, and so not stored.
BREAKEVEN_HOST_DEVICE inline Prefix prefix_of_deep_directory(std::uint32_t id) {
  return {mix(id), 0};
}

inline constexpr int kBucketSlots = 8;
/// No entry lies this many buckets after its own, or more.
inline constexpr int kMostProbes = 128;

/// One cache line. An entry is in the first bucket with room, from its own on, wrapping around.
struct alignas(64) Bucket {
  std::uint16_t tags[kBucketSlots];  ///< Zero if the slot is empty.
  /// Has bit `tag % 64` set for each entry that found this bucket full.
  std::uint64_t passed;
  /// Bits 32 to 39, and 0 to 31, of the offset of the entry's record in its section.
  std::uint8_t high_offsets[kBucketSlots];
  std::uint32_t low_offsets[kBucketSlots];
};
static_assert(sizeof(Bucket) == 64);

/// Where to look for an entry.
struct Probe {
  std::uint32_t bucket;
  std::uint32_t tag;
};

BREAKEVEN_HOST_DEVICE inline Probe probe_for(std::uint64_t sum, std::uint32_t bucket_count) {
  const std::uint64_t hash = mix(sum);
  const auto tag = static_cast<std::uint32_t>(hash & UINT16_MAX);
  return {static_cast<std::uint32_t>((hash >> 32) * bucket_count >> 32), tag == 0 ? 1 : tag};
}

}  // namespace breakeven::detail::paths
