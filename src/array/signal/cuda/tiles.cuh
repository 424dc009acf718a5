#pragma once

#include <cmath>
#include <cstdint>

#include "array/signal/bodies.hpp"

// A direct convolution of real floats, in tiles of the last two axes.
//
// Ownership: a block takes one tile of results, and a thread `kStripHeight` of them in one column.
// The kernel is cut into patches. For each, the block brings the signal under its tile into shared
// memory, edges and all, and each thread slides down its strip with a window in registers.
//
// Speed: small kernels are bound by memory. Larger ones are bound by arithmetic, since two reads of
// shared memory serve a whole strip's products.
//
// Invariants:
// - Each result has one writer, and every thread reaches every barrier.
// - Offsets into the arrays are 64-bit.

namespace breakeven::detail::signal {

constexpr int kThreadsPerTile = 256;
constexpr int kTileWidth = 64;
constexpr int kStripHeight = 8;
constexpr int kTileHeight = kThreadsPerTile / kTileWidth * kStripHeight;
constexpr int kPatchSide = 16;
static_assert(kPatchSide * kPatchSide == kThreadsPerTile);

BREAKEVEN_HOST_DEVICE inline std::int64_t count_tiles(const Axis& axis, int side) {
  return (axis.result_length + side - 1) / side;
}

inline std::int64_t count_tiles(const Geometry& geometry) {
  return geometry.batch_count * geometry.axes[0].result_length *
         count_tiles(geometry.axes[1], kTileHeight) * count_tiles(geometry.axes[2], kTileWidth);
}

/// Adds the products of up to `kPatchSide` taps to a strip of neighbouring results.
template <int step, int strip_length, class T>
__device__ void slide(const T* elements, const T* taps, int tap_count, T (&sums)[strip_length]) {
  T window[strip_length + kPatchSide - 1];
#pragma unroll
  for (int place = 0; place < strip_length - 1; ++place) window[place] = elements[place * step];
#pragma unroll
  for (int tap = 0; tap < kPatchSide; ++tap) {
    if (tap >= tap_count) break;
    window[tap + strip_length - 1] = elements[(tap + strip_length - 1) * step];
#pragma unroll
    for (int place = 0; place < strip_length; ++place) {
      sums[place] = std::fma(window[tap + place], taps[tap], sums[place]);
    }
  }
}

/// What a block keeps in shared memory for one patch of the kernel.
template <class T>
struct Patch {
  static constexpr int kRowCount = kTileHeight + kPatchSide - 1;
  static constexpr int kColumnCount = kTileWidth + kPatchSide - 1;

  T taps[kPatchSide][kPatchSide];  ///< By column.
  T elements[kRowCount * kColumnCount];
  const T* rows[kRowCount];            ///< Null for fill.
  std::int64_t columns[kColumnCount];  ///< Negative for fill.

  /// A warp takes whole rows.
  __device__ void load_elements(int height, int width, T fill) {
    constexpr int kWarpCount = kThreadsPerTile / 32;
    constexpr int kTurnCount = (kRowCount - 1) / kWarpCount + 1;
    const int warp = static_cast<int>(threadIdx.x / 32);
#pragma unroll
    for (int first = 0; first < kColumnCount; first += 32) {
      const int x = first + static_cast<int>(threadIdx.x % 32);
      if (x >= kTileWidth + width - 1) break;
      T loaded[kTurnCount];
#pragma unroll
      for (int turn = 0; turn < kTurnCount; ++turn) {
        const int y = warp + turn * kWarpCount;
        const T* row = y < kTileHeight + height - 1 ? rows[y] : nullptr;
        loaded[turn] = row != nullptr && columns[x] >= 0 ? __ldg(row + columns[x]) : fill;
      }
#pragma unroll
      for (int turn = 0; turn < kTurnCount; ++turn) {
        const int y = warp + turn * kWarpCount;
        if (y < kRowCount) elements[y * kColumnCount + x] = loaded[turn];
      }
    }
  }
};

__device__ inline int patch_length(const Axis& axis, std::int64_t first, int most = kPatchSide) {
  const std::int64_t left = axis.kernel_length - first;
  return left < most ? static_cast<int>(left) : most;
}

template <class T>
__global__ void __launch_bounds__(kThreadsPerTile, sizeof(T) == 4 ? 4 : 3)
    sum_products_in_tiles(const __grid_constant__ SumProducts<T> body) {
  __shared__ Patch<T> patch;
  const Geometry& geometry = body.signal.geometry;
  const auto& [depth, down, across] = geometry.axes;
  const auto tiles_across = static_cast<unsigned>(count_tiles(across, kTileWidth));
  const auto tiles_down = static_cast<unsigned>(count_tiles(down, kTileHeight));
  const std::int64_t left = std::int64_t{blockIdx.x % tiles_across} * kTileWidth;
  const std::int64_t top = std::int64_t{blockIdx.x / tiles_across % tiles_down} * kTileHeight;
  const unsigned plane = blockIdx.x / tiles_across / tiles_down;
  const std::int64_t item = plane / static_cast<unsigned>(depth.result_length);
  const std::int64_t front = plane - item * depth.result_length;
  const int thread = static_cast<int>(threadIdx.x);
  const int row = thread / kTileWidth * kStripHeight;
  const int column = thread % kTileWidth;
  // The kernel is read backward.
  const T* last_tap = body.kernel + item * geometry.kernel_distance + geometry.tap_count() - 1;

  T sums[kStripHeight] = {};
  bool has_nonfinite_taps = false;
  for (std::int64_t z = 0; z < depth.kernel_length; ++z) {
    for (std::int64_t y = 0; y < down.kernel_length; y += kPatchSide) {
      for (std::int64_t x = 0; x < across.kernel_length; x += kPatchSide) {
        const int height = patch_length(down, y);
        const int width = patch_length(across, x);
        const int tap_y = thread % kPatchSide;
        const int tap_x = thread / kPatchSide;
        const std::int64_t tap_row = z * down.kernel_length + y + tap_y;
        const T tap = tap_y < height && tap_x < width
                          ? *(last_tap - (tap_row * across.kernel_length + x + tap_x))
                          : 0;
        if (thread < Patch<T>::kRowCount) {
          patch.rows[thread] =
              body.signal.row(item, front + depth.origin() + z, top + down.origin() + y + thread);
        }
        if (thread < Patch<T>::kColumnCount) {
          patch.columns[thread] = geometry.locate(2, left + across.origin() + x + thread);
        }
        __syncthreads();
        patch.load_elements(height, width, body.signal.fill[0]);
        patch.taps[tap_x][tap_y] = tap;
        has_nonfinite_taps |= __syncthreads_or(!std::isfinite(tap)) != 0;
        const T* strip = patch.elements + row * Patch<T>::kColumnCount + column;
#pragma unroll 1
        for (int step = 0; step < width; ++step) {
          slide<Patch<T>::kColumnCount>(strip + step, patch.taps[step], height, sums);
        }
      }
    }
  }

  if (left + column >= across.result_length) return;
  const std::int64_t row_count = down.result_length - top - row;
  const std::int64_t first =
      (plane * down.result_length + top + row) * across.result_length + left + column;
  // An infinite tap must not meet the zeros that pad the tile.
  if (has_nonfinite_taps) {
#pragma unroll 1
    for (int step = 0; step < kStripHeight && step < row_count; ++step) {
      body(first + step * across.result_length);
    }
    return;
  }
#pragma unroll
  for (int step = 0; step < kStripHeight; ++step) {
    if (step < row_count) body.result[first + step * across.result_length] = sums[step];
  }
}

}  // namespace breakeven::detail::signal
