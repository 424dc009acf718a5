#pragma once

#include "bgzf/cuda/collectives.cuh"

// Lookup tables for DEFLATE's canonical Huffman codes, each built by one warp.

namespace breakeven::detail::bgzf::cuda {

inline constexpr int kLongestCode = 15;
inline constexpr int kMostSymbols = 288;

/// What a code means. Bits 0-5: the width of the code and its extra bits. Bits 8-12: that of the
/// code alone. Bits 16-31: the value to which the extra bits are added. The rest are flags.
using Entry = std::uint32_t;
inline constexpr Entry kWidthMask = 63;
inline constexpr Entry kMatchFlag = 1 << 6;
/// The code is longer than the table's index. Bits 16-31 say where its subtable starts, and bits
/// 0-6 are the mask for an index into that.
inline constexpr Entry kLinkFlag = 1 << 7;
inline constexpr Entry kEndFlag = 1 << 14;
inline constexpr Entry kInvalidFlag = 1 << 15;

__device__ inline Entry make_entry(int base, int extra_bits) { return base << 16 | extra_bits; }
__device__ inline Entry with_code_bits(Entry entry, int bits) { return entry + (bits << 8 | bits); }
__device__ inline int code_bits_of(Entry entry) { return entry >> 8 & 31; }
__device__ inline int width_of(Entry entry) { return entry & kWidthMask; }

/// The value of the code that `bits` starts with, extra bits included.
__device__ inline int value_of(Entry entry, std::uint32_t bits) {
  // Funnel shifts ignore all but the low five bits of the amount, which saves masking it.
  const std::uint32_t own_bits = bits & ~__funnelshift_l(0, ~0u, entry);
  return (entry >> 16) + __funnelshift_r(own_bits, 0, entry >> 8);
}

/// The first `count` bits of `code` in the opposite order. DEFLATE sends a code's top bit first.
__device__ inline std::uint32_t reversed(std::uint32_t code, int count) {
  return __brev(code) >> (32 - count);
}

/// A code's symbols in the order of their codes: by length, then by symbol.
struct SortedCode {
  Entry entries[kMostSymbols];
  int cursors[kLongestCode + 1];  ///< By length, the end of its symbols in `entries`.
  int offsets[kLongestCode + 1];  ///< By length, a symbol's index in `entries` less its code.
  int limits[kLongestCode + 1];   ///< By length, the end of its codes, padded to 15 bits.
  int next_free_entry;
};

inline constexpr int kCodeSpace = 1 << kLongestCode;

/// Fills `sorted`. Returns how much of `kCodeSpace` the codes take, which may be too much.
template <class Meaning>
__device__ int sort_code(const std::uint8_t* lengths, int symbol_count, Meaning meaning,
                         SortedCode& sorted) {
  const int lane = lane_index();
  const bool owns_length = lane <= kLongestCode;
  if (owns_length) sorted.cursors[lane] = 0;
  __syncwarp();
  for (int symbol = lane; symbol < symbol_count; symbol += kWarpLanes) {
    if (lengths[symbol] != 0) atomicAdd(&sorted.cursors[lengths[symbol]], 1);
  }
  __syncwarp();
  const int count = owns_length ? sorted.cursors[lane] : 0;
  const int padding = owns_length ? kLongestCode - lane : 0;
  const int limit = sum_through_lane(count << padding);
  const int end = sum_through_lane(count);
  if (owns_length) {
    sorted.cursors[lane] = end - count;
    sorted.offsets[lane] = end - (limit >> padding);
    sorted.limits[lane] = limit;
  }
  __syncwarp();
  for (int first = 0; first < symbol_count; first += kWarpLanes) {
    const int symbol = first + lane;
    const int length = symbol < symbol_count ? lengths[symbol] : 0;
    const unsigned peers = __match_any_sync(kAllLanes, length);
    const int index = sorted.cursors[length] + __popc(peers & ((1u << lane) - 1));
    __syncwarp();
    if (length != 0) {
      sorted.entries[index] = with_code_bits(meaning(symbol), length);
      if (peers >> lane == 1) sorted.cursors[length] = index + 1;
    }
    __syncwarp();
  }
  return from_last_lane(limit);
}

/// Whether a code may leave bit patterns unused. zlib allows it only if no code is over one bit.
enum class Gaps { refused, allowed_in_one_bit_code };

/// A table indexed by the next `kIndexBits` bits, followed by a subtable for each index that
/// starts longer codes.
template <int kIndexBits, int kSymbols, int kLongest = kLongestCode>
struct HuffmanTable {
  static constexpr int kIndexCount = 1 << kIndexBits;
  // A subtable whose codes have one length has an entry for each. Lengths only rise, so of the
  // others there is at most one of each size.
  static constexpr int kSubtableEntries = kLongest > kIndexBits
                                              ? kSymbols + (2 << (kLongest - kIndexBits))
                                              : 0;

