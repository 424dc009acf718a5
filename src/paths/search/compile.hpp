#pragma once

#include <cstdint>
#include <vector>

#include "paths/search/glob.hpp"
#include "paths/search/pattern.hpp"

namespace breakeven::detail::paths::search {

/// Returns the glob's pattern, which points to the `tables` that it fills.
Pattern compile(const Glob& glob, std::vector<std::uint64_t>& tables);

}  // namespace breakeven::detail::paths::search
