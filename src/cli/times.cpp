#include "cli/times.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <ctime>
#include <initializer_list>
#include <limits>
#include <utility>

#include "cli/process.hpp"
#include "cli/quantities.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"

namespace breakeven::cli {
namespace {

using detail::fail;
using detail::quote;
using detail::trim;

constexpr std::int64_t kLargest = std::numeric_limits<std::int64_t>::max();
constexpr std::int64_t kNanosecondsPerSecond = 1'000'000'000;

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