  Entry entries[kIndexCount + kSubtableEntries];

  __device__ Entry look_up(std::uint32_t bits) const {
    const Entry entry = entries[opaque(bits % kIndexCount)];
    if (kSubtableEntries == 0 || !(entry & kLinkFlag)) return entry;
    return entries[(entry >> 16) + (bits >> kIndexBits & entry & (kLinkFlag - 1))];
  }

  /// Returns false if `lengths` do not make a code. `meaning` gives a symbol's entry.
  template <class Meaning>
  __device__ bool build(const std::uint8_t* lengths, int symbol_count, Meaning meaning, Gaps gaps,
                        SortedCode& sorted) {
    if (lane_index() == 0) sorted.next_free_entry = kIndexCount;
    const int used = sort_code(lengths, symbol_count, meaning, sorted);
    const bool may_have_gaps = gaps == Gaps::allowed_in_one_bit_code && used == sorted.limits[1];
    if (used > kCodeSpace || (used < kCodeSpace && !may_have_gaps)) return false;
    fill_index(sorted, used);
    __syncwarp();
    if constexpr (kSubtableEntries > 0) fill_subtables(sorted);
    __syncwarp();
    return true;
  }

 private:
  // Each lane takes a run of consecutive codes, which spreads the reversed ones over the banks.
  __device__ void fill_index(SortedCode& sorted, int used) {
    constexpr int kRun = kIndexCount / kWarpLanes;
    int length = 1;
    int limit = sorted.limits[1];
    int offset = sorted.offsets[1];
    for (int step = 0; step < kRun; ++step) {
      const int prefix = lane_index() * kRun + step;
      const int last_code = ((prefix + 1) << (kLongestCode - kIndexBits)) - 1;
      Entry entry = kInvalidFlag;
      if (last_code < used) {
        while (last_code >= limit) {
          limit = sorted.limits[++length];
          offset = sorted.offsets[length];
        }
        if (length <= kIndexBits) {
          entry = sorted.entries[(last_code >> (kLongestCode - length)) + offset];
        } else {
          const int size = 1 << (length - kIndexBits);
          entry = atomicAdd(&sorted.next_free_entry, size) << 16 | kLinkFlag | (size - 1);
        }
      }
      entries[reversed(prefix, kIndexBits)] = entry;
    }
  }

  __device__ void fill_subtables(const SortedCode& sorted) {
    const int end = sorted.cursors[kLongestCode];
    for (int index = sorted.cursors[kIndexBits] + lane_index(); index < end; index += kWarpLanes) {
      const Entry entry = sorted.entries[index];
      const int length = code_bits_of(entry);
      const std::uint32_t code = reversed(index - sorted.offsets[length], length);
      const Entry link = entries[code % kIndexCount];
      for (Entry slot = code >> kIndexBits; slot <= link % kLinkFlag;
           slot += 1 << (length - kIndexBits)) {
        entries[(link >> 16) + slot] = entry;
      }
    }
  }
};

}  // namespace breakeven::detail::bgzf::cuda
