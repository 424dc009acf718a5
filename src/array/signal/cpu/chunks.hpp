#pragma once

#include "array/routine/queue.hpp"
#include "array/signal/geometry.hpp"

namespace breakeven::detail::signal::cpu {

/// The convolution by transforms. A thread takes a few blocks through all steps, in its cache.
template <class T>
void convolve_chunks(Queue& queue, const Signal<T>& signal, const Blocks& blocks, const T* kernel,
                     T* result, Spread spread);

}  // namespace breakeven::detail::signal::cpu
