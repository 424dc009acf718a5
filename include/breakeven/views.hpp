#pragma once

#include <cstdint>
#include <optional>

#include "breakeven/array.hpp"

// Functions that show an array's elements in another shape, without computing or copying them.
// Writes through a view reach its source. Negative axes count from the end; an axis that does not
// exist is an `AxisError`, and a repeated one a `ValueError`.

namespace breakeven {

/// One length may be -1. Copies only if no view has this shape, unless `copy` says always or never.
/// @throws ShapeError if the sizes differ, or if `copy` is false and a copy is needed.
[[nodiscard]] Array reshape(const Array& x, const Shape& shape, std::optional<bool> copy = {});

/// Returns a read-only view. @throws ShapeError if `x` does not broadcast to `shape`.
[[nodiscard]] Array broadcast_to(const Array& x, const Shape& shape);

/// Axis `i` of the result is axis `axes[i]` of `x`.
[[nodiscard]] Array permute_dims(const Array& x, const Shape& axes);

/// Swaps the last two axes.
[[nodiscard]] Array matrix_transpose(const Array& x);

/// Moves the `source` axes to the `destination` positions, keeping the order of the rest.
[[nodiscard]] Array moveaxis(const Array& x, const Shape& source, const Shape& destination);

/// Inserts axes of length 1, which have the positions `axes` in the result.
[[nodiscard]] Array expand_dims(const Array& x, const Shape& axes);

/// Removes `axes`, by default all of length 1. @throws ShapeError if one has another length.
[[nodiscard]] Array squeeze(const Array& x, const std::optional<Shape>& axes = {});

/// Reverses `axes`, by default all.
[[nodiscard]] Array flip(const Array& x, const std::optional<Shape>& axes = {});

}  // namespace breakeven
