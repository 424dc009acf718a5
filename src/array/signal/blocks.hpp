#pragma once

#include "array/fft/transform.hpp"
#include "array/signal/geometry.hpp"

namespace breakeven::detail::signal {

/// Returns the blocks that take the least work.
Blocks choose_blocks(const Geometry& geometry);

/// Returns the unscaled transform of `count` blocks.
fft::Transform transform_of(const Geometry& geometry, const Blocks& blocks, DType real_dtype,
                            std::int64_t count, bool is_backward);

/// Returns how many complex numbers the spectrum of a block has.
std::int64_t spectrum_size(const Geometry& geometry, const Blocks& blocks);

/// The kernels as a signal that is padded with zeros to one block each.
template <class T>
struct PaddedKernels {
  PaddedKernels(const Geometry& geometry, const Blocks& signal_blocks, const T* kernel)
      : signal{kernel, {}, {}} {
    for (int axis = 0; axis < kAxisCount; ++axis) {
      signal.geometry.axes[axis].signal_length = geometry.axes[axis].kernel_length;
      blocks.cuts[axis].length = signal_blocks.cuts[axis].length;
    }
    signal.geometry.batch_count = geometry.kernel_distance == 0 ? 1 : geometry.batch_count;
    signal.geometry.signal_distance = geometry.kernel_distance;
    signal.geometry.part_count = geometry.part_count;
  }

  Signal<T> signal;
  Blocks blocks;
};

}  // namespace breakeven::detail::signal
