#pragma once

#include "breakeven/array.hpp"

namespace breakeven::detail {

/// Python's `x[mask] = source`, for a writable `x` with elements, a mask of its shape and one
/// value. What other threads write meanwhile to the elements outside the mask is kept.
void fill_where(const Array& x, const Array& mask, const Operand& source, Device device);

}  // namespace breakeven::detail
