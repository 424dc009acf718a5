#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/arithmetic.hpp"

// Sets of Unicode characters. What the C library knows of those beyond ASCII is asked of its UTF-8
// locale, whatever the process's own; without one they have no case and are in no class.

namespace breakeven::detail::paths::search {

class CharacterSet {
 public:
  CharacterSet() = default;
  explicit CharacterSet(std::vector<Range> ranges);

  /// Returns the class of this name, such as "alpha", if there is one.
  static std::optional<CharacterSet> named(std::string_view name);

  /// Ascending, with gaps between them.
  [[nodiscard]] const std::vector<Range>& ranges() const { return ranges_; }
  [[nodiscard]] bool contains(std::int64_t character) const;

  [[nodiscard]] CharacterSet operator|(const CharacterSet& other) const;
  [[nodiscard]] CharacterSet operator~() const;
  /// Returns the characters whose lower case is in this set.
  [[nodiscard]] CharacterSet in_any_case() const;

 private:
  std::vector<Range> ranges_;
};

/// No other character becomes an ASCII one, although Unicode makes "k" of the Kelvin sign.
std::uint32_t to_lower(std::uint32_t character);

/// Returns a character's UTF-8, or the stray byte that it stands for.
std::string encode(std::uint32_t character);

}  // namespace breakeven::detail::paths::search
