#pragma once

#include "breakeven/array.hpp"

// What `Torus` has under these names, on a snapshot.

namespace breakeven::detail::grid {

Array find_pattern(const Array& grid, const Array& pattern, double tolerance);
double similarity(const Array& grid, const Array& other);

}  // namespace breakeven::detail::grid
