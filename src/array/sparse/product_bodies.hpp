#pragma once

#include <cstdint>

#include "core/host_device.hpp"

// What a product means for one result, on every device: its terms are rounded, and added in order.

namespace breakeven::detail::sparse {

/// Longer rows are cut into pieces of this many entries, whose sums are added afterwards.
constexpr std::int64_t kLongestPiece = 128;

/// A tile is the pieces that start within one stretch of this much work, counting one for each
/// piece and one for each entry. So tiles take about equally long, however uneven the rows are.
constexpr std::int64_t kTileWork = 1152;

/// NVIDIA's and the standard's complex numbers each serve one compiler only.
template <class T>
struct Complex {
  T re;
  T im;

  BREAKEVEN_HOST_DEVICE Complex operator+(Complex other) const {
    return {re + other.re, im + other.im};
  }
  BREAKEVEN_HOST_DEVICE Complex operator*(Complex other) const {
    return {re * other.re - im * other.im, re * other.im + im * other.re};
  }
};

/// A matrix of short rows times a row-major one of `width` columns.
template <class T, class Index>
struct Product {
  const T* values;
  const Index* columns;
  const Index* starts;        ///< Each piece's first entry, and then the entry count.
  const std::int64_t* tiles;  ///< Each tile's first piece, and then the piece count.
  const T* x;
  T* sums;
  std::int64_t width;

  /// Computes one sum. Neighbouring calls read neighbouring elements of `x`.
  BREAKEVEN_HOST_DEVICE void operator()(std::int64_t index) const {
    const std::int64_t piece = index / width;
    const T* column = x + (index - piece * width);
    const std::int64_t last = starts[piece + 1];
    T sum{};
    for (std::int64_t entry = starts[piece]; entry < last; ++entry) {
      sum = sum + values[entry] * column[columns[entry] * width];
    }
    sums[index] = sum;
  }
};

/// Adds up runs of the rows of `terms`, which has `width` columns. Each call computes one sum.
template <class T>
struct SumRuns {
  const T* terms;
  const std::int64_t* starts;  ///< Each run's first row, and then the row count. None is empty.
  T* sums;
  std::int64_t width;

  BREAKEVEN_HOST_DEVICE void operator()(std::int64_t index) const {
    const std::int64_t run = width == 1 ? index : index / width;
    const T* column = terms + (index - run * width);
    const std::int64_t last = starts[run + 1];
    T sum = column[starts[run] * width];
    for (std::int64_t row = starts[run] + 1; row < last; ++row) sum = sum + column[row * width];
    sums[index] = sum;
  }
};

}  // namespace breakeven::detail::sparse
