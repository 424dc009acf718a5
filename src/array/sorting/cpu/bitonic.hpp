#pragma once

#include <cstdint>

namespace breakeven::detail::sorting {

/// Sorts a few `std::uint32_t` or `std::uint64_t` with no branch on their values. Even with the
/// padding that it needs, that takes less than quicksort's last levels.
template <class Word>
struct BitonicSort {
  static constexpr std::int64_t kMostCount = 8192 / sizeof(Word);

  void (*sort)(Word* words, std::int64_t count) = nullptr;
  std::int64_t least_count = 0;  ///< Fewer would be mostly padding.
};

/// Returns that for this machine's instruction set. It has no function if vectors are too narrow.
template <class Word>
BitonicSort<Word> bitonic_sort();

}  // namespace breakeven::detail::sorting
