#pragma once

#include <array>
#include <bitset>
#include <span>
#include <string_view>
#include <vector>

#include "breakeven/array.hpp"

// Einstein summation names axes by labels. The 52 letters come first, in the order of ASCII, and
// then the axes of the ellipsis, from its last one backwards.

namespace breakeven::detail::linalg {

inline constexpr std::size_t kLetterCount = 52;
inline constexpr std::size_t kLabelCount = kLetterCount + kMaxAxes;

using LabelSet = std::bitset<kLabelCount>;
using LabelLengths = std::array<std::int64_t, kLabelCount>;

struct Subscripts {
  std::vector<Shape> inputs;  ///< The label of each axis of each operand.
  Shape output;
  LabelLengths lengths;  ///< After broadcasting.
};

/// @throws ValueError if `text` is malformed or does not fit the operands.
Subscripts parse_subscripts(std::string_view text, std::span<const Array> operands);

inline LabelSet set_of(const Shape& labels) {
  LabelSet set;
  for (const std::int64_t label : labels) set.set(static_cast<std::size_t>(label));
  return set;
}

}  // namespace breakeven::detail::linalg
