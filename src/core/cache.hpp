#pragma once

#include <optional>
#include <string>
#include <string_view>

// Files in the cache directory. Each ends with a checksum, so a damaged one reads as absent.

namespace breakeven::detail {

std::optional<std::string> read_cached(const std::string& name);

/// Says whether there is a file, without checking it.
bool is_cached(const std::string& name);

/// @throws OSError if the cache cannot be written.
void write_cached(const std::string& name, std::string bytes);

}  // namespace breakeven::detail
