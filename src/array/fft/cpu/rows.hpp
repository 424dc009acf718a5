#pragma once

#include <complex>
#include <cstdint>

#include "array/fft/cpu/plan.hpp"
#include "devices/cpu/thread_pool.hpp"

// Transforms of `count` rows, on as many threads as pay.

namespace breakeven::detail::fft::cpu {

/// Source and target are the same, or do not overlap.
template <class T>
void transform_rows(const Plan<T>& plan, std::int64_t count, Lines<const std::complex<T>> source,
                    Lines<std::complex<T>> target, bool is_backward, T scale);

template <class T>
void rows_from_real(const Plan<T>& plan, std::int64_t count, const T* source,
                    std::complex<T>* target, T scale);

/// Ignores the imaginary parts that the spectrum of a real row cannot have.
template <class T>
void rows_to_real(const Plan<T>& plan, std::int64_t count, const std::complex<T>* source, T* target,
                  T scale);

/// Returns the threads for `count` transforms of `length` complex numbers of `T`.
template <class T>
Spread spread_of(std::int64_t count, std::int64_t length);

}  // namespace breakeven::detail::fft::cpu
