#pragma once

#include <algorithm>
#include <cstdint>

namespace breakeven::detail {

inline constexpr std::int64_t kKibibyte = 1024;
inline constexpr std::int64_t kMebibyte = 1024 * kKibibyte;

/// The integers from `first` up to, but not including, `last`.
struct Range {
  std::int64_t first = 0;
  std::int64_t last = 0;

  [[nodiscard]] constexpr std::int64_t size() const { return last - first; }
  [[nodiscard]] constexpr bool overlaps(Range other) const {
    return first < other.last && other.first < last;
  }
};

constexpr std::int64_t divide_up(std::int64_t count, std::int64_t divisor) {
  return count / divisor + (count % divisor != 0 ? 1 : 0);
}

constexpr std::int64_t round_up(std::int64_t count, std::int64_t multiple) {
  return divide_up(count, multiple) * multiple;
}

/// Returns the `index`-th of `part_count` nearly equal parts of `count` items.
constexpr Range part_of(std::int64_t count, std::int64_t part_count, std::int64_t index) {
  const std::int64_t size = count / part_count;
  const std::int64_t longer_count = count % part_count;
  return {index * size + std::min(index, longer_count),
          (index + 1) * size + std::min(index + 1, longer_count)};
}

}  // namespace breakeven::detail
