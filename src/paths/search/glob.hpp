#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "breakeven/paths.hpp"
#include "paths/search/characters.hpp"

namespace breakeven::detail::paths::search {

/// A query's pattern, read. A substring is a glob with a star at either end.
struct Glob {
  /// Each takes one character.
  std::vector<CharacterSet> steps;
  /// Whether a star comes before each step, and then whether one comes after the last.
  std::vector<bool> stars{false};
  bool is_bytewise = false;  ///< It is not UTF-8, so neither are names taken to be.
  bool is_for_path = false;
};

/// Follows fnmatch(3). @throws ValueError naming `op` if the pattern is malformed or too long.
Glob read_glob(std::string_view op, const breakeven::paths::Query& query);

/// If the pattern starts with the real location of a scanned tree, returns the query that means the
/// same from the index's root.
std::optional<breakeven::paths::Query> without_location(breakeven::paths::Query query,
                                                        std::string_view location);

}  // namespace breakeven::detail::paths::search
