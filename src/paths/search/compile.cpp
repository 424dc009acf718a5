#include "paths/search/compile.hpp"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <string>

namespace breakeven::detail::paths::search {
namespace {

/// What the UTF-8 of all of a step's characters has in common. Empty if that is of no use.
struct Spelling {
  std::string values;
  std::string masks;
  bool is_exact = false;  ///< No other character fits it.
};

bool is_slash(const CharacterSet& step) {
  return step.ranges().size() == 1 && step.ranges()[0].size() == 1 && step.contains('/');
}

/// Enough for the digits. Larger sets have too little in common.
constexpr std::int64_t kMostSpelledCharacters = 16;

Spelling spell(const CharacterSet& step) {
  std::vector<std::string> members;
  for (const Range range : step.ranges()) {
    if (std::ssize(members) + range.size() > kMostSpelledCharacters) return {};
    for (std::int64_t character = range.first; character < range.last; ++character) {
      members.push_back(encode(static_cast<std::uint32_t>(character)));
    }
  }
  // A slash may be taken before the name begins.
  if (members.empty() || step.contains('/')) return {};
  Spelling spelling{members[0], std::string(members[0].size(), '\xFF')};
  int free_bit_count = 0;
  for (const std::string& member : members) {
    if (member.size() != members[0].size()) return {};
    for (std::size_t at = 0; at < member.size(); ++at) {
      const int differing = (member[at] ^ members[0][at]) & spelling.masks[at] & 0xFF;
      free_bit_count += std::popcount(static_cast<unsigned>(differing));
      spelling.masks[at] = static_cast<char>(spelling.masks[at] & ~differing);
      spelling.values[at] = static_cast<char>(spelling.values[at] & ~differing);
    }
  }
  spelling.is_exact = std::ssize(members) == std::int64_t{1} << free_bit_count;
  return spelling;
}

/// Returns the longest literal that starts with the step `first`.
Literal literal_from(const Glob& glob, const std::vector<Spelling>& spellings, std::size_t first) {
  Literal literal{};
  bool is_exact = true;
  std::size_t last = first;
  for (; last < spellings.size() && (last == first || !glob.stars[last]); ++last) {
    const Spelling& spelling = spellings[last];
    const auto size_bytes = static_cast<int>(spelling.values.size());
    if (size_bytes == 0 || literal.size_bytes + size_bytes > Literal::kMostBytes) break;
    std::ranges::copy(spelling.values,
                      reinterpret_cast<char*>(literal.values) + literal.size_bytes);
    std::ranges::copy(spelling.masks, reinterpret_cast<char*>(literal.masks) + literal.size_bytes);
    literal.size_bytes += size_bytes;
    is_exact &= spelling.is_exact;
  }
  if (literal.size_bytes == 0) return {};
  const bool is_last = last == spellings.size();
  literal.state = static_cast<int>(first);
  literal.starts_name =
      !glob.stars[first] && (first == 0 ? !glob.is_for_path : is_slash(glob.steps[first - 1]));
  literal.ends_name = is_last && !glob.stars[last];
  literal.is_decisive = is_exact && is_last && (literal.starts_name || glob.stars[first]);
  return literal;
}

/// Chooses among the steps that a name may take. One that is tied to an end of the name is quicker
/// to test and rarer, and a later one is less likely to have been passed in the directory's path.
Literal choose_literal(const Glob& glob, std::size_t first_name_state) {
  std::vector<Spelling> spellings;
  spellings.reserve(glob.steps.size());
  for (const CharacterSet& step : glob.steps) spellings.push_back(spell(step));
  const auto merit = [](const Literal& literal) {
    return std::popcount(literal.masks[0]) + std::popcount(literal.masks[1]) +
           (literal.starts_name || literal.ends_name ? 16 : 0);
  };
  Literal best{};
  for (std::size_t first = first_name_state; first < spellings.size(); ++first) {
    const Literal literal = literal_from(glob, spellings, first);
    if (merit(literal) >= merit(best)) best = literal;
  }
  return best;
}

/// Returns the first character of each interval beyond ASCII that every step treats alike.
std::vector<std::int64_t> cut_into_intervals(const Glob& glob) {
  std::vector<std::int64_t> firsts{kAsciiCount};
  for (const CharacterSet& step : glob.steps) {
    for (const Range range : step.ranges()) {
      for (const std::int64_t edge : {range.first, range.last}) {
        if (edge > kAsciiCount && edge < kCharacterCount) firsts.push_back(edge);
      }
    }
  }
  std::ranges::sort(firsts);
  firsts.erase(std::unique(firsts.begin(), firsts.end()), firsts.end());
  return firsts;
}

}  // namespace

Pattern compile(const Glob& glob, std::vector<std::uint64_t>& tables) {
  const std::size_t step_count = glob.steps.size();
  const std::size_t word_count = step_count / 64 + 1;
  const std::vector<std::int64_t> intervals = cut_into_intervals(glob);
  const auto row_of = [&](std::int64_t character) {
    if (character < kAsciiCount) return static_cast<std::size_t>(1 + character);
    const auto interval = std::ranges::lower_bound(intervals, character) - intervals.begin();
    return 1 + kAsciiCount + static_cast<std::size_t>(interval);
  };
  const auto add_state = [&](std::size_t row, std::size_t state) {
    tables[row * word_count + state / 64] |= std::uint64_t{1} << state % 64;
  };
  tables.assign(row_of(kCharacterCount) * word_count, 0);
  std::size_t first_name_state = 0;
  for (std::size_t state = 0; state <= step_count; ++state) {
    if (glob.stars[state]) add_state(0, state);
    if (state == 0) continue;
    const CharacterSet& step = glob.steps[state - 1];
    if (is_slash(step)) first_name_state = state;
    for (const Range range : step.ranges()) {
      const std::size_t last_row = row_of(range.last);
      for (std::size_t row = row_of(range.first); row < last_row; ++row) add_state(row, state);
    }
  }
  tables.insert(tables.end(), intervals.begin(), intervals.end());
  return {.tables = tables.data(),
          .word_count = static_cast<int>(word_count),
          .interval_count = static_cast<std::uint32_t>(intervals.size()),
          .deep_directory_count = 0,
          .final_state = static_cast<int>(step_count),
          .first_name_state = static_cast<int>(first_name_state),
          .ends_with_star = glob.stars.back(),
          .is_bytewise = glob.is_bytewise,
          .is_for_path = glob.is_for_path,
          .literal = choose_literal(glob, first_name_state)};
}

}  // namespace breakeven::detail::paths::search
