#pragma once

#include "bgzf/cuda/bit_stream.cuh"
#include "bgzf/cuda/huffman_table.cuh"

// One warp reads the header of a DEFLATE block (RFC 1951, 3.2.3 to 3.2.7) and builds its tables.

namespace breakeven::detail::bgzf::cuda {

inline constexpr int kEndSymbol = 256;
inline constexpr int kLiteralSymbols = 286;  ///< Lengths included. The fixed code has two more.
inline constexpr int kDistanceSymbols = 30;  ///< Here too.
inline constexpr int kLengthSymbols = 19;    ///< Of the code in which code lengths are sent.

struct Codes {
  HuffmanTable<10, kLiteralSymbols + 2> literals;
  HuffmanTable<8, kDistanceSymbols + 2> distances;
};

enum class BlockType { stored, fixed, dynamic, invalid };

struct DeflateHeader {
  BlockType type;
  bool is_final;
  int data_bit;
  int stored_bytes;
};

/// Shared memory that is needed only while a header is read.
struct HeaderSpace {
  // 63 bits of alignment, 74 before the lengths, at most 7 for each of 316, and a look ahead.
  static constexpr int kUnits = 40;

  std::uint32_t words[2 * kUnits];
  std::uint8_t lengths[kLiteralSymbols + kDistanceSymbols + 4];
  HuffmanTable<7, kLengthSymbols, 7> length_code;
  SortedCode sorted;

