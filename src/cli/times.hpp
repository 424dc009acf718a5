#pragma once

#include <cstdint>
#include <string>

namespace breakeven::cli {

/// Reads "2024-01-31 14:30", "@1700000000", "7d", "yesterday" or the name of a file, and returns
/// nanoseconds since 1970, limited to what they can hold. @throws ValueError with examples.
std::int64_t parse_time(const std::string& text);

}  // namespace breakeven::cli
