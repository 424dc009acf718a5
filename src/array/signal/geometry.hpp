#pragma once

#include <cstdint>

#include "core/host_device.hpp"

// A batch of convolutions along three axes, z, y and x, as every device's kernels see it. Memory is
// row-major, and an element is `part_count` numbers. nvcc compiles this too, as C++17.

namespace breakeven::detail::signal {

inline constexpr int kAxisCount = 3;

/// The values of the public `Boundary`.
enum class Edge : std::uint8_t { fill, wrap, symm };

struct Axis {
  std::int64_t signal_length = 1;
  std::int64_t kernel_length = 1;
  std::int64_t result_length = 1;
  std::int64_t start = 0;  ///< Of the result, within the full convolution.

  /// The position of the first element that the first result reads.
  [[nodiscard]] BREAKEVEN_HOST_DEVICE std::int64_t origin() const {
    return start - (kernel_length - 1);
  }
};

struct Geometry {
  Axis axes[kAxisCount];
  std::int64_t batch_count = 1;
  /// In elements, from one item of the batch to the next; 0 if all share one.
  std::int64_t signal_distance = 0;
  std::int64_t kernel_distance = 0;
  int part_count = 1;
  Edge edge = Edge::fill;
  bool pads_with_zeros = true;

  [[nodiscard]] BREAKEVEN_HOST_DEVICE std::int64_t tap_count() const {
    return axes[0].kernel_length * axes[1].kernel_length * axes[2].kernel_length;
  }
  [[nodiscard]] BREAKEVEN_HOST_DEVICE std::int64_t result_count() const {
    return batch_count * axes[0].result_length * axes[1].result_length * axes[2].result_length;
  }

  /// Returns the index that stands at `position`, however far out; or -1 if the fill value does.
  [[nodiscard]] BREAKEVEN_HOST_DEVICE std::int64_t locate(int axis, std::int64_t position) const {
    const std::int64_t length = axes[axis].signal_length;
    if (position >= 0 && position < length) return position;
    if (edge == Edge::fill) return -1;
    const std::int64_t period = edge == Edge::wrap ? length : 2 * length;
    const std::int64_t rest = position % period;
    const std::int64_t phase = rest < 0 ? rest + period : rest;
    return phase < length ? phase : period - 1 - phase;
  }
};

/// The signal, continued beyond its ends.
template <class T>
struct Signal {
  const T* numbers;
  Geometry geometry;
  T fill[2];

  /// Null if the row is all fill.
  [[nodiscard]] BREAKEVEN_HOST_DEVICE const T* row(std::int64_t item, std::int64_t z,
                                                   std::int64_t y) const {
    const std::int64_t plane = geometry.locate(0, z);
    const std::int64_t line = geometry.locate(1, y);
    if (plane < 0 || line < 0) return nullptr;
    const std::int64_t index = plane * geometry.axes[1].signal_length + line;
    return numbers + (item * geometry.signal_distance + index * geometry.axes[2].signal_length) *
                         geometry.part_count;
  }

  /// Null if the element is fill.
  [[nodiscard]] BREAKEVEN_HOST_DEVICE const T* element(const T* row, std::int64_t x) const {
    const std::int64_t column = row == nullptr ? -1 : geometry.locate(2, x);
    return column < 0 ? nullptr : row + column * geometry.part_count;
  }

  BREAKEVEN_HOST_DEVICE void copy_element(const T* row, std::int64_t x, T* to) const {
    const T* from = element(row, x);
    to[0] = from != nullptr ? from[0] : fill[0];
    if (geometry.part_count == 2) to[1] = from != nullptr ? from[1] : fill[1];
  }
};

/// How one axis is cut into overlapping blocks, each of which is convolved as if it were periodic.
struct Cut {
  std::int64_t length = 1;
  std::int64_t count = 1;
  std::int64_t step = 1;    ///< How many results a block gives.
  std::int64_t origin = 0;  ///< The position of the first block in the signal.
  std::int64_t skip = 0;    ///< The position of the first result in a block.
};

/// Returns the last digit of `index` in base `length`, and takes it away.
BREAKEVEN_HOST_DEVICE inline std::int64_t take_digit(std::int64_t& index, std::int64_t length) {
  if (length == 1) return 0;
  const std::int64_t digit = index % length;
  index /= length;
  return digit;
}

/// Blocks are in row-major order: by item, z, y and x.
struct Blocks {
  Cut cuts[kAxisCount];

  [[nodiscard]] BREAKEVEN_HOST_DEVICE std::int64_t size() const {
    return cuts[0].length * cuts[1].length * cuts[2].length;
  }
  [[nodiscard]] BREAKEVEN_HOST_DEVICE std::int64_t count_per_item() const {
    return cuts[0].count * cuts[1].count * cuts[2].count;
  }

  /// Finds the first result of a block on each axis, and returns its item.
  BREAKEVEN_HOST_DEVICE std::int64_t place(std::int64_t block,
                                           std::int64_t (&first)[kAxisCount]) const {
    for (int axis = kAxisCount; axis-- > 0;) {
      first[axis] = take_digit(block, cuts[axis].count) * cuts[axis].step;
    }
    return block;
  }
};

}  // namespace breakeven::detail::signal