  __device__ std::uint32_t peek(int bit) const {
    return __funnelshift_r(words[bit >> 5], words[(bit >> 5) + 1], bit);
  }
};

struct LiteralMeaning {
  __device__ Entry operator()(int symbol) const {
    if (symbol < kEndSymbol) return make_entry(symbol, 0);
    if (symbol == kEndSymbol) return kEndFlag;
    if (symbol >= kLiteralSymbols) return kInvalidFlag;
    if (symbol == kLiteralSymbols - 1) return make_entry(258, 0) | kMatchFlag;
    const int rank = symbol - kEndSymbol - 1;
    if (rank < 4) return make_entry(3 + rank, 0) | kMatchFlag;
    const int extra_bits = rank / 4 - 1;
    return make_entry(3 + ((4 + rank % 4) << extra_bits), extra_bits) | kMatchFlag;
  }
};

struct DistanceMeaning {
  __device__ Entry operator()(int symbol) const {
    if (symbol >= kDistanceSymbols) return kInvalidFlag;
    if (symbol < 2) return make_entry(1 + symbol, 0);
    const int extra_bits = symbol / 2 - 1;
    return make_entry(1 + ((2 + symbol % 2) << extra_bits), extra_bits);
  }
};

/// A length, or how often to repeat the last length (`kMatchFlag`) or zero (`kEndFlag`).
struct LengthMeaning {
  __device__ Entry operator()(int symbol) const {
    if (symbol <= kLongestCode) return make_entry(symbol, 0);
    if (symbol == 16) return make_entry(3, 2) | kMatchFlag;
    return (symbol == 17 ? make_entry(3, 3) : make_entry(11, 7)) | kEndFlag;
  }
};

__device__ inline bool build_codes(int literal_count, int distance_count, HeaderSpace& space,
                                   Codes& codes) {
  constexpr Gaps kGaps = Gaps::allowed_in_one_bit_code;
  return space.lengths[kEndSymbol] != 0 &&
         codes.literals.build(space.lengths, literal_count, LiteralMeaning{}, kGaps,
                              space.sorted) &&
         codes.distances.build(space.lengths + literal_count, distance_count, DistanceMeaning{},
                               kGaps, space.sorted);
}

__device__ inline void build_fixed_codes(HeaderSpace& space, Codes& codes) {
  for (int symbol = lane_index(); symbol < kMostSymbols; symbol += kWarpLanes) {
    space.lengths[symbol] = symbol < 144 ? 8 : symbol < 256 ? 9 : symbol < 280 ? 7 : 8;
  }
  space.lengths[kMostSymbols + lane_index()] = 5;
  __syncwarp();
  build_codes(kMostSymbols, kDistanceSymbols + 2, space, codes);
}

/// One thread reads `count` lengths over zeros. Returns the bit after them, or -1 if they are bad.
__device__ inline int read_lengths(int bit, int count, HeaderSpace& space) {
  int index = 0;
  int previous = -1;
  while (index < count) {
    const std::uint32_t bits = space.peek(bit);
    const Entry entry = space.length_code.look_up(bits);
    bit += width_of(entry);
    if (!(entry & (kMatchFlag | kEndFlag))) {
      previous = static_cast<int>(entry >> 16);
      space.lengths[index++] = previous;
      continue;
    }
    const int end = index + value_of(entry, bits);
    if (entry & kEndFlag) previous = 0;
    if (end > count || previous < 0) return -1;
    if (previous != 0) {
#pragma unroll 1
      for (; index < end; ++index) space.lengths[index] = previous;
    }
    index = end;
  }
  return bit;
}

/// Returns the bit of `space.words` after the codes' description, or -1 if that is bad.
__device__ inline int read_dynamic_codes(int bit, HeaderSpace& space, Codes& codes) {
  const int lane = lane_index();
  const std::uint32_t counts = space.peek(bit);
  const int literal_count = 257 + (counts & 31);
  const int distance_count = 1 + (counts >> 5 & 31);
  const int sent_count = 4 + (counts >> 10 & 15);
  if (literal_count > kLiteralSymbols || distance_count > kDistanceSymbols) return -1;
  bit += 14;

  if (lane < kLengthSymbols) {
    // They come in the order 16, 17, 18, 0, 8, 7, 9, 6, 10 and so on, outwards.
    const int outwards = lane % 2 == 0 ? 6 + lane / 2 : 9 - lane / 2;
    const int symbol = lane < 3 ? 16 + lane : lane == 3 ? 0 : outwards;
    space.lengths[symbol] = lane < sent_count ? space.peek(bit + 3 * lane) & 7 : 0;
  }
  bit += 3 * sent_count;
  if (!space.length_code.build(space.lengths, kLengthSymbols, LengthMeaning{}, Gaps::refused,
                               space.sorted)) {
    return -1;
  }

  const int count = literal_count + distance_count;
  for (int index = lane; index < count; index += kWarpLanes) space.lengths[index] = 0;
  __syncwarp();
  if (lane == 0) bit = read_lengths(bit, count, space);
  __syncwarp();
  bit = __shfl_sync(kAllLanes, bit, 0);
  return bit >= 0 && build_codes(literal_count, distance_count, space, codes) ? bit : -1;
}

/// Reads the header at `bit`. The caller checks that it, and any stored bytes, end in the stream.
__device__ inline DeflateHeader read_header(const BitStream& stream, int bit, bool has_fixed_codes,
                                            HeaderSpace& space, Codes& codes) {
  const int first_unit = bit / kUnitBits;
  const int origin = first_unit * kUnitBits;
  for (int index = lane_index(); index < HeaderSpace::kUnits; index += kWarpLanes) {
    const uint2 unit = stream.unit(first_unit + index);
    space.words[2 * index] = unit.x;
    space.words[2 * index + 1] = unit.y;
  }
  __syncwarp();

  const std::uint32_t bits = space.peek(bit - origin);
  DeflateHeader header{static_cast<BlockType>(bits >> 1 & 3), (bits & 1) != 0, bit + 3, 0};
  if (header.type == BlockType::stored) {
    const int size_bit = (header.data_bit + 7) & ~7;
    const std::uint32_t sizes = space.peek(size_bit - origin);
    header.data_bit = size_bit + 32;
    header.stored_bytes = static_cast<int>(sizes & 0xffff);
    if ((sizes & 0xffff) != ~sizes >> 16) header.type = BlockType::invalid;
  } else if (header.type == BlockType::fixed) {
    if (!has_fixed_codes) build_fixed_codes(space, codes);
  } else if (header.type == BlockType::dynamic) {
    const int end = read_dynamic_codes(header.data_bit - origin, space, codes);
    header.data_bit = origin + end;
    if (end < 0) header.type = BlockType::invalid;
  }
  return header;
}

}  // namespace breakeven::detail::bgzf::cuda
