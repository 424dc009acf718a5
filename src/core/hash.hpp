#pragma once

#include <cstdint>
#include <string_view>

// Hashes that stay the same between runs, since they name what the cache holds.

namespace breakeven::detail {

std::uint64_t hash_bytes(std::string_view bytes, std::uint64_t seed = 0);

/// Returns a hash of `seed` followed by `values`, which are integers or enumerators.
template <class... Values>
std::uint64_t hash_values(std::uint64_t seed, Values... values) {
  const std::uint64_t words[] = {static_cast<std::uint64_t>(values)...};
  return hash_bytes({reinterpret_cast<const char*>(words), sizeof words}, seed);
}

}  // namespace breakeven::detail
