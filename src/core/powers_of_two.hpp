#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

namespace breakeven::detail {

/// Returns the largest power of two that exceeds neither `count` nor `most`, or else 1.
constexpr std::int64_t power_of_two_within(std::int64_t count, std::int64_t most) {
  return static_cast<std::int64_t>(
      std::bit_floor(static_cast<std::uint64_t>(std::clamp<std::int64_t>(count, 1, most))));
}

}  // namespace breakeven::detail
