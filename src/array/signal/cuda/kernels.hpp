#pragma once

#include "array/signal/bodies.hpp"

namespace breakeven::detail::signal {

/// Queues all the calls of `body`, for float or double, with the kernel that suits its shapes.
/// Returns the `cudaError_t`.
template <class T>
int queue_products(const SumProducts<T>& body, void* stream);

}  // namespace breakeven::detail::signal
