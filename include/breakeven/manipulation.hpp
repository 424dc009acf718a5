#pragma once

#include <cstdint>
#include <optional>

#include "breakeven/array.hpp"

// Functions that repeat, shift or subtract an array's elements. All return new elements, and throw
// `AxisError` for an axis that does not exist and `ShapeError` for a result that is too large.

namespace breakeven {

/// Repeats each entry along `axis` as often as `counts` says: one integer for all, or one for each.
/// Without an axis, `x` is flattened.
/// @throws ValueError if a count is negative or their number is wrong.
/// @throws TypeError if they are not integers.
[[nodiscard]] Array repeat(const Array& x, const Operand& counts,
                           std::optional<std::int64_t> axis = {});

/// Repeats all of `x` along each axis. The shorter of its shape and `counts` gets leading ones.
[[nodiscard]] Array tile(const Array& x, const Shape& counts);

/// Moves elements `shifts` places along `axes`; those that leave at one end return at the other.
/// One shift serves all axes. Without axes, `x` is shifted as if it were flat.
/// @throws ShapeError if the two lists differ in length and neither has one entry.
[[nodiscard]] Array roll(const Array& x, const Shape& shifts,
                         const std::optional<Shape>& axes = {});

/// Subtracts from each entry along `axis` the one before it, `order` times over; for bools, says
/// whether they differ. `prepend` and `append` are joined to `x` first. A number fills one entry.
/// @throws ValueError if `order` is negative or `x` has no axes.
[[nodiscard]] Array diff(const Array& x, std::int64_t axis = -1, std::int64_t order = 1,
                         const std::optional<Operand>& prepend = {},
                         const std::optional<Operand>& append = {});

}  // namespace breakeven
