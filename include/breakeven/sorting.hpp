#pragma once

#include <cstdint>
#include <optional>

#include "breakeven/array.hpp"

// Sorting, searching and sets, for every dtype, with the same results on every device.
//
// The order is NumPy's. The two zeros are equal. NaN comes last, in descending order too. Complex
// numbers go by their real and then their imaginary parts: x + yj, x + nanj, nan + yj, nan + nanj.
// All are thread-safe, and leave their arguments unchanged.

namespace breakeven {

struct SortOptions {
  bool descending = false;
  /// Whether equal elements have to keep their order. Only a `sort` of floats gains from false.
  bool stable = true;
};

/// Returns a copy of `x` with each line along `axis` sorted.
/// @throws AxisError if the axis does not exist.
///
/// Cost: O(n log n) time at worst. A GPU needs up to 32 more bytes for each element.
[[nodiscard]] Array sort(const Array& x, std::int64_t axis = -1, const SortOptions& options = {});

/// Returns the int64 positions along `axis` that sort `x`. Those of equal elements rise.
/// @throws AxisError if the axis does not exist.
[[nodiscard]] Array argsort(const Array& x, std::int64_t axis = -1,
                            const SortOptions& options = {});

/// Whether a value goes before or after the elements that equal it.
enum class Side : std::uint8_t { left, right };

/// Returns, for each of `values`, the int64 position in `sorted` at which it would keep the order.
///
/// @param sorted  One axis, ascending. If it is not, the positions are valid but mean nothing.
/// @param sorter  Positions that sort `sorted`, which then may have any order.
/// @throws ValueError if `sorted` has not one axis, or `sorter` has another shape or is out of
/// range.
/// @throws TypeError if `sorter` does not hold integers.
///
/// Cost: O(values * log sorted) time, and O(sorted) more for a sorter, a cast or gaps.
[[nodiscard]] Array searchsorted(const Array& sorted, const Operand& values, Side side = Side::left,
                                 const std::optional<Array>& sorter = {});

/// Says for each of `values` whether it equals one of `members`, or with `invert` none of them.
/// NaN equals nothing. @throws TypeError if neither is an array.
[[nodiscard]] Array isin(const Operand& values, const Operand& members, bool invert = false);

// The distinct elements of an array, ascending, and int64 arrays about them. Each NaN is distinct.
// Of the two zeros, the first in row-major order stands for both. These calls wait for the device,
// since the values decide the shapes.

struct UniqueCounts {
  Array values;
  Array counts;
};

struct UniqueInverse {
  Array values;
  Array inverse_indices;  ///< For each element, in its shape, where it is in `values`.
};

struct UniqueAll {
  Array values;
  Array indices;  ///< Where each value first occurs, in row-major order.
  Array inverse_indices;
  Array counts;
};

[[nodiscard]] Array unique_values(const Array& x);
[[nodiscard]] UniqueCounts unique_counts(const Array& x);
[[nodiscard]] UniqueInverse unique_inverse(const Array& x);
[[nodiscard]] UniqueAll unique_all(const Array& x);

}  // namespace breakeven
