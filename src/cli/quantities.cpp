#include "cli/quantities.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "core/fail.hpp"
#include "core/text.hpp"

namespace breakeven::cli {
namespace {

using detail::fail;
using detail::quote;
using detail::trim;

/// Removes the marks between the thousands of the whole number that `text` begins with.
std::string without_groups(std::string_view text) {
  std::string plain(trim(text));
  if (plain.starts_with('0')) return plain;
  for (std::size_t mark = plain.find_first_not_of(kDigits);
       mark > 0 && mark < plain.size() &&
       std::string_view(",_' ").find(plain[mark]) != plain.npos &&
       std::min(plain.find_first_not_of(kDigits, mark + 1), plain.size()) == mark + 4;
       mark += 3) {
    plain.erase(mark, 1);
  }
  return plain;
}

/// Units are those of coreutils: M and MiB are powers of 1,024, and MB one of 1,000.
std::optional<double> bytes_in(std::string_view unit) {
  for (const std::string_view name : {"", "b", "c", "byte", "bytes"}) {
    if (unit == name) return 1;
  }
  const std::size_t prefix = std::string_view("kmgtp").find(unit.front());
  unit.remove_prefix(1);
  if (prefix == unit.npos || !(unit.empty() || unit == "b" || unit == "i" || unit == "ib"))
    return {};
  // std::pow would put libm ahead of libc in the loader's search, which slows bgzip's start by 1%.
  double bytes = 1;
  for (std::size_t power = 0; power <= prefix; ++power) bytes *= unit == "b" ? 1000 : 1024;
  return bytes;
}

std::int64_t parse_size(std::string_view part, std::string_view whole) {
  const std::string plain = without_groups(part);
  std::string_view rest = plain;
  const std::optional<double> number = take_number(rest);
  const std::optional<double> unit_bytes = bytes_in(lower_case(rest));
  if (!number || !unit_bytes || *number < 0 || *number * *unit_bytes >= 0x1p63 ||
      (*unit_bytes == 1 && *number != std::floor(*number))) {
    fail<ValueError>(
        "{} is not a size. Write +10M for more, -1.5G for less, 1k..4k for a range, or 0 for "
        "exactly that.",
        quote(whole));
  }
  if (*unit_bytes > 1 && std::ranges::count(part, ',') == 1) {
    fail<ValueError>("the comma in {} could mean two things. Leave it out, or write a point.",
                     quote(whole));
  }
  return std::llround(*number * *unit_bytes);
}

}  // namespace

bool remove_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::optional<double> take_number(std::string_view& text) {
  const std::string digits(text.substr(0, text.find_first_not_of("0123456789.+-eE")));
  char* end = nullptr;
  const double value = std::strtod(digits.c_str(), &end);
  if (end == digits.c_str() || !std::isfinite(value)) return {};
  text = trim(text.substr(static_cast<std::size_t>(end - digits.c_str())));
  return value;
}

std::string lower_case(std::string_view text) {
  std::string lower(trim(text));
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return lower;
}

std::vector<std::string> split_at_commas(std::string_view text) {
  std::vector<std::string> parts;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(',', start), text.size());
    parts.emplace_back(trim(text.substr(start, end - start)));
    start = end + 1;
  }
  return parts;
}

double parse_number(std::string_view text) {
  std::string_view rest = trim(text);
  const std::optional<double> number = take_number(rest);
  if (number && rest.empty()) return *number;
  fail<ValueError>("{} is not a finite number. Write one such as 0.25, with a point, or 1e-3.",
                   quote(text));
}

std::int64_t parse_count(std::string_view text, std::int64_t least) {
  const std::string plain = without_groups(text);
  std::optional<std::int64_t> count = detail::parse_integer(plain);
  std::string_view rest = plain;
  // To many people "1.000" is a thousand.
  if (const auto number = take_number(rest);
      !count && number && rest.empty() && *number == std::floor(*number) &&
      std::abs(*number) < 0x1p63 && !plain.ends_with(".000")) {
    count = static_cast<std::int64_t>(*number);
  }
  if (!count) {
    fail<ValueError>("{} is not a whole number below 9e18. Write one such as 1000 or 1e6.",
                     quote(text));
  }
  if (*count < least) fail<ValueError>("it must be at least {}, but is {}.", least, *count);
  return *count;
}

SizeRange parse_size_range(std::string_view text) {
  std::string_view rest = trim(text);
  const auto size = [&](std::string_view part) { return parse_size(part, text); };
  if (remove_prefix(rest, ">=")) return {.min_bytes = size(rest)};
  if (remove_prefix(rest, "<=") || remove_prefix(rest, "..")) return {.max_bytes = size(rest)};
  if (remove_prefix(rest, ">") || remove_prefix(rest, "+")) return {.min_bytes = size(rest) + 1};
  if (remove_prefix(rest, "<") || remove_prefix(rest, "-")) {
    if (size(rest) == 0) fail<ValueError>("no size is less than zero.");
    return {.max_bytes = size(rest) - 1};
  }
  if (rest.ends_with("..")) return {.min_bytes = size(rest.substr(0, rest.size() - 2))};
  for (const std::string_view mark : {"..", "-"}) {
    const std::size_t at = rest.find(mark);
    if (at == rest.npos) continue;
    const std::string_view first = trim(rest.substr(0, at));
    const std::string_view last = rest.substr(at + mark.size());
    const SizeRange range{size(first), size(last)};
    if (range.min_bytes > range.max_bytes)
      fail<ValueError>("{} ends before it begins.", quote(text));
    // "1-2M" may well mean from 1M.
    if (range.min_bytes > 0 && kDigits.find(first.back()) != kDigits.npos &&
        lower_case(last).find_first_of("kmgp") != std::string::npos) {
      fail<ValueError>("give both ends of {} a unit, as in 1M..2M or 100B..2M.", quote(text));
    }
    return range;
  }
  remove_prefix(rest, "=");
  return {size(rest), size(rest)};
}

}  // namespace breakeven::cli
