#pragma once

#include "array/random/pcg64.hpp"
#include "breakeven/array.hpp"

namespace breakeven::detail {

/// Returns the float64 numbers in [0, 1) that NumPy would draw next from `generator`.
Array draw_as_numpy(const Pcg64& generator, const Shape& shape);

}  // namespace breakeven::detail
