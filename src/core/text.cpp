#include "core/text.hpp"

#include <fmt/format.h>

#include <charconv>
#include <initializer_list>

namespace breakeven::detail {
namespace {

/// Writes `value` to three digits, in the first of `units` that it fits; each is 1,000 of the last.
std::string with_unit(double value, std::initializer_list<std::string_view> units) {
  const auto* unit = units.begin();
  for (; value >= 999.5 && unit + 1 != units.end(); ++unit) value /= 1000;
  return fmt::format("{:.{}f} {}", value, value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2, *unit);
}

std::string quote_up_to(std::string_view text, std::size_t longest) {
  return fmt::format("{:?}{}", text.substr(0, longest), text.size() > longest ? "..." : "");
}

}  // namespace

std::string format_seconds(double seconds) { return with_unit(seconds * 1e6, {"us", "ms", "s"}); }

std::string format_bytes(double size_bytes) {
  if (size_bytes < 1000) return fmt::format("{:.0f} B", size_bytes);
  return with_unit(size_bytes / 1000, {"kB", "MB", "GB", "TB", "PB", "EB"});
}

std::string quote(std::string_view text) { return quote_up_to(text, 200); }

std::string quote_path(std::string_view path) { return quote_up_to(path, 4096); }

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const std::size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) + 1 - first);
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  text = trim(text);
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return {};
  return value;
}

}  // namespace breakeven::detail
