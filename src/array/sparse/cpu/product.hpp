#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "array/cpu/instruction_set.hpp"
#include "array/sparse/product_bodies.hpp"
#include "core/arithmetic.hpp"

// The CPU's loops for a range of pieces. They give the bits of `Product`'s own call.

namespace breakeven::detail::sparse {

template <class T, class Index>
void multiply_vector(const Product<T, Index> product, Range pieces) {
  std::int64_t entry = product.starts[pieces.first];
  for (std::int64_t piece = pieces.first; piece < pieces.last; ++piece) {
    const std::int64_t last = product.starts[piece + 1];
    T sum{};
    for (; entry < last; ++entry) {
      sum = sum + product.values[entry] * product.x[product.columns[entry]];
    }
    product.sums[piece] = sum;
  }
}

/// Computes a piece's sums from `column` on, in `count` registers of `Lanes`, as often as they fit.
template <class Lanes, int count, class T, class Index>
void multiply_columns(const Product<T, Index>& product, std::int64_t piece, std::int64_t& column) {
  constexpr std::int64_t kLaneCount = sizeof(Lanes) / sizeof(T);
  const std::int64_t last = product.starts[piece + 1];
  for (; column + count * kLaneCount <= product.width; column += count * kLaneCount) {
    Lanes sums[count] = {};
    for (std::int64_t entry = product.starts[piece]; entry < last; ++entry) {
      const T* row = product.x + product.columns[entry] * product.width + column;
      for (int index = 0; index < count; ++index) {
        Lanes factors;
        std::memcpy(&factors, row + index * kLaneCount, sizeof factors);
        sums[index] = sums[index] + product.values[entry] * factors;
      }
    }
    T* target = product.sums + piece * product.width + column;
    for (int index = 0; index < count; ++index) {
      const Lanes sum = sums[index];
      std::memcpy(target + index * kLaneCount, &sum, sizeof sum);
    }
  }
}

template <class T, int size_bytes>
struct VectorOf {
  using Type [[gnu::vector_size(size_bytes)]] = T;
};

template <class T, class Index>
void multiply_matrix(const Product<T, Index> product, Range pieces, bool prefetches) {
  constexpr std::int64_t kEntriesAhead = 16;
  constexpr std::int64_t kLineLength = 64 / sizeof(T);
  const std::int64_t fetched_length = std::min(product.width, 4 * kLineLength);
  const std::int64_t end = prefetches ? product.starts[pieces.last] : 0;
  std::int64_t ahead = product.starts[pieces.first];
  for (std::int64_t piece = pieces.first; piece < pieces.last; ++piece) {
    // A mispredicted row length would keep the next rows' cache misses from overlapping.
    for (; ahead < std::min(product.starts[piece + 1] + kEntriesAhead, end); ++ahead) {
      const T* row = product.x + product.columns[ahead] * product.width;
      for (std::int64_t at = 0; at < fetched_length; at += kLineLength)
        __builtin_prefetch(row + at);
      __builtin_prefetch(row + fetched_length - 1);
    }
    std::int64_t column = 0;
    if constexpr (std::is_floating_point_v<T>) {
      multiply_columns<typename VectorOf<T, 32>::Type, 8>(product, piece, column);
      multiply_columns<typename VectorOf<T, 32>::Type, 4>(product, piece, column);
      multiply_columns<typename VectorOf<T, 32>::Type, 2>(product, piece, column);
      multiply_columns<typename VectorOf<T, 32>::Type, 1>(product, piece, column);
    }
    multiply_columns<T, 4>(product, piece, column);
    multiply_columns<T, 3>(product, piece, column);
    multiply_columns<T, 2>(product, piece, column);
    multiply_columns<T, 1>(product, piece, column);
  }
}

/// `x` has `row_count` rows.
template <class T, class Index>
void multiply_on_cpu(const Product<T, Index>& product, Range pieces, std::int64_t row_count) {
  if (product.width == 1) return multiply_vector(product, pieces);
  const bool prefetches = row_count * product.width > 4 * kMebibyte / std::int64_t{sizeof(T)};
  if constexpr (std::is_floating_point_v<T>) {
    static const auto loop = cpu::Vectorized<multiply_matrix<T, Index>>::template choose<false>(
        cpu::chosen_instruction_set());
    loop(product, pieces, prefetches);
  } else {
    multiply_matrix(product, pieces, prefetches);
  }
}

}  // namespace breakeven::detail::sparse
