#pragma once

#include "array/sorting/keys.hpp"

namespace breakeven::detail::sorting {

/// Sorts each row of `std::uint32_t` or `std::uint64_t`. Several threads serve only a single row.
template <class Word>
void sort_words(Word* words, Rows rows, int thread_count);

}  // namespace breakeven::detail::sorting
