#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "breakeven/array.hpp"
#include "breakeven/reductions.hpp"

// NumPy's advanced indexing, and the functions that find or pick elements. Negative indices count
// from the end. One that is out of bounds is an `IndexError` at the call, which then has written
// nothing; so these calls wait for their indices to be computed. All are thread-safe.

namespace breakeven {

/// An `Index`, an array of integers, a mask, or Python's `True` or `False`.
using Subscript = std::variant<std::int64_t, Slice, NewAxis, Ellipsis, Array, bool>;

/// Python's `x[subscripts]`. With an array or a bool among them the result is a copy.
///
/// Index arrays broadcast together. Their axes take the place of those that they index, or come
/// first if another subscript stands between them. A mask stands for its `nonzero`.
/// @throws IndexError if an array holds neither integers nor bools, or the shapes do not fit.
///
/// Cost: O(result + masks) time, and up to 8 bytes for each position picked.
[[nodiscard]] Array at(const Array& x, std::span<const Subscript> subscripts);
[[nodiscard]] inline Array at(const Array& x, std::initializer_list<Subscript> subscripts) {
  return at(x, std::span(subscripts.begin(), subscripts.size()));
}

/// Python's `x[subscripts] = source`: broadcasts and casts `source`. Where an element is picked
/// twice the last value wins, on every device. The source and the indices may overlap `x`.
/// @throws as `at` and `Array::set` do.
void set(Array& x, std::span<const Subscript> subscripts, const Operand& source);
inline void set(Array& x, std::initializer_list<Subscript> subscripts, const Operand& source) {
  set(x, std::span(subscripts.begin(), subscripts.size()), source);
}

/// Returns `x` with `axis` replaced by the axes of `indices`. Without an axis, `x` is flattened.
/// @throws TypeError if the indices are floating-point.
[[nodiscard]] Array take(const Array& x, const Array& indices,
                         std::optional<std::int64_t> axis = {});

/// Picks from each line along `axis` by the matching line of `indices`. Other axes broadcast.
/// @throws ShapeError if the two differ in their number of axes.
[[nodiscard]] Array take_along_axis(const Array& x, const Array& indices, std::int64_t axis = -1);

/// Writes `values` to the elements that `take_along_axis` would read.
void put_along_axis(Array& x, const Array& indices, const Operand& values, std::int64_t axis = -1);

/// Returns, for each axis, the int64 indices of the elements that are not zero, in row-major order.
/// NaN is not zero. @throws ShapeError if `x` has no axes.
[[nodiscard]] std::vector<Array> nonzero(const Array& x);

/// Counts the elements that are not zero, as int64.
[[nodiscard]] Array count_nonzero(const Array& x, const Axes& axes = {}, bool keepdims = false);

}  // namespace breakeven
