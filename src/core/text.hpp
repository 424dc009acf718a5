#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace breakeven::detail {

/// Returns a time such as "12.3 us".
std::string format_seconds(double seconds);

/// Returns a size such as "1.50 GB".
std::string format_bytes(double size_bytes);

/// Returns a user's text for a message: in quotes, with odd bytes escaped, and cut if it is long.
std::string quote(std::string_view text);

/// Quotes a file's name, which is cut only if it is longer than any path.
std::string quote_path(std::string_view path);

/// Removes the white space around `text`.
std::string_view trim(std::string_view text);

/// Reads a decimal integer that fills `text`, white space aside.
std::optional<std::int64_t> parse_integer(std::string_view text);

}  // namespace breakeven::detail
