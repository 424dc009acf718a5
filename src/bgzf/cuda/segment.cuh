#pragma once

#include "bgzf/cuda/deflate_header.cuh"
#include "bgzf/cuda/tokens.cuh"

// One thread decodes one segment of a DEFLATE block's tokens.

namespace breakeven::detail::bgzf::cuda {

// Fewer threads waste less on corrections, but take longer over a launch of few blocks.
inline constexpr int kDecodeThreads = 128;
inline constexpr int kMostSegmentUnits = 12;

/// Each thread's words lie in one column, and so in one bank. The last token runs into one more
/// unit.
using SegmentWords = std::uint32_t[2 * (kMostSegmentUnits + 1)][kDecodeThreads];

/// A position is a bit of the segment, plus one of these flags once decoding has met its code.
/// That puts it past every segment's end, so the loops need no other test.
inline constexpr int kStopFlags = kEndFlag | kInvalidFlag;
static_assert((kMostSegmentUnits + 1) * kUnitBits < kEndFlag);

struct Token {
  int advance;  ///< What it adds to a position.
  int length;
  int value;  ///< As in `Tokens::values`.
};

/// The tokens that start in a segment, given where the first does. A code that stops decoding
/// counts as a literal.
struct Path {
  int start;
  int end;
  int token_count;
  int byte_count;
};

class Segment {
 public:
  /// Loads `unit_count` units from `first_unit` on, or as many as the stream has.
  __device__ Segment(const BitStream& stream, int first_unit, int unit_count, const Codes& codes,
                     SegmentWords& words)
      : codes_(codes),
        column_(in_register(&words[0][thread_index()])),
        stop_(min(unit_count * kUnitBits, stream.end_bit - first_unit * kUnitBits)) {
    if (stop_ <= 0) return;
#pragma unroll 6
    for (int index = 0; index <= unit_count; ++index) {
      const uint2 unit = stream.unit(first_unit + index);
      words[2 * index][thread_index()] = unit.x;
      words[2 * index + 1][thread_index()] = unit.y;
    }
  }

  __device__ Path follow(int start) const {
    Path path{start, start, 0, 0};
    while (path.end < stop_) {
      const Token token = read(path.end);
      path.end += token.advance;
      path.byte_count += token.length;
      ++path.token_count;
    }
    return path;
  }

  /// Makes `path` equal `follow(start)`. Two paths soon meet and then stay together, so it is
  /// enough to walk both, the one behind first, until they do.
  __device__ void correct(Path& path, int start) const {
    int old_position = path.start;
    int new_position = start;
    while (old_position != new_position && min(old_position, new_position) < stop_) {
      const bool is_new = new_position < old_position;
      const Token token = read(min(old_position, new_position));
      const int sign = is_new ? 1 : -1;
      new_position += is_new ? token.advance : 0;
      old_position += is_new ? 0 : token.advance;
      path.byte_count += sign * token.length;
      path.token_count += sign;
    }
    path.start = start;
    if (old_position != new_position) path.end = new_position;
  }

  /// Stores the tokens of `path`, of which the first is number `index` and gives plain byte
  /// `offset`. Returns false if a match reaches before the block.
  __device__ bool write(const Path& path, int index, int offset, Tokens& tokens) const {
    // Scattered stores are slow, so values go out in aligned groups, and starts a word at a time.
    constexpr int kGroup = 4;
    std::int16_t* const values = in_register(tokens.values + index);
    std::uint32_t* const start_words = in_register(tokens.starts);
    const int head_count = -index & (kGroup - 1);
    int group_last = head_count + kGroup - 1;
    uint2 group{0, 0};
    std::uint32_t starts = 0;
    int position = path.start;
    int least_source = 0;
    for (int own = 0; own < path.token_count; ++own) {
      const Token token = read(position);
      position += token.advance;
      least_source = min(least_source, offset + token.value);

      group = {__funnelshift_r(group.x, group.y, 16), __funnelshift_r(group.y, token.value, 16)};
      if (own < head_count) values[own] = token.value;
      if (own == group_last) {
        *reinterpret_cast<uint2*>(values + own - (kGroup - 1)) = group;
        group_last += kGroup;
      }

      starts |= 1u << (offset & 31);
      const int word = offset >> 5;
      offset += token.length;
      if (offset >> 5 != word) {
        atomicOr(start_words + word, starts);
        starts = 0;
      }
    }
    if (starts != 0) atomicOr(start_words + (offset >> 5), starts);
    for (int back = 1; back <= (path.token_count - head_count) % kGroup; ++back) {
      values[path.token_count - back] = group.y >> 16;
      group = {group.x << 16, __funnelshift_l(group.x, group.y, 16)};
    }
    return least_source >= 0;
  }

 private:
  __device__ Token read(int position) const {
    const std::uint32_t* words = column_ + opaque(position >> 5) * kDecodeThreads;
    const std::uint32_t bits = __funnelshift_r(words[0], words[kDecodeThreads], position);
    const std::uint32_t later_bits =
        __funnelshift_r(words[kDecodeThreads], words[2 * kDecodeThreads], position);
    constexpr Entry kAdvanceMask = kWidthMask | kStopFlags;
    const Entry first = codes_.literals.look_up(bits);
    Token token{static_cast<int>(first & kAdvanceMask), 1, static_cast<int>(first >> 16)};
    if (first & kMatchFlag) {
      const std::uint32_t distance_bits = __funnelshift_r(bits, later_bits, first);
      const Entry second = codes_.distances.look_up(distance_bits);
      token.advance += static_cast<int>(second & kAdvanceMask);
      token.length = value_of(first, bits);
      token.value = -value_of(second, distance_bits);
    }
    return token;
  }

  const Codes& codes_;
  const std::uint32_t* column_;
  int stop_;
};

}  // namespace breakeven::detail::bgzf::cuda
