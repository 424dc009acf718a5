#pragma once

#include <cstdint>
#include <optional>

#include "breakeven/array.hpp"

namespace breakeven {

/// Returns the running sums along `axis`.
///
/// @param axis             May be left out if `x` has at most one.
/// @param dtype            What `x` is cast to first, and the result's. By default that of `sum`.
/// @param include_initial  Puts the sum of no elements first, so the axis grows by one.
/// @throws AxisError if the axis does not exist, and ValueError if one is needed.
///
/// Integers wrap. Floats are added in float64 and rounded to `dtype` at the end: before that, the
/// sum of n elements is off by at most n * 2^-53 times the sum of their magnitudes. On a named
/// device results repeat exactly, at any thread count.
/// Cost: O(size) time. Thread-safe.
[[nodiscard]] Array cumulative_sum(const Array& x, std::optional<std::int64_t> axis = {},
                                   std::optional<DType> dtype = {}, bool include_initial = false);

/// As `cumulative_sum`, for products. In float64, that of n elements has a relative error of at
/// most n * 2^-53, or three times that if complex, as long as the products so far are normal.
[[nodiscard]] Array cumulative_prod(const Array& x, std::optional<std::int64_t> axis = {},
                                    std::optional<DType> dtype = {}, bool include_initial = false);

}  // namespace breakeven
