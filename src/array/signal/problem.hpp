#pragma once

#include <cstdint>
#include <string_view>

#include "array/signal/geometry.hpp"
#include "breakeven/array.hpp"

namespace breakeven::detail::signal {

/// A checked convolution, whose result is not empty. All shapes have the same number of axes.
struct Problem {
  Array signal;
  Array kernel;
  Shape result_shape;
  /// One bit for each axis that is convolved. The others broadcast.
  std::uint64_t axes = 0;
  Shape starts;  ///< Of the result, within the full convolution.
  Edge edge = Edge::fill;
  Scalar fill = 0;

  [[nodiscard]] bool pads_with_zeros() const { return edge == Edge::fill && !fill.as<bool>(); }
};

// These take three convolved axes at most. They compute in, and return, a `dtype` that a
// `Convolution` may have. `op` names the step.
Array solve_directly(std::string_view op, const Problem& problem, DType dtype);
Array solve_by_transforms(std::string_view op, const Problem& problem, DType dtype);

/// Asks the cost model. The answer depends neither on the device nor on the number of threads.
bool are_transforms_faster(const Problem& problem, DType direct_dtype, DType transform_dtype);

}  // namespace breakeven::detail::signal
