#include "paths/search/characters.hpp"

// The functions that take a locale are POSIX's, which the C++ headers need not declare.
#include <locale.h>  // NOLINT(modernize-deprecated-headers)
#include <wctype.h>  // NOLINT(modernize-deprecated-headers)
#ifdef __APPLE__
#include <xlocale.h>
#endif

#include <algorithm>
#include <array>
#include <utility>

#include "paths/search/pattern.hpp"

namespace breakeven::detail::paths::search {
namespace {

/// Unicode has cases only in its first two planes.
constexpr std::uint32_t kCasedCharacterCount = 0x20000;

constexpr std::array<std::string_view, 12> kClassNames{"alnum", "alpha", "blank", "cntrl",
                                                       "digit", "graph", "lower", "print",
                                                       "punct", "space", "upper", "xdigit"};

locale_t unicode_locale() {
  static const locale_t locale = [] {
    for (const char* name : {"C.UTF-8", "en_US.UTF-8"}) {
      if (const locale_t found = newlocale(LC_CTYPE_MASK, name, locale_t{})) return found;
    }
    return newlocale(LC_CTYPE_MASK, "C", locale_t{});
  }();
  return locale;
}

struct Capital {
  std::uint32_t upper;
  std::uint32_t lower;
};

std::vector<Capital> list_capitals(std::uint32_t character_count) {
  std::vector<Capital> capitals;
  for (std::uint32_t character = 0; character < character_count; ++character) {
    const std::uint32_t lower = to_lower(character);
    if (lower != character) capitals.push_back({character, lower});
  }
  return capitals;
}

/// Most patterns are ASCII, and need not wait for the whole list.
const std::vector<Capital>& capitals(bool is_ascii_enough) {
  static const std::vector<Capital> ascii = list_capitals(kAsciiCount);
  if (is_ascii_enough) return ascii;
  static const std::vector<Capital> all = list_capitals(kCasedCharacterCount);
  return all;
}

CharacterSet list_class(std::string_view name) {
  const locale_t locale = unicode_locale();
  const wctype_t type = wctype_l(std::string(name).c_str(), locale);
  std::vector<Range> ranges;
  for (std::int64_t character = 0; character < kCharacterCount; ++character) {
    if (iswctype_l(static_cast<wint_t>(character), type, locale) == 0) continue;
    if (ranges.empty() || ranges.back().last != character) ranges.push_back({character, character});
    ++ranges.back().last;
  }
  return CharacterSet(std::move(ranges));
}

/// Each class is listed once, when it is first needed.
template <std::size_t index = 0>
std::optional<CharacterSet> find_class(std::string_view name) {
  if constexpr (index == kClassNames.size()) {
    return {};
  } else {
    if (name != kClassNames[index]) return find_class<index + 1>(name);
    static const CharacterSet members = list_class(name);
    return members;
  }
}

}  // namespace

CharacterSet::CharacterSet(std::vector<Range> ranges) {
  std::ranges::sort(ranges, {}, &Range::first);
  for (const Range range : ranges) {
    if (range.size() <= 0) continue;
    if (ranges_.empty() || ranges_.back().last < range.first) ranges_.push_back(range);
    ranges_.back().last = std::max(ranges_.back().last, range.last);
  }
}

std::optional<CharacterSet> CharacterSet::named(std::string_view name) { return find_class(name); }

bool CharacterSet::contains(std::int64_t character) const {
  const auto range = std::ranges::upper_bound(ranges_, character, {}, &Range::last);
  return range != ranges_.end() && range->first <= character;
}

CharacterSet CharacterSet::operator|(const CharacterSet& other) const {
  std::vector<Range> both = ranges_;
  both.insert(both.end(), other.ranges_.begin(), other.ranges_.end());
  return CharacterSet(std::move(both));
}

CharacterSet CharacterSet::operator~() const {
  std::vector<Range> gaps{{0, kCharacterCount}};
  for (const Range range : ranges_) {
    gaps.back().last = range.first;
    gaps.push_back({range.last, kCharacterCount});
  }
  return CharacterSet(std::move(gaps));
}

CharacterSet CharacterSet::in_any_case() const {
  std::vector<Range> gained;
  std::vector<Range> lost;
  for (const auto [upper, lower] :
       capitals(ranges_.empty() || ranges_.back().last <= kAsciiCount)) {
    if (contains(lower) == contains(upper)) continue;
    (contains(lower) ? gained : lost).push_back({upper, upper + 1});
  }
  const CharacterSet kept = lost.empty() ? *this : ~(~*this | CharacterSet(std::move(lost)));
  return kept | CharacterSet(std::move(gained));
}

std::uint32_t to_lower(std::uint32_t character) {
  if (character < kAsciiCount) return character - 'A' < 26 ? character + ('a' - 'A') : character;
  const auto lower =
      static_cast<std::uint32_t>(towlower_l(static_cast<wint_t>(character), unicode_locale()));
  return lower < kAsciiCount ? character : lower;
}

std::string encode(std::uint32_t character) {
  if (character < kAsciiCount || character - kStrayBytes < 256) {
    return {static_cast<char>(character & 0xFF)};
  }
  const std::size_t size_bytes = character < 0x800 ? 2 : character < 0x10000 ? 3 : 4;
  std::string bytes(size_bytes, '\0');
  for (std::size_t at = size_bytes - 1; at > 0; --at, character >>= 6) {
    bytes[at] = static_cast<char>(0x80 | (character & 0x3F));
  }
  bytes[0] = static_cast<char>((0xF00U >> size_bytes & 0xFF) | character);
  return bytes;
}

}  // namespace breakeven::detail::paths::search
