#pragma once

#include <cstdint>

namespace breakeven::detail::sorting {

/// Highway's vectorised quicksort of `std::uint32_t` or `std::uint64_t`, on one thread.
template <class Word>
struct Quicksort {
  void (*sort)(Word* words, std::int64_t count);
  /// Moves the words up to `pivot` to the front, and returns their number. Needs 1,024 or more.
  std::int64_t (*partition)(Word* words, std::int64_t count, Word pivot);
};

/// Returns that for this machine's instruction set.
template <class Word>
Quicksort<Word> quicksort();

}  // namespace breakeven::detail::sorting
