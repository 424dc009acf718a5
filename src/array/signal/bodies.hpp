#pragma once

#include <cstdint>

#include "array/signal/geometry.hpp"

// The steps of a convolution on a GPU. Each call writes one element, next to its neighbour's, so
// that a warp's loads and stores coalesce.

namespace breakeven::detail::signal {

template <class T>
struct SumProducts {
  Signal<T> signal;
  const T* kernel;
  T* result;

  BREAKEVEN_HOST_DEVICE void operator()(std::int64_t index) const {
    const Geometry& geometry = signal.geometry;
    const int part_count = geometry.part_count;
    std::int64_t item = index;
    std::int64_t first[kAxisCount];
    for (int axis = kAxisCount; axis-- > 0;) {
      first[axis] =
          take_digit(item, geometry.axes[axis].result_length) + geometry.axes[axis].origin();
    }
    const std::int64_t width = geometry.axes[2].kernel_length;
    const bool is_inside = first[2] >= 0 && first[2] + width <= geometry.axes[2].signal_length;
    // The kernel is read backward.
    const T* taps = kernel + (item * geometry.kernel_distance + geometry.tap_count()) * part_count;
    T real = 0;
    T imaginary = 0;
    for (std::int64_t z = 0; z < geometry.axes[0].kernel_length; ++z) {
      for (std::int64_t y = 0; y < geometry.axes[1].kernel_length;
           ++y, taps -= width * part_count) {
        const T* row = signal.row(item, first[0] + z, first[1] + y);
        if (row != nullptr && is_inside && part_count == 1) {
          for (std::int64_t x = 0; x < width; ++x) real += row[first[2] + x] * taps[-1 - x];
          continue;
        }
        for (std::int64_t x = 0; x < width; ++x) {
          const T* element = signal.element(row, first[2] + x);
          // An infinite tap does not meet zeros that are not there.
          if (element == nullptr && geometry.pads_with_zeros) continue;
          const T* tap = taps - (x + 1) * part_count;
          const T first_part = element != nullptr ? element[0] : signal.fill[0];
          real += first_part * tap[0];
          if (part_count == 1) continue;
          const T second_part = element != nullptr ? element[1] : signal.fill[1];
          real -= second_part * tap[1];
          imaginary += first_part * tap[1] + second_part * tap[0];
        }
      }
    }
    result[index * part_count] = real;
    if (part_count == 2) result[2 * index + 1] = imaginary;
  }
};

template <class T>
struct GatherBlocks {
  Signal<T> signal;
  Blocks blocks;
  T* target;

  BREAKEVEN_HOST_DEVICE void operator()(std::int64_t index) const {
    std::int64_t block = index;
    std::int64_t at[kAxisCount];
    for (int axis = kAxisCount; axis-- > 0;) {
      at[axis] = take_digit(block, blocks.cuts[axis].length) + blocks.cuts[axis].origin;
    }
    std::int64_t first[kAxisCount];
    const std::int64_t item = blocks.place(block, first);
    signal.copy_element(signal.row(item, first[0] + at[0], first[1] + at[1]), first[2] + at[2],
                        target + index * signal.geometry.part_count);
  }
};

template <class T>
struct MultiplySpectra {
  T* spectra;
  const T* kernel_spectra;
  std::int64_t size;             ///< Of one spectrum.
  std::int64_t size_per_kernel;  ///< Of all the spectra that meet one kernel.
  T scale;

  BREAKEVEN_HOST_DEVICE void operator()(std::int64_t index) const {
    const T* factor = kernel_spectra + 2 * (index / size_per_kernel * size + index % size);
    const T real = spectra[2 * index] * scale;
    const T imaginary = spectra[2 * index + 1] * scale;
    spectra[2 * index] = real * factor[0] - imaginary * factor[1];
    spectra[2 * index + 1] = real * factor[1] + imaginary * factor[0];
  }
};

template <class T>
struct CollectResults {
  const T* source;
  Geometry geometry;
  Blocks blocks;
  T* result;

  BREAKEVEN_HOST_DEVICE void operator()(std::int64_t index) const {
    std::int64_t block = index;
    std::int64_t at[kAxisCount];
    for (int axis = kAxisCount; axis-- > 0;) {
      at[axis] = take_digit(block, geometry.axes[axis].result_length);
    }
    std::int64_t offset = 0;
    for (int axis = 0; axis < kAxisCount; ++axis) {
      const Cut& cut = blocks.cuts[axis];
      offset = offset * cut.length + cut.skip + take_digit(at[axis], cut.step);
      block = block * cut.count + at[axis];
    }
    for (int part = 0; part < geometry.part_count; ++part) {
      result[index * geometry.part_count + part] =
          source[(block * blocks.size() + offset) * geometry.part_count + part];
    }
  }
};

}  // namespace breakeven::detail::signal
