#pragma once

#include "array/signal/cuda/tiles.cuh"

// A direct convolution of real floats that has too few rows for tiles.
//
// Ownership: a block takes a stretch of one row of results, and a thread `kStripWidth` neighbours.
// That number is odd, so a warp's strips lie in different banks of shared memory.
//
// Speed and invariants are those of `tiles.cuh`.

namespace breakeven::detail::signal {

constexpr int kStripWidth = 7;
constexpr int kStretchLength = kThreadsPerTile * kStripWidth;

inline std::int64_t count_stretches(const Geometry& geometry) {
  return geometry.result_count() / geometry.axes[2].result_length *
         count_tiles(geometry.axes[2], kStretchLength);
}

/// Loads `count` elements of a row from position `first` on.
template <class T>
__device__ void load_stretch(const Signal<T>& signal, const T* row, std::int64_t first, int count,
                             T* elements) {
  const int thread = static_cast<int>(threadIdx.x);
  if (row == nullptr || first < 0 || first + count > signal.geometry.axes[2].signal_length) {
#pragma unroll 1
    for (int x = thread; x < count; x += kThreadsPerTile) {
      const T* element = signal.element(row, first + x);
      elements[x] = element != nullptr ? *element : signal.fill[0];
    }
    return;
  }
  // Threads past the end repeat the last element, since a branch would keep the loads apart.
  T loaded[kStripWidth + 1];
#pragma unroll
  for (int turn = 0; turn <= kStripWidth; ++turn) {
    loaded[turn] = __ldg(row + first + min(thread + turn * kThreadsPerTile, count - 1));
  }
#pragma unroll
  for (int turn = 0; turn <= kStripWidth; ++turn) {
    elements[thread + turn * kThreadsPerTile] = loaded[turn];
  }
}

template <class T>
__global__ void __launch_bounds__(kThreadsPerTile, sizeof(T) == 4 ? 4 : 3)
    sum_products_in_lines(const __grid_constant__ SumProducts<T> body) {
  __shared__ T taps[kThreadsPerTile];
  __shared__ T elements[kStretchLength + kThreadsPerTile];
  const Geometry& geometry = body.signal.geometry;
  const auto& [depth, down, across] = geometry.axes;
  const auto stretch_count = static_cast<unsigned>(count_tiles(across, kStretchLength));
  const std::int64_t left = std::int64_t{blockIdx.x % stretch_count} * kStretchLength;
  const std::int64_t line = blockIdx.x / stretch_count;
  std::int64_t item = line;
  const std::int64_t top = take_digit(item, down.result_length) + down.origin();
  const std::int64_t front = take_digit(item, depth.result_length) + depth.origin();
  const int thread = static_cast<int>(threadIdx.x);
  // The kernel is read backward.
  const T* row_taps = body.kernel + item * geometry.kernel_distance + geometry.tap_count();

  T sums[kStripWidth] = {};
  bool has_nonfinite_taps = false;
  for (std::int64_t z = 0; z < depth.kernel_length; ++z) {
    for (std::int64_t y = 0; y < down.kernel_length; ++y, row_taps -= across.kernel_length) {
      const T* row = body.signal.row(item, front + z, top + y);
      for (std::int64_t x = 0; x < across.kernel_length; x += kThreadsPerTile) {
        const int width = patch_length(across, x, kThreadsPerTile);
        const T tap = thread < width ? row_taps[-1 - x - thread] : 0;
        load_stretch(body.signal, row, left + across.origin() + x, kStretchLength + width - 1,
                     elements);
        taps[thread] = tap;
        has_nonfinite_taps |= __syncthreads_or(!std::isfinite(tap)) != 0;
#pragma unroll 1
        for (int step = 0; step < width; step += kPatchSide) {
          slide<1>(elements + thread * kStripWidth + step, taps + step, width - step, sums);
        }
        __syncthreads();
      }
    }
  }

  // The sums pass through shared memory, so that their stores coalesce.
#pragma unroll
  for (int step = 0; step < kStripWidth; ++step) elements[thread * kStripWidth + step] = sums[step];
  __syncthreads();
  const std::int64_t first = line * across.result_length + left;
#pragma unroll 1
  for (int x = thread; x < kStretchLength && left + x < across.result_length;
       x += kThreadsPerTile) {
    if (has_nonfinite_taps) {
      body(first + x);
    } else {
      body.result[first + x] = elements[x];
    }
  }
}

}  // namespace breakeven::detail::signal
