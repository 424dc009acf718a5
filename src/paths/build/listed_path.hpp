#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "core/arithmetic.hpp"

namespace breakeven::detail::paths {

/// Of a path in a list or an archive.
inline constexpr std::size_t kLongestListedPath = kMebibyte;

/// Why a path cannot be in an index.
enum class Flaw : std::uint8_t { none, parent_component, long_name, long_path, nul };

/// Returns words such as `has a ".." component`.
std::string describe(Flaw flaw);

/// Sets `normal` to `path` with no `.` components and single slashes, none at either end.
Flaw normalize(std::string_view path, std::string& normal);

}  // namespace breakeven::detail::paths
