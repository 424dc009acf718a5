#pragma once

#include <cstdint>
#include <cstring>

#include "core/host_device.hpp"

// Steps that list positions: those of a mask's true elements, and those that `repeat` reads.

namespace breakeven::detail {

/// A byte can count the true elements of a block.
inline constexpr std::int64_t kMaskBlockLength = 128;

/// Counts the true elements of one block.
struct CountTrue {
  const std::uint8_t* mask;
  std::int64_t size;
  std::int64_t* counts;

  BREAKEVEN_HOST_DEVICE void operator()(std::int64_t block) const {
    const std::int64_t left = size - block * kMaskBlockLength;
    const std::uint8_t* flags = mask + block * kMaskBlockLength;
    counts[block] = left >= kMaskBlockLength ? count(flags, kMaskBlockLength) : count(flags, left);
  }

  BREAKEVEN_HOST_DEVICE static std::uint8_t count(const std::uint8_t* flags, std::int64_t length) {
    std::uint8_t total = 0;
    for (std::int64_t index = 0; index < length; ++index) total += flags[index] != 0 ? 1 : 0;
    return total;
  }
};

/// Lists, for the true elements of one block, their positions or else their `values`.
template <class Word>
struct ListTrue {
  const std::uint8_t* mask;
  std::int64_t size;
  const std::int64_t* starts;  ///< The prefix sum of the blocks' counts.
  const Word* values;
  Word* list;

  BREAKEVEN_HOST_DEVICE void operator()(std::int64_t block) const {
    const std::int64_t end = starts[block + 1];
    std::int64_t next = starts[block];
    std::int64_t at = block * kMaskBlockLength;
    const bool is_sparse = end - next <= kFewTrue;
    // Eight at a time, while that cannot write past the block's part of the list.
    for (; end - next >= (is_sparse ? 1 : 8) && at + 8 <= size; at += 8) {
      std::uint64_t flags = 0;
      memcpy(&flags, mask + at, sizeof flags);
      if (!is_sparse) {
        for (int lane = 0; lane < 8; ++lane) next = visit(at + lane, next);
      } else if (flags != 0) {
        for (int lane = 0; lane < 8 && next < end; ++lane) next = visit(at + lane, next);
      }
    }
    for (; next < end; ++at) next = visit(at, next);
  }

 private:
  /// Up to this count, most of a block can be skipped.
  static constexpr std::int64_t kFewTrue = 4;

  /// Returns where the next entry goes. A false element's is overwritten, which needs no branch.
  [[nodiscard]] BREAKEVEN_HOST_DEVICE std::int64_t visit(std::int64_t at, std::int64_t next) const {
    list[next] = values == nullptr ? static_cast<Word>(at) : values[at];
    return next + (mask[at] != 0 ? 1 : 0);
  }
};

/// Splits the index of the leading axis off a row-major position.
struct SplitPosition {
  std::int64_t* positions;
  std::int64_t* leading;
  std::int64_t row_size;

  BREAKEVEN_HOST_DEVICE void operator()(std::int64_t index) const {
    const std::int64_t position = positions[index];
    const std::int64_t row = position / row_size;
    leading[index] = row;
    positions[index] = position - row * row_size;
  }
};

/// Finds, for one run of results, the entries that they repeat.
struct ListRepeats {
  const std::int64_t* starts;  ///< The prefix sum of the entries' counts.
  std::int64_t entry_count;
  std::int64_t run_length;
  std::int64_t* positions;

  BREAKEVEN_HOST_DEVICE void operator()(std::int64_t run) const {
    const std::int64_t first = run * run_length;
    const std::int64_t total = starts[entry_count];
    const std::int64_t last = total - first < run_length ? total : first + run_length;
    std::int64_t entry = 0;
    for (std::int64_t beyond = entry_count; beyond - entry > 1;) {
      const std::int64_t middle = entry + (beyond - entry) / 2;
      (starts[middle] <= first ? entry : beyond) = middle;
    }
    // Marking where each entry starts, and carrying the marks on, needs no branch on the counts.
    for (std::int64_t index = first; index < last; ++index) positions[index] = entry;
    for (std::int64_t next = entry + 1; starts[next] < last; ++next) positions[starts[next]] = next;
    for (std::int64_t index = first + 1; index < last; ++index) {
      entry = positions[index] > entry ? positions[index] : entry;
      positions[index] = entry;
    }
  }
};

}  // namespace breakeven::detail
