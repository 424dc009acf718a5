#pragma once

#include "array/indexing/selection.hpp"

namespace breakeven::detail {

/// Returns a copy of the selected elements. @throws IndexError
Array gather(const Array& x, const Selection& selection);

/// Writes `source` to the selected elements of `x`, which is writable. @throws IndexError
void scatter(const Array& x, Selection selection, const Operand& source);

}  // namespace breakeven::detail
