#include "paths/search/glob.hpp"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "core/fail.hpp"
#include "core/text.hpp"
#include "paths/search/pattern.hpp"

namespace breakeven::detail::paths::search {
namespace {

using breakeven::paths::Query;

constexpr std::string_view kWildcards = "*?[";

bool is_glob(const Query& query) {
  return query.syntax == Query::Syntax::automatic
             ? query.pattern.find_first_of(kWildcards) != std::string::npos
             : query.syntax == Query::Syntax::glob;
}

Character first_character(std::string_view text, bool is_bytewise) {
  return read_character(text.data(), static_cast<int>(text.size()), is_bytewise);
}

bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    const Character character = first_character(text, false);
    if (character.code >= kAsciiCount && character.size_bytes == 1) return false;
    text.remove_prefix(static_cast<std::size_t>(character.size_bytes));
  }
  return true;
}

class GlobReader {
 public:
  GlobReader(std::string_view op, const Query& query)
      : op_(op), query_(query), rest_(query.pattern) {
    glob_.is_bytewise = !is_utf8(rest_);
    glob_.is_for_path = query.whole_path || rest_.find('/') != std::string_view::npos;
  }

  Glob read_substring() && {
    glob_.stars.back() = true;
    while (!rest_.empty()) add_character(take_character());
    glob_.stars.back() = true;
    return std::move(glob_);
  }

  Glob read_glob() && {
    // Relative paths start at the root, as in lookups. Else they could match nothing.
    if (rest_.starts_with("./")) {
      rest_.remove_prefix(1);
    } else if (rest_.find('/') != std::string_view::npos && rest_.find_first_of("/*?[\\") != 0) {
      add_character('/');
    }
    while (!rest_.empty()) {
      if (skip("*")) {
        glob_.stars.back() = true;
      } else if (skip("?")) {
        add_step(~CharacterSet());
      } else if (std::optional<CharacterSet> members = take_brackets()) {
        add_step(std::move(*members));
      } else {
        if (rest_ == "\\") refuse("it ends with a backslash. Write two to match one");
        add_character(take_escaped());
      }
    }
    return std::move(glob_);
  }

 private:
  [[noreturn]] void refuse(std::string_view cause) const {
    fail<ValueError>("{}: cannot read the pattern {}: {}.", op_, quote(query_.pattern), cause);
  }

  bool skip(std::string_view start) {
    if (!rest_.starts_with(start)) return false;
    rest_.remove_prefix(start.size());
    return true;
  }

  std::uint32_t take_character() {
    const Character character = first_character(rest_, glob_.is_bytewise);
    rest_.remove_prefix(static_cast<std::size_t>(character.size_bytes));
    return character.code;
  }

  std::uint32_t take_escaped() {
    if (rest_.size() > 1) skip("\\");
    return take_character();
  }

  [[nodiscard]] Range between(std::uint32_t first, std::uint32_t last) const {
    if (query_.ignore_case) return {to_lower(first), to_lower(last) + 1};
    return {first, last + 1};
  }

  [[nodiscard]] CharacterSet set_of(std::vector<Range> ranges) const {
    const CharacterSet set(std::move(ranges));
    return query_.ignore_case ? set.in_any_case() : set;
  }

  void add_step(CharacterSet members) {
    glob_.steps.push_back(std::move(members));
    glob_.stars.push_back(false);
  }

  void add_character(std::uint32_t character) { add_step(set_of({between(character, character)})); }

  /// Takes "[:alpha:]" or the like, if it comes next.
  std::optional<CharacterSet> take_class() {
    if (!rest_.starts_with("[:")) return {};
    const std::size_t end = rest_.find_first_not_of("abcdefghijklmnopqrstuvwxyz", 2);
    if (end == std::string_view::npos || !rest_.substr(end).starts_with(":]")) return {};
    const std::string_view name = rest_.substr(2, end - 2);
    std::optional<CharacterSet> members = CharacterSet::named(name);
    if (!members) refuse(fmt::format("there is no class {}", quote(name)));
    rest_.remove_prefix(end + 2);
    return members;
  }

  /// Takes one character in brackets, which may be written as "[.c.]" or "[=c=]".
  std::uint32_t take_member() {
    const std::string_view before = rest_;
    for (const auto& [opening, closing] : {std::pair{"[.", ".]"}, std::pair{"[=", "=]"}}) {
      if (skip(opening) && !rest_.empty()) {
        const std::uint32_t character = take_character();
        if (skip(closing)) return character;
      }
      rest_ = before;
    }
    return take_escaped();
  }

  /// Takes a set in brackets, if one comes next. A bracket that is never closed stands for itself.
  std::optional<CharacterSet> take_brackets() {
    const std::string_view before = rest_;
    if (!skip("[")) return {};
    const bool is_negated = skip("!") || skip("^");
    std::vector<CharacterSet> classes;
    std::vector<Range> ranges;
    while (!rest_.empty()) {
      if (std::optional<CharacterSet> named = take_class()) {
        classes.push_back(std::move(*named));
      } else {
        const std::uint32_t first = take_member();
        const bool is_range = rest_.size() > 1 && rest_[1] != ']' && skip("-");
        ranges.push_back(between(first, is_range ? take_member() : first));
      }
      if (skip("]")) {
        CharacterSet members = set_of(std::move(ranges));
        for (const CharacterSet& named : classes) members = members | named;
        return is_negated ? ~members : members;
      }
    }
    rest_ = before;
    return {};
  }

  std::string_view op_;
  const Query& query_;
  std::string_view rest_;
  Glob glob_;
};

}  // namespace

Glob read_glob(std::string_view op, const Query& query) {
  if (query.pattern.size() > kLongestPattern) {
    fail<ValueError>("{}: the pattern has {} bytes, and the limit is {}.", op, query.pattern.size(),
                     kLongestPattern);
  }
  return is_glob(query) ? GlobReader(op, query).read_glob()
                        : GlobReader(op, query).read_substring();
}

std::optional<Query> without_location(Query query, std::string_view location) {
  if (location.size() < 2 || !query.pattern.starts_with(std::string(location) + '/')) return {};
  query.pattern.erase(0, location.size());
  if (!is_glob(query)) {
    // What followed the location has to start the path.
    std::string glob;
    for (const char letter : query.pattern) {
      if (letter == '\\' || kWildcards.find(letter) != std::string_view::npos) glob += '\\';
      glob += letter;
    }
    query.pattern = glob + '*';
  }
  query.syntax = Query::Syntax::glob;
  return query;
}

}  // namespace breakeven::detail::paths::search
