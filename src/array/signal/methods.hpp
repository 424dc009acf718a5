#pragma once

#include <cstring>
#include <string_view>

#include "array/constant.hpp"
#include "array/routine/routine.hpp"
#include "array/signal/geometry.hpp"

// The two ways to convolve.

namespace breakeven::detail::signal {

/// Direct sums that take less are not compared with transforms, which spares the search for blocks.
inline constexpr double kLeastTransformSeconds = 4e-6;
/// With fewer taps, even a few results are not worth a reduction each.
inline constexpr std::int64_t kLeastReducedTaps = 256;

/// The arrays have the result's dtype: float32, float64 or their complex forms, or for the direct
/// way also int32 or int64, which are summed as unsigned numbers so that they wrap around.
struct Convolution {
  std::string_view op;
  Array signal;
  Array kernel;
  Geometry geometry;
  Constant fill;
  Shape result_shape;
};

Load direct_load(const Geometry& geometry, DType dtype);
Array convolve_directly(const Convolution& work);

Load transform_load(const Geometry& geometry, DType dtype);
Array convolve_by_transforms(const Convolution& work);

template <class T>
Signal<T> signal_of(const Queue& queue, const Convolution& work) {
  Signal<T> signal{queue.input<T>(0), work.geometry, {}};
  std::memcpy(signal.fill, work.fill.bytes, sizeof(signal.fill));
  return signal;
}

}  // namespace breakeven::detail::signal
