#pragma once

#include <cstdint>

#include "array/indexing/loops.hpp"

// The steps of a gather or a scatter. A pick is one position of the broadcast index arrays.

namespace breakeven::detail {

/// Returns a number that is negative exactly if `index` is not in [-length, length).
BREAKEVEN_HOST_DEVICE inline std::int64_t bounds_sign(std::int64_t index, std::int64_t length) {
  const auto bits = static_cast<std::uint64_t>(index);
  const auto count = static_cast<std::uint64_t>(length);
  return static_cast<std::int64_t>((bits + count) | (count - 1 - bits));
}

/// Adds what one index array contributes to the offset of each pick. A call does one run of the
/// innermost loop.
struct AddOffsets {
  /// Through the indices. If there are none, these are the contributions themselves.
  Loops loops;
  const std::int64_t* indices;
  std::int64_t length;
  std::int64_t stride;
  std::int64_t run_length;
  std::int64_t runs_per_row;
  bool is_first;
  std::int64_t* offsets;
  int* is_out_of_bounds;

  BREAKEVEN_HOST_DEVICE void operator()(std::int64_t run) const {
    const std::int64_t row_length = loops.lengths[loops.last];
    const std::int64_t step = loops.strides[loops.last];
    const std::int64_t row = loops.last == 0 ? 0 : run / runs_per_row;
    const std::int64_t column = (run - row * runs_per_row) * run_length;
    const std::int64_t count = row_length - column < run_length ? row_length - column : run_length;
    const std::int64_t start = loops.offset_of(row * row_length + column);
    // Unsigned, because an index that is out of bounds may overflow.
    auto* sums = reinterpret_cast<std::uint64_t*>(offsets) + row * row_length + column;
    if (indices == nullptr) {
      for (std::int64_t pick = 0; pick < count; ++pick) {
        sums[pick] = static_cast<std::uint64_t>(start + pick * step);
      }
      return;
    }
    const std::int64_t axis_length = length;
    const auto axis_stride = static_cast<std::uint64_t>(stride);
    std::int64_t signs = 0;
    for (std::int64_t pick = 0; pick < count; ++pick) {
      const std::int64_t index = indices[start + pick * step];
      signs |= bounds_sign(index, axis_length);
      const auto position = static_cast<std::uint64_t>(index + (index < 0 ? axis_length : 0));
      sums[pick] = (is_first ? 0 : sums[pick]) + position * axis_stride;
    }
    if (signs >= 0) return;
#ifdef __CUDA_ARCH__
    *is_out_of_bounds = 1;
#else
    __atomic_store_n(is_out_of_bounds, 1, __ATOMIC_RELAXED);
#endif
  }
};

/// A hash table that keeps, for each offset, the last pick that has it. A call enters one pick.
/// A slot holds a pick plus one, and only ever changes to a later pick of the same offset.
struct LastPicks {
  using Slot = unsigned long long;  // The type of CUDA's atomics.

  const std::int64_t* offsets;
  Slot* slots;  ///< Zeros at first, and at least twice as many as there are picks.
  int slot_bits;

  BREAKEVEN_HOST_DEVICE void operator()(std::int64_t pick) const {
    const Slot own = static_cast<Slot>(pick) + 1;
    Slot* slot = home_of(pick);
    for (Slot expected = 0;;) {
      const Slot found = exchange_if(slot, expected, own);
      if (found == expected) return;
      if (offsets[found - 1] != offsets[pick]) {
        slot = after(slot);
      } else if (found > own) {
        return;
      } else {
#ifdef __CUDA_ARCH__
        atomicMax(slot, own);  // Many threads may want this slot, and each would have to retry.
        return;
#else
        expected = found;
#endif
      }
    }
  }

  /// Call it once all picks have been entered.
  [[nodiscard]] BREAKEVEN_HOST_DEVICE bool is_last(std::int64_t pick) const {
    const Slot* slot = home_of(pick);
    while (offsets[*slot - 1] != offsets[pick]) slot = after(slot);
    return *slot == static_cast<Slot>(pick) + 1;
  }

