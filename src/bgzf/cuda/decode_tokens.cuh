#pragma once

#include "bgzf/cuda/segment.cuh"

namespace breakeven::detail::bgzf::cuda {

struct DecodeSpace {
  static constexpr int kWarps = kDecodeThreads / kWarpLanes;

  Codes codes;
  union {
    HeaderSpace header_space;
    SegmentWords segment_words;
  };
  DeflateHeader header;
  int path_ends[kDecodeThreads];
  int verdicts[kWarps];
  int token_sums[kWarps];
  int byte_sums[kWarps];
};

/// Decodes one BGZF block. Every thread holds the same state and takes the same branches.
class BlockDecoder {
 public:
  __device__ BlockDecoder(const std::uint8_t* packed, const Block& block, Tokens& tokens,
                          DecodeSpace& space)
      : stream_(BitStream::of(packed, block)),
        plain_bytes_(static_cast<int>(block.plain_bytes)),
        tokens_(tokens),
        space_(space),
        bit_(stream_.first_bit) {}

  /// Returns whether the data is valid, ends in its last byte and gives the declared size.
  __device__ bool decode() {
    auto* starts = reinterpret_cast<uint4*>(tokens_.starts);
    for (int index = thread_index(); index * 128 < plain_bytes_; index += kDecodeThreads) {
      starts[index] = uint4{0, 0, 0, 0};
    }
    bool has_fixed_codes = false;
    for (bool is_final = false; !is_final;) {
      __syncthreads();
      if (warp_index() == 0) {
        const DeflateHeader header =
            read_header(stream_, bit_, has_fixed_codes, space_.header_space, space_.codes);
        if (lane_index() == 0) space_.header = header;
      }
      __syncthreads();
      const DeflateHeader header = space_.header;
      is_final = header.is_final;
      bit_ = header.data_bit;
      if (header.type == BlockType::invalid) return false;
      if (header.type == BlockType::stored) {
        if (!copy_stored(header.stored_bytes)) return false;
      } else {
        has_fixed_codes = header.type == BlockType::fixed;
        if (!decode_coded()) return false;
      }
    }
    return stream_.end_bit - bit_ < 8 && byte_count_ == plain_bytes_;
  }

 private:
  // A shorter segment would end before a wrong guess has met the right path.
  static constexpr int kFewestSegmentUnits = 4;
  static constexpr int kWindowUnits = kDecodeThreads * kMostSegmentUnits;

  enum class Outcome { unfinished, finished, invalid };

  __device__ static int divide_up(int count, int size) { return (count + size - 1) / size; }

  __device__ bool copy_stored(int size) {
    const int end = byte_count_ + size;
    if (bit_ + 8 * size > stream_.end_bit || end > plain_bytes_) return false;
    for (int index = thread_index(); index < size; index += kDecodeThreads) {
      tokens_.values[token_count_ + index] = stream_.byte(bit_ / 8 + index);
    }
    for (int word = byte_count_ / 32 + thread_index(); word * 32 < end; word += kDecodeThreads) {
      const std::uint32_t from_first = ~0u << max(byte_count_ - word * 32, 0);
      const std::uint32_t until_end = ~0u >> max(word * 32 + 32 - end, 0);
      atomicOr(&tokens_.starts[word], from_first & until_end);
    }
    bit_ += 8 * size;
    token_count_ += size;
    byte_count_ = end;
    return true;
  }

  // Work past the end code is wasted. Looking only a little further than the last DEFLATE block
  // was long keeps the waste in proportion when there are thousands.
  __device__ bool decode_coded() {
    const int first_bit = bit_;
    Outcome outcome = Outcome::unfinished;
    while (outcome == Outcome::unfinished) {
      if (bit_ >= stream_.end_bit) return false;
      const int units_left = divide_up(stream_.end_bit, kUnitBits) - bit_ / kUnitBits;
      const int even_share = divide_up(units_left, divide_up(units_left, kWindowUnits));
      outcome = decode_window(min(even_share, reach_units_));
      reach_units_ = min(8 * reach_units_, kWindowUnits);
    }
    reach_units_ = max(2 * (bit_ - first_bit) / kUnitBits, kFewestSegmentUnits);
    return outcome == Outcome::finished && bit_ <= stream_.end_bit;
  }

