#pragma once

#include "breakeven/array.hpp"

namespace breakeven {

/// Returns the matrix product, with NumPy's rules for vectors and for batches in the leading axes.
///
/// float32 is computed in full precision; float16 and bfloat16 accumulate in float32. An
/// element-wise chain on the product, such as a bias and ReLU, runs in the same step.
///
/// @throws ShapeError if an argument has no axes, or the inner lengths or the batches differ.
[[nodiscard]] Array matmul(const Array& x1, const Array& x2);

}  // namespace breakeven
