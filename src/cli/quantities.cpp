#include "cli/quantities.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdlib>
#include <ctime>
#include <initializer_list>
#include <limits>
#include <utility>

#include "cli/process.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"

namespace breakeven::cli {
namespace {

using detail::fail;
using detail::quote;
using detail::trim;

constexpr std::string_view kDigits = "0123456789";
constexpr std::int64_t kLargest = std::numeric_limits<std::int64_t>::max();
constexpr std::int64_t kNanosecondsPerSecond = 1'000'000'000;

bool remove_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

/// Reads the decimal number that `text` begins with, and leaves the rest.
std::optional<double> take_number(std::string_view& text) {
  const std::string digits(text.substr(0, text.find_first_not_of("0123456789.+-eE")));
  char* end = nullptr;
  const double value = std::strtod(digits.c_str(), &end);
  if (end == digits.c_str() || !std::isfinite(value)) return {};
  text = trim(text.substr(static_cast<std::size_t>(end - digits.c_str())));
  return value;
}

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

std::int64_t to_nanoseconds(double seconds, std::int64_t extra_nanoseconds = 0) {
  constexpr std::int64_t kMostSeconds = kLargest / kNanosecondsPerSecond - 2;
  const double limited = std::clamp<double>(seconds, -kMostSeconds, kMostSeconds);
  const double whole = std::floor(limited);
  return static_cast<std::int64_t>(whole) * kNanosecondsPerSecond +
         std::llround((limited - whole) * kNanosecondsPerSecond) + extra_nanoseconds;
}

/// Reads the fraction of a second that `text` may begin with, and leaves the rest.
std::int64_t take_nanoseconds(std::string_view& text) {
  if (!remove_prefix(text, ".") && !remove_prefix(text, ",")) return 0;
  std::string digits(text.substr(0, text.find_first_not_of(kDigits)));
  text.remove_prefix(digits.size());
  digits.resize(9, '0');
  return detail::parse_integer(digits).value_or(0);
}

/// Reads the first of `formats` that `text`, which a NUL follows, begins with; and leaves the rest.
bool take_fields(std::string_view& text, std::initializer_list<const char*> formats,
                 std::tm& fields) {
  for (const char* format : formats) {
    std::tm read = fields;
    if (const char* end = strptime(text.data(), format, &read)) {
      text = end;
      fields = read;
      return true;
    }
  }
  return false;
}

std::optional<std::int64_t> parse_date(const std::string& lower) {
  std::tm fields{};
  std::string_view rest = lower;
  // Only a year of four digits that comes first leaves no doubt about the order.
  if (lower.find_first_not_of(kDigits) != 4 ||
      !take_fields(rest, {"%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d"}, fields)) {
    return {};
  }
  const auto date = std::chrono::year(fields.tm_year + 1900) / (fields.tm_mon + 1) / fields.tm_mday;
  if (!date.ok()) return {};
  std::int64_t nanoseconds = 0;
  if (take_fields(rest, {"t%H:%M:%S", " %H:%M:%S"}, fields)) {
    nanoseconds = take_nanoseconds(rest);
  } else {
    take_fields(rest, {"t%H:%M", " %H:%M"}, fields);
  }
  fields.tm_isdst = -1;
  if (rest.empty()) return to_nanoseconds(static_cast<double>(std::mktime(&fields)), nanoseconds);
  std::tm zone{};
  const bool is_utc = trim(rest) == "z" || trim(rest) == "utc" || trim(rest) == "gmt";
  if (!is_utc && !(take_fields(rest, {" %z"}, zone) && rest.empty())) return {};
  return to_nanoseconds(static_cast<double>(timegm(&fields) - zone.tm_gmtoff), nanoseconds);
}

std::optional<std::int64_t> parse_epoch(std::string_view text) {
  if (!remove_prefix(text, "@")) return {};
  const std::string_view whole = text.substr(0, text.find('.'));
  const std::optional<std::int64_t> seconds = detail::parse_integer(whole);
  text.remove_prefix(whole.size());
  const std::int64_t nanoseconds = take_nanoseconds(text);
  if (!seconds || !text.empty()) return {};
  return to_nanoseconds(static_cast<double>(*seconds),
                        whole.starts_with('-') ? -nanoseconds : nanoseconds);
}

std::optional<std::int64_t> parse_age(std::string_view lower) {
  constexpr double kDay = 86400;
  constexpr std::array<std::pair<std::string_view, double>, 7> kUnits{{
      {" s sec secs second seconds ", 1},
      {" m min mins minute minutes ", 60},
      {" h hr hrs hour hours ", 3600},
      {" d day days ", kDay},
      {" w wk week weeks ", 7 * kDay},
      {" mo month months ", 365.25 / 12 * kDay},
      {" y yr year years ", 365.25 * kDay},
  }};
  const std::time_t now = std::time(nullptr);
  if (lower == "today" || lower == "yesterday") {
    std::tm day{};
    localtime_r(&now, &day);
    day.tm_hour = day.tm_min = day.tm_sec = 0;
    day.tm_mday -= lower == "today" ? 0 : 1;
    day.tm_isdst = -1;
    return to_nanoseconds(static_cast<double>(std::mktime(&day)));
  }
  if (lower == "now") return to_nanoseconds(static_cast<double>(now) + 1);
  if (lower.ends_with(" ago")) lower.remove_suffix(4);
  remove_prefix(lower, "-");
  const std::optional<double> count = take_number(lower);
  if (!count || *count < 0 || lower.find(' ') != lower.npos) return {};
  for (const auto& [names, seconds] : kUnits) {
    if (names.find(fmt::format(" {} ", lower)) == names.npos) continue;
    return to_nanoseconds(static_cast<double>(now) - *count * seconds);
  }
  return {};
}

}  // namespace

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

std::int64_t parse_time(const std::string& text) {
  const std::string lower = lower_case(text);
  if (const auto date = parse_date(lower)) return *date;
  if (const auto epoch = parse_epoch(lower)) return *epoch;
  if (const auto age = parse_age(lower)) {
    if (lower.ends_with('m') && trim(text).ends_with('M')) {
      fail<ValueError>("{} could mean two things. Write min for minutes, or mo for months.",
                       quote(text));
    }
    return *age;
  }
  if (struct stat status{}; stat(text.c_str(), &status) == 0) {
    const timespec modified = times_of(status)[1];
    return to_nanoseconds(static_cast<double>(modified.tv_sec), modified.tv_nsec);
  }
  fail<ValueError>(
      "{} is neither a time nor a file. Write a date with the year first (2024-01-31, "
      "\"2024-01-31 14:30\"), an age (30min, 12h, 7d), or @SECONDS since 1970.",
      quote(text));
}

}  // namespace breakeven::cli
