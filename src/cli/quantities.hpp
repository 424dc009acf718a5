#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Reads values as people type them. Each parser throws a `ValueError` that shows a good example.

namespace breakeven::cli {

inline constexpr std::string_view kDigits = "0123456789";

/// Returns whether `text` began with `prefix`.
bool remove_prefix(std::string_view& text, std::string_view prefix);

/// Reads the decimal number that `text` begins with, if any, and leaves the rest.
std::optional<double> take_number(std::string_view& text);

/// Returns `text` in ASCII lower case, without the white space around it.
std::string lower_case(std::string_view text);

/// Returns the parts between commas, without the white space around them.
std::vector<std::string> split_at_commas(std::string_view text);

/// Reads a finite number, such as "0.25", ".5", "+1" or "-1e-3".
double parse_number(std::string_view text);

/// Reads a whole number, such as "1000", "1_000", "1,000" or "1e3".
std::int64_t parse_count(std::string_view text, std::int64_t least = 0);

/// Both ends are included.
struct SizeRange {
  std::optional<std::int64_t> min_bytes = {};
  std::optional<std::int64_t> max_bytes = {};
};

/// Reads "+10M", "-1k", ">=1.5 GB", "1M..2M" or "0".
SizeRange parse_size_range(std::string_view text);

}  // namespace breakeven::cli
