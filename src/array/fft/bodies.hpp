#pragma once

#include <cstdint>

#include "core/host_device.hpp"

// The element-wise steps around a transform. Complex numbers are pairs of `T`.

namespace breakeven::detail::fft {

/// Finds the row that holds the opposite frequencies, among rows in row-major order.
struct Mirror {
  /// Of the transformed axes before the last one.
  std::int64_t height = 1;
  std::int64_t depth = 1;

  BREAKEVEN_HOST_DEVICE std::int64_t operator()(std::int64_t row) const {
    const std::int64_t y = row % height;
    const std::int64_t z = row / height % depth;
    return row + (y == 0 ? 0 : height - 2 * y) + (z == 0 ? 0 : depth - 2 * z) * height;
  }
};

template <class T>
struct Scale {
  T* numbers;
  T factor;

  BREAKEVEN_HOST_DEVICE void operator()(std::int64_t index) const { numbers[index] *= factor; }
};

/// The transform of length 1, which cuFFT refuses. An element has 1 part if it is real, else 2.
template <class T>
struct CopyParts {
  const T* source;
  int source_part_count;
  T* target;
  int target_part_count;
  T scale;

  BREAKEVEN_HOST_DEVICE void operator()(std::int64_t index) const {
    target[target_part_count * index] = source[source_part_count * index] * scale;
    if (target_part_count == 1) return;
    target[2 * index + 1] = source_part_count == 2 ? source[2 * index + 1] * scale : 0;
  }
};

/// Transposes matrices of `height` rows and `width` columns.
template <class T>
struct Transpose {
  const T* source;
  T* target;
  std::int64_t height;
  std::int64_t width;
  int part_count;

  BREAKEVEN_HOST_DEVICE void operator()(std::int64_t index) const {
    const std::int64_t within = index % (height * width);
    const std::int64_t from = index - within + within % height * width + within / height;
    target[index * part_count] = source[from * part_count];
    if (part_count == 2) target[2 * index + 1] = source[2 * from + 1];
  }
};

/// Copies and scales a half spectrum. The columns that are their own mirror image lose the part
/// that no real signal has, which NumPy ignores and for which cuFFT's result is undefined.
template <class T>
struct CopyHermitian {
  const T* source;
  T* target;
  std::int64_t length;  ///< Of the real rows.
  Mirror mirror;
  T scale;

  BREAKEVEN_HOST_DEVICE void operator()(std::int64_t index) const {
    const std::int64_t width = length / 2 + 1;
    const std::int64_t x = index % width;
    T real = source[2 * index];
    T imaginary = source[2 * index + 1];
    if (x == 0 || 2 * x == length) {
      const std::int64_t opposite = mirror(index / width) * width + x;
      real = real / 2 + source[2 * opposite] / 2;
      imaginary = opposite == index ? 0 : imaginary / 2 - source[2 * opposite + 1] / 2;
    }
    target[2 * index] = real * scale;
    target[2 * index + 1] = imaginary * scale;
  }
};

}  // namespace breakeven::detail::fft
