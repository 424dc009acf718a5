#pragma once

#include <optional>

#include "array/indexing/selection.hpp"

namespace breakeven::detail {

/// The commonest small calls, `x[indices]` of two vectors on the host, need no selection. These
/// decline any other.
std::optional<Array> gather_from_line(const Array& x, const Array& indices, Device device);
bool scatter_to_line(const Array& x, const Array& indices, const Operand& source, Device device);

/// Returns a copy of the selected elements. @throws IndexError
Array gather(const Array& x, const Selection& selection);

/// Writes `source` to the selected elements of `x`, which is writable. @throws IndexError
void scatter(const Array& x, Selection selection, const Operand& source);

}  // namespace breakeven::detail