 private:
  [[nodiscard]] BREAKEVEN_HOST_DEVICE Slot* home_of(std::int64_t pick) const {
    constexpr Slot kGoldenRatio = 0x9E3779B97F4A7C15;
    const Slot product = static_cast<Slot>(offsets[pick]) * kGoldenRatio;
    // One product alone would crowd the multiples of some strides together.
    return slots + (((product ^ (product >> 32)) * kGoldenRatio) >> (64 - slot_bits));
  }

  [[nodiscard]] BREAKEVEN_HOST_DEVICE Slot* after(const Slot* slot) const {
    return slots + ((slot - slots + 1) & ((std::int64_t{1} << slot_bits) - 1));
  }

  /// Returns what the slot held.
  // NOLINTNEXTLINE(readability-non-const-parameter): the built-in writes it.
  BREAKEVEN_HOST_DEVICE static Slot exchange_if(Slot* slot, Slot expected, Slot wanted) {
#ifdef __CUDA_ARCH__
    return atomicCAS(slot, expected, wanted);
#else
    __atomic_compare_exchange_n(slot, &expected, wanted, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    return expected;
#endif
  }
};

/// Moves elements between the indexed array and a listed one: the result of a gather, or the source
/// of a scatter. Both are walked as outer loops, then picks, then inner loops. Strides count bytes.
/// A call moves one element.
struct Transfer {
  Loops outer;
  Loops inner;
  char* indexed = nullptr;

  /// Pick `i` lies `picks[i] * pick_stride` into the indexed array, after `wrap_length` has been
  /// added to a negative `picks[i]`.
  const std::int64_t* picks = nullptr;
  std::int64_t pick_count = 0;
  std::int64_t pick_stride = 0;
  std::int64_t wrap_length = 0;

  char* listed = nullptr;
  std::int64_t listed_outer_stride = 0;
  std::int64_t listed_pick_stride = 0;
  std::int64_t listed_inner_stride = 0;

  bool is_gather = true;
  /// For a scatter in which two picks may write different values to one element.
  bool needs_order = false;
  LastPicks last_picks = {};

  int item_bytes = 0;
  int word_bytes = 0;  ///< What elements are aligned to: the size of a complex number's parts.

  [[nodiscard]] BREAKEVEN_HOST_DEVICE std::int64_t offset_of_pick(std::int64_t pick) const {
    const std::int64_t index = picks[pick];
    return (index + (index < 0 ? wrap_length : 0)) * pick_stride;
  }

  BREAKEVEN_HOST_DEVICE void operator()(std::int64_t index) const {
    const std::int64_t row = inner.size == 1 ? index : index / inner.size;
    const std::int64_t column = index - row * inner.size;
    const std::int64_t block = outer.size == 1 ? 0 : row / pick_count;
    const std::int64_t pick = row - block * pick_count;
    if (needs_order && !last_picks.is_last(pick)) return;
    char* there = indexed + outer.offset_of(block) + offset_of_pick(pick) + inner.offset_of(column);
    char* here = listed + block * listed_outer_stride + pick * listed_pick_stride +
                 column * listed_inner_stride;
    const char* source = is_gather ? there : here;
    char* target = is_gather ? here : there;
    switch (word_bytes) {
      case 1:
        return move<std::uint8_t>(source, target);
      case 2:
        return move<std::uint16_t>(source, target);
      case 4:
        return move<std::uint32_t>(source, target);
      default:
        return move<std::uint64_t>(source, target);
    }
  }

 private:
  template <class Word>
  BREAKEVEN_HOST_DEVICE void move(const char* source, char* target) const {
    const auto* from = reinterpret_cast<const Word*>(source);
    auto* to = reinterpret_cast<Word*>(target);
    to[0] = from[0];
    if (item_bytes > word_bytes) to[1] = from[1];
  }
};

}  // namespace breakeven::detail
