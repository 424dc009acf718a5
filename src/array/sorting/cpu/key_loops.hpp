#pragma once

#include <cstdint>

#include "array/sorting/keys.hpp"

// Vectorised conversions between real elements, keys and ranks. Keys have 8 bytes for elements of
// 8, and otherwise 4.

namespace breakeven::detail::sorting {

void write_keys(const Keys& keys, std::int64_t first, std::int64_t count, void* words);

/// `sorted` may be `words` if elements are as large as keys.
void write_elements(const Keys& keys, const void* words, std::int64_t count, void* sorted);

/// Complex elements give their major rank.
void write_ranks(const Keys& keys, std::int64_t first, std::int64_t count, std::uint64_t* ranks);

}  // namespace breakeven::detail::sorting
