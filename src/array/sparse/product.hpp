#pragma once

#include "array/sparse/pattern.hpp"
#include "breakeven/array.hpp"

namespace breakeven::detail::sparse {

/// Returns the matrix times `x`, whose shape has been checked.
Array multiply(const Pattern& pattern, const Array& values, const Array& x);

/// Returns the sum of each run of `values`. `starts` is int64, and ends with their count.
Array sum_runs(const Array& values, const Array& starts);

}  // namespace breakeven::detail::sparse
