#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "paths/hash.hpp"
#include "paths/image.hpp"

// Builds and checks the hash table that lookups probe.

namespace breakeven::detail::paths {

/// The `word_key` of each position.
using Keys = std::array<std::uint32_t, kKeyCount>;

Keys keys_for(std::uint64_t seed);

std::int64_t table_bytes(std::int64_t entry_count);

/// Fills the zeroed `table` of an image whose texts, records and starts are complete, and returns
/// the header's `hash_seed`. Both depend on those sections alone, not on the number of threads.
std::uint64_t fill_table(const Image& image, std::span<char> table, int threads);

/// Says whether the table leads to each entry, and holds nothing else.
bool is_table_sound(const Image& image);

}  // namespace breakeven::detail::paths
