#pragma once

#include <cstdint>

#include "paths/cuda/lookup_kernel.hpp"
#include "paths/shortcut.hpp"
#include "paths/walker.hpp"

// Looks up a batch of paths.
//
// Ownership: each thread resolves one path at a time, and each warp a tile of consecutive ones, so
// that offsets and answers coalesce and the tile's bytes are one stretch of memory.
//
// Speed: bound by scattered reads. A path of 65 bytes costs about six 64-byte lines of memory: one
// and a quarter for itself, its offset and its answer; one for the bucket; one and a half for the
// record; two for the directory. The L1 cache serves one line a cycle, so a warp's scattered load
// takes 32, whatever its width. Texts are therefore read in aligned words of 8 bytes and shifted
// into place, about 40 loads a path. Resident warps hide the latency, and need no cooperation.
//
// Invariants:
// - No offset is trusted, be it the batch's or the index's. A bad one sets the tile's fault.
// - Nothing is read outside the batch's bytes, or past the padding of a section.
// - Each answer and each fault has one writer.

namespace breakeven::detail::paths::cuda {

/// The read-only cache suits only memory that is constant for as long as the kernel runs.
template <bool kIsConstant, class T>
__device__ T load(const T* address) {
  if constexpr (kIsConstant) {
    return __ldg(address);
  } else {
    return *address;
  }
}

/// Reads a text of any alignment. It loads only aligned words that hold some of the text.
template <bool kIsConstant>
class WordReader {
 public:
  __device__ WordReader(const char* text, int length)
      : skipped_(static_cast<int>(reinterpret_cast<std::uintptr_t>(text) % 8)),
        left_(length),
        next_(reinterpret_cast<const Word*>(text - skipped_)),
        held_(length > 0 ? load<kIsConstant>(next_) : 0) {}

  [[nodiscard]] __device__ bool has_more() const { return left_ > 0; }

  /// Returns the next 8 bytes, with zeros for those after the end.
  __device__ std::uint64_t read() {
    const Word following = skipped_ + left_ > 8 ? load<kIsConstant>(++next_) : 0;
    Word word = held_ >> 8 * skipped_ | following << 1 << (63 - 8 * skipped_);
    if (left_ < 8) word &= (Word{1} << 8 * left_) - 1;
    held_ = following;
    left_ -= 8;
    return word;
  }

 private:
  using Word = unsigned long long;  // NOLINT(google-runtime-int): what __ldg takes.

  int skipped_;
  int left_;
  const Word* next_;
  Word held_;
};

template <bool kIsConstant>
struct WordBytes {
  __device__ static std::uint64_t sum(const std::uint32_t* keys, const char* text, int length) {
    std::uint64_t sum = 0;
    for (WordReader<kIsConstant> reader(text, length); reader.has_more(); keys += 2) {
      const std::uint64_t word = reader.read();
      sum += (word & UINT32_MAX) * keys[0] + (word >> 32) * keys[1];
    }
    return sum;
  }

  __device__ static bool are_equal(const char* left, const char* right, int length) {
    WordReader<kIsConstant> left_reader(left, length);
    WordReader<kIsConstant> right_reader(right, length);
    std::uint64_t difference = 0;
    while (left_reader.has_more()) difference |= left_reader.read() ^ right_reader.read();
    return difference == 0;
  }

  __device__ static int last_slash(const char* text, int length) {
    while (--length >= 0 && text[length] != '/') {
    }
    return length;
  }

  __device__ static bool has_nul(const char* text, int length) {
    bool found = false;
    for (int at = 0; at < length; ++at) found |= text[at] == 0;
    return found;
  }

  __device__ static int slot_of(const Bucket& bucket, std::uint32_t tag) {
    const uint4 tags = load<kIsConstant>(reinterpret_cast<const uint4*>(bucket.tags));
    const std::uint32_t pairs[] = {tags.x, tags.y, tags.z, tags.w};
    int found = kBucketSlots;
    for (int slot = kBucketSlots - 1; slot >= 0; --slot) {
      if ((pairs[slot / 2] >> slot % 2 * 16 & UINT16_MAX) == tag) found = slot;
    }
    return found;
  }

  __device__ static RecordHead head_of(const char* record) {
    static_assert(kRecordIdAt == 0 && kRecordDirectoryAt == 4 && kRecordKindAt == 8 &&
                  kRecordNameLengthAt == 9);
    WordReader<kIsConstant> reader(record, kRecordNameAt);
    const std::uint64_t numbers = reader.read();
    const std::uint64_t bytes = reader.read();
    return {static_cast<std::uint32_t>(numbers), static_cast<std::uint32_t>(numbers >> 32),
            static_cast<std::uint8_t>(bytes), static_cast<std::uint8_t>(bytes >> 8)};
  }
};

/// Says whether the aligned words that hold a path lie in the batch, as all but those at its ends
/// do.
__device__ inline bool has_whole_words(const PackedBatch& batch, std::int64_t first,
                                       std::int64_t last) {
  const auto skipped = static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(batch.bytes) % 8);
  return (skipped + first) / 8 * 8 >= skipped &&
         (skipped + last + 7) / 8 * 8 <= skipped + batch.size_bytes;
}

/// Every thread of the grid calls it, in blocks of `kThreads`.
template <int kThreads, bool kIsConstant>
__device__ __forceinline__ void look_up(const LookupArguments& arguments) {
  __shared__ std::uint32_t keys[kKeyCount];
  for (auto word = static_cast<int>(threadIdx.x); word < kKeyCount; word += kThreads) {
    keys[word] = word_key(arguments.hash_seed, word);
  }
  __syncthreads();
  Tree tree = arguments.tree;
  tree.keys = keys;
  const PackedBatch& batch = arguments.batch;
  const NoGuard guard{};
  const Shortcut<WordBytes<kIsConstant>, NoGuard> shortcut(tree, guard, arguments.follows);

  static_assert(kTilePaths == 32, "a tile is a warp's");
  const int lane = static_cast<int>(threadIdx.x % kTilePaths);
  const std::int64_t stride = std::int64_t{gridDim.x} * kThreads;
  for (std::int64_t path = arguments.first_path + std::int64_t{blockIdx.x} * kThreads + threadIdx.x;
       path - lane < arguments.last_path; path += stride) {
    bool has_bad_offsets = false;
    std::int64_t answer = kUndecided;
    if (path < arguments.last_path) {
      const std::int64_t first = batch.offset(path);
      const std::int64_t last = batch.offset(path + 1);
      has_bad_offsets = !batch.holds(first, last);
      if (!has_bad_offsets) {
        const char* const text = batch.bytes + first;
        if (has_whole_words(batch, first, last)) answer = shortcut.resolve(text, last - first);
        if (answer == kUndecided) {
          answer = Walker<NoGuard>(tree, guard).resolve(text, last - first, arguments.follows);
        }
      }
      arguments.answers[path] = answer;
    }
    const int faults = (__any_sync(~0U, has_bad_offsets) ? kBadOffsetsFault : 0) |
                       (__any_sync(~0U, answer == kDamaged) ? kDamageFault : 0);
    if (lane == 0) arguments.faults[path / kTilePaths] = static_cast<std::uint8_t>(faults);
  }
}

// NOLINTNEXTLINE(misc-definitions-in-headers): one file includes it for each compiler.
__global__ void __launch_bounds__(kLookupThreads, 3)
    look_up_paths(const LookupArguments arguments) {
  look_up<kLookupThreads, true>(arguments);
}

}  // namespace breakeven::detail::paths::cuda