  __device__ Outcome decode_window(int unit_count) {
    const int thread = thread_index();
    const int segment_units = max(divide_up(unit_count, kDecodeThreads), kFewestSegmentUnits);
    const int segment_bits = segment_units * kUnitBits;
    const int segment_count = divide_up(unit_count, segment_units);
    const int first_unit = bit_ / kUnitBits;
    const Segment segment(stream_, first_unit + thread * segment_units,
                          thread < segment_count ? segment_units : 0, space_.codes,
                          space_.segment_words);
    Path path = segment.follow(thread == 0 ? bit_ % kUnitBits : 0);
    const int last = join_paths(segment, segment_bits, segment_count, path);
    const int end = space_.path_ends[last];
    if (end & kInvalidFlag) return Outcome::invalid;

    if (thread > last) {
      path = Path{};
    } else if (path.end & kEndFlag) {
      --path.token_count;
      --path.byte_count;
    }
    const PrefixSum tokens = sum_over_threads(path.token_count, space_.token_sums);
    const PrefixSum bytes = sum_over_threads(path.byte_count, space_.byte_sums);
    if (byte_count_ + bytes.total > plain_bytes_) return Outcome::invalid;
    const bool is_valid =
        segment.write(path, token_count_ + tokens.before, byte_count_ + bytes.before, tokens_);
    if (__syncthreads_or(!is_valid)) return Outcome::invalid;

    token_count_ += tokens.total;
    byte_count_ += bytes.total;
    bit_ = first_unit * kUnitBits + last * segment_bits + (end & ~kStopFlags);
    return end & kEndFlag ? Outcome::finished : Outcome::unfinished;
  }

  /// Corrects the paths until each starts where the one before it ends, up to the first that stops
  /// or the last of all. Returns that one's thread. Each round settles at least one more.
  __device__ int join_paths(const Segment& segment, int segment_bits, int segment_count,
                            Path& path) {
    const int thread = thread_index();
    for (;;) {
      space_.path_ends[thread] = path.end;
      __syncthreads();
      const int previous_end = thread > 0 ? space_.path_ends[thread - 1] : kStopFlags;
      const int start = previous_end - segment_bits;
      const bool is_wrong =
          thread < segment_count && !(previous_end & kStopFlags) && start != path.start;
      const bool is_last = (path.end & kStopFlags) || thread == segment_count - 1;
      // The least verdict is odd if a last path comes before every wrong one.
      int verdict = is_wrong ? 2 * thread : is_last ? 2 * thread + 1 : 2 * kDecodeThreads;
      verdict = __reduce_min_sync(kAllLanes, verdict);
      if (lane_index() == 0) space_.verdicts[warp_index()] = verdict;
      __syncthreads();
      for (const int other : space_.verdicts) verdict = min(verdict, other);
      if (verdict % 2 == 1) return verdict / 2;
      if (is_wrong) segment.correct(path, start);
    }
  }

  const BitStream stream_;
  const int plain_bytes_;
  Tokens& tokens_;
  DecodeSpace& space_;
  int bit_;
  int token_count_ = 0;
  int byte_count_ = 0;
  int reach_units_ = kWindowUnits;
};

// Undoes the Huffman coding of each block, and makes every check but the CRC.
//
// Ownership: a thread block takes one BGZF block, a window at a time, and each thread one segment
// of the window. A thread guesses that a token starts at its segment's first bit. A wrong guess
// soon falls into step, so a round or two of corrections gives the true starts and counts. A last
// pass stores the tokens.
//
// Speed: bound by integer instructions, since each token is decoded between two and three times.
// Shared memory holds no output, so ten blocks run at once and hide each other's serial headers. A
// code that never falls into step takes a round per segment, as if one thread did the work twice.
//
// Invariants:
// - Every window and header consumes input, and no loop continues past the input's end.
// - Tokens are stored only once their bytes are known to fit the declared size.
// - If `is_bad` is 0, the tokens cover the plain bytes exactly and no match reaches before them.
static __global__ void __launch_bounds__(kDecodeThreads, 10)
    decode_tokens(const std::uint8_t* __restrict__ packed, const Block* __restrict__ blocks,
                  Tokens* __restrict__ tokens, std::uint8_t* __restrict__ is_bad) {
  __shared__ DecodeSpace space;
  const Block block = blocks[blockIdx.x];
  const bool is_valid = block.packed_bytes <= kMostBlockBytes &&
                        block.plain_bytes <= kMostBlockBytes &&
                        BlockDecoder(packed, block, tokens[blockIdx.x], space).decode();
  if (thread_index() == 0) is_bad[blockIdx.x] = !is_valid;
}

}  // namespace breakeven::detail::bgzf::cuda
