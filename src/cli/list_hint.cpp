#include "cli/list_hint.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstddef>

#include "core/text.hpp"

namespace breakeven::cli {

std::string rooted(std::string_view base, std::string_view path) {
  return std::string(path.starts_with('/') ? "" : base).append(path);
}

void ListHint::consider(std::string_view line) {
  if (lines_left_ == 0 || !text_.empty()) return;
  --lines_left_;
  const auto exists = [&](std::string_view path) {
    return !path.empty() && index_.lookup(rooted(base_, path)) >= 0;
  };
  const auto suggest = [&](std::string_view reading, std::string_view advice) {
    if (!text_.empty() || !exists(reading)) return;
    text_ = fmt::format("{} is missing, but {} is there. {}", detail::quote_path(line),
                        detail::quote_path(reading), advice);
  };
  const std::string_view bare = detail::trim(line);
  suggest(bare, "White space counts as part of a name.");

  std::string slashed(line);
  std::ranges::replace(slashed, '\\', '/');
  suggest(slashed, "Only / separates names.");

  constexpr std::string_view kOnePath = "A line has to hold a path and nothing else.";
  if (bare.size() > 2 && bare.front() == '"' && bare.back() == '"') {
    suggest(bare.substr(1, bare.size() - 2), kOnePath);
  }
  suggest(bare.substr(0, bare.find_first_of(",;\t")), kOnePath);
  suggest(bare.substr(bare.find_last_of(",;\t *") + 1), kOnePath);

  const std::size_t slash = line.find('/', line.find_first_not_of("./"));
  if (!exists(line.substr(0, slash))) {
    suggest(line.substr(slash + 1), "Paths begin inside the indexed directory.");
  }
}

}  // namespace breakeven::cli
