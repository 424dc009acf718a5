#pragma once

#include "array/signal/bodies.hpp"

namespace breakeven::detail::signal {

/// Says whether the results are real, and fill enough of each tile.
inline bool suits_tiles(const Geometry& geometry) {
  return geometry.part_count == 1 && geometry.axes[1].result_length >= 16 &&
         geometry.axes[2].result_length >= 24;
}

/// Queues all the calls of `body`, for float or double. Returns the `cudaError_t`.
template <class T>
int queue_tiles(const SumProducts<T>& body, void* stream);

}  // namespace breakeven::detail::signal
