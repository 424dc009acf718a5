#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace breakeven::detail {

/// Returns a small file's bytes, or nothing if it cannot be read.
std::optional<std::string> read_file(const std::filesystem::path& path);

enum class Durability { disposable, synced };

/// Replaces a file, so that readers see all of the old bytes or all of the new.
/// @throws OSError naming `op`; the old file is then unchanged.
void write_atomically(std::string_view op, const std::filesystem::path& path,
                      std::string_view bytes, Durability durability);

}  // namespace breakeven::detail
