#include "array/sorting/cpu/search.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "array/sorting/cpu/key_loops.hpp"

namespace breakeven::detail::sorting {
namespace {

/// So many searches take each step together, with no branch, and their cache misses overlap.
constexpr std::int64_t kGroupSize = 64;

template <class RankAt>
void search_group(const Search& search, RankAt rank_at, std::int64_t first, std::int64_t count) {
  std::array<std::uint64_t, kGroupSize> ranks;
  write_ranks(search.values, first, count, ranks.data());
  // The right side of a rank is the left side of the next, and the largest has no next.
  const std::uint64_t offset = search.answer == Answer::right ? 1 : 0;
  std::array<std::uint64_t, kGroupSize> bounds;
  std::array<std::int64_t, kGroupSize> positions;
  for (std::int64_t index = 0; index < count; ++index) {
    bounds[index] = ranks[index] + offset;
    positions[index] = 0;
  }
  for (std::int64_t rest = search.length; rest > 0; rest /= 2) {
    const std::int64_t half = rest / 2;
    for (std::int64_t index = 0; index < count; ++index) {
      const bool is_before = rank_at(positions[index] + half) < bounds[index];
      positions[index] += (rest - half) & -static_cast<std::int64_t>(is_before);
    }
  }
  const std::int64_t length = search.length;
  if (search.answer <= Answer::right) {
    auto* results = static_cast<std::int64_t*>(search.results) + first;
    for (std::int64_t index = 0; index < count; ++index) {
      results[index] = bounds[index] < offset ? length : positions[index];
    }
    return;
  }
  auto* results = static_cast<bool*>(search.results) + first;
  const std::uint64_t last_number = search.values.code.last_number;
  const bool invert = search.answer == Answer::is_no_member;
  for (std::int64_t index = 0; index < count; ++index) {
    const bool is_found = rank_at(std::min(positions[index], length - 1)) == ranks[index];
    results[index] = (is_found && ranks[index] <= last_number) != invert;
  }
}

template <class RankAt>
void search_all(const Search& search, RankAt rank_at, std::int64_t count, double weight) {
  const double seconds = core_seconds({.operations = weight * static_cast<double>(count)});
  parallel_for(count, spread_for(seconds), [&](Range range) {
    for (std::int64_t first = range.first; first < range.last; first += kGroupSize) {
      search_group(search, rank_at, first, std::min(kGroupSize, range.last - first));
    }
  });
}

}  // namespace

void search_on_cpu(Queue& queue, const Search& search, std::int64_t count, double weight) {
  const auto step_count =
      static_cast<std::int64_t>(std::bit_width(static_cast<std::uint64_t>(search.length)));
  if (count < kGroupSize || count < search.length / std::max<std::int64_t>(step_count, 1)) {
    const auto rank_at = [keys = search.sorted](std::int64_t index) {
      return keys.code.rank(keys.key(index));
    };
    return search_all(search, rank_at, count, weight);
  }
  // There are more steps than elements, so it pays to rank each element once.
  auto* ranks = queue.scratch<std::uint64_t>(search.length);
  const double seconds = core_seconds({.bytes = 16 * static_cast<double>(search.length)});
  parallel_for(search.length, spread_for(seconds), [&](Range range) {
    write_ranks(search.sorted, range.first, range.size(), ranks + range.first);
  });
  search_all(
      search, [ranks](std::int64_t index) { return ranks[index]; }, count, weight);
}

}  // namespace breakeven::detail::sorting
