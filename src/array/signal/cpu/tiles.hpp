#pragma once

#include "array/signal/geometry.hpp"
#include "devices/cpu/thread_pool.hpp"

namespace breakeven::detail::signal::cpu {

/// The direct convolution, in vectors, a padded tile at a time. The padding is multiplied too.
template <class T>
void convolve_tiles(const Signal<T>& signal, const T* kernel, T* result, Spread spread);

}  // namespace breakeven::detail::signal::cpu
