#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "paths/search/pattern.hpp"

namespace breakeven::detail::paths::search {

/// Matches the paths of directories against a pattern of one word. Depth first, each path starts
/// much as the last one did, so only the rest of it is read.
class DirectoryStates {
 public:
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): a place is written before it is read.
  explicit DirectoryStates(const Pattern& pattern) : pattern_(pattern) {
    at_name_[0].start_in(pattern, "", 0);
  }

  /// Returns the furthest state in a directory, whose stored path lies in `texts`.
  int furthest_in(std::string_view path) {
    std::size_t first = shared_length(path);
    const bool is_below_last = first == last_.size() && first < path.size() && path[first] == '/';
    if (is_below_last && first > 0) {
      ++first;
    } else {
      while (first > 0 && path[first - 1] != '/') --first;
    }
    States<1> states = at_name_[first];
    while (!path.empty() && first <= path.size()) {
      const std::size_t last = std::min(path.find('/', first), path.size());
      states.take(pattern_, path.data() + first, static_cast<int>(last - first));
      states.take(pattern_, '/');
      first = last + 1;
      at_name_[first] = states;
    }
    last_ = path;
    return states.furthest(pattern_);
  }

 private:
  [[nodiscard]] std::size_t shared_length(std::string_view path) const {
    const std::size_t most = std::min(path.size(), last_.size());
    for (std::size_t at = 0; at < most; at += 8) {
      if (const std::uint64_t bits = load_eight(&path[at]) ^ load_eight(&last_[at])) {
        return std::min(at + static_cast<std::size_t>(std::countr_zero(bits)) / 8, most);
      }
    }
    return most;
  }

  const Pattern& pattern_;
  std::string_view last_;
  /// The states at each place in `last_` where a name starts, and after its end and a slash.
  std::array<States<1>, kLongestPath + 2> at_name_;
};

}  // namespace breakeven::detail::paths::search
