#include "array/signal/cpu/tiles.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "array/cpu/instruction_set.hpp"
#include "array/fft/cpu/vectors.hpp"
#include "array/fft/cpu/workspace.hpp"
#include "array/signal/cpu/box.hpp"
#include "core/interruption.hpp"

namespace breakeven::detail::signal::cpu {
namespace {

/// A row's last vectors read so far beyond its end.
constexpr std::int64_t kOverhangBytes = 128;
constexpr std::int64_t kTileBytes = 32 * kKibibyte;
constexpr std::int64_t kTileRowBytes = 4 * kKibibyte;

/// One row of results, from the rows of a tile. All sizes count numbers.
template <class T>
struct Row {
  const T* tile;
  std::int64_t plane_pitch;
  std::int64_t pitch;
  const T* last_tap;
  Triple tap_counts;
  int part_count;
  std::int64_t size;
  T* sums;
};

template <class T, int size_bytes>
struct Loops {
  using Vectors = fft::cpu::Vectors<T, size_bytes>;
  using Vector = typename Vectors::Vector;
  static constexpr int kLaneCount = Vectors::kLaneCount;

  /// The sums stay in registers while all taps go by.
  template <int vector_count>
  static void sum_vectors(const Row<T>& row, std::int64_t first, T* to) {
    Vector sums[vector_count] = {};
    const T* tap = row.last_tap;
    const int step = row.part_count;
    for (std::int64_t z = 0; z < row.tap_counts[0]; ++z) {
      for (std::int64_t y = 0; y < row.tap_counts[1]; ++y) {
        const T* from = row.tile + z * row.plane_pitch + y * row.pitch + first;
        for (std::int64_t x = 0; x < row.tap_counts[2]; ++x, from += step, tap -= step) {
#pragma GCC unroll 8
          for (int index = 0; index < vector_count; ++index) {
            sums[index] += Vectors::load(from + index * kLaneCount) * *tap;
          }
        }
      }
    }
#pragma GCC unroll 8
    for (int index = 0; index < vector_count; ++index) {
      Vectors::store(sums[index], to + index * kLaneCount);
    }
  }

  static void sum_row(const Row<T>& row) {
    std::int64_t first = 0;
    for (; first + 8 * kLaneCount <= row.size; first += 8 * kLaneCount) {
      sum_vectors<8>(row, first, row.sums + first);
    }
    for (; first < row.size; first += 2 * kLaneCount) {
      T sums[2 * kLaneCount];
      sum_vectors<2>(row, first, sums);
      std::copy_n(sums, std::min<std::int64_t>(2 * kLaneCount, row.size - first), row.sums + first);
    }
  }
};

template <class T>
auto choose_row_loop() -> void (*)(const Row<T>&) {
  using detail::cpu::InstructionSet;
  using detail::cpu::Vectorized;
#ifdef __x86_64__
  const InstructionSet chosen = detail::cpu::chosen_instruction_set();
  if (chosen == InstructionSet::avx512) return Vectorized<Loops<T, 64>::sum_row>::avx512;
  if (chosen == InstructionSet::avx2) return Vectorized<Loops<T, 32>::sum_row>::avx2;
#endif
  return Vectorized<Loops<T, 16>::sum_row>::baseline;
}

/// Sums a complex row once with the taps' real parts and once with their imaginary ones.
template <class T>
void sum_row(Row<T> row, T* spare) {
  static const auto kLoop = choose_row_loop<T>();
  kLoop(row);
  if (row.part_count == 1) return;
  T* sums = std::exchange(row.sums, spare);
  ++row.last_tap;
  kLoop(row);
  for (std::int64_t index = 0; index < row.size; index += 2) {
    sums[index] -= spare[index + 1];
    sums[index + 1] += spare[index];
  }
}

}  // namespace

template <class T>
void convolve_tiles(const Signal<T>& signal, const T* kernel, T* result, Spread spread) {
  constexpr auto kNumberBytes = static_cast<std::int64_t>(sizeof(T));
  const Geometry& geometry = signal.geometry;
  const auto& [z_axis, y_axis, x_axis] = geometry.axes;
  const int part_count = geometry.part_count;
  const Triple tap_counts{z_axis.kernel_length, y_axis.kernel_length, x_axis.kernel_length};
  const Triple origin{z_axis.origin(), y_axis.origin(), x_axis.origin()};
  const Triple lengths{z_axis.result_length, y_axis.result_length, x_axis.result_length};
  // A last tile of only a few columns joins its neighbour.
  const std::int64_t usual_width = kTileRowBytes / kNumberBytes / part_count;
  const std::int64_t column_count = std::max<std::int64_t>(1, lengths[2] / usual_width);
  const std::int64_t most_width = lengths[2] - (column_count - 1) * usual_width;
  const std::int64_t pitch = (most_width + tap_counts[2] - 1) * part_count;
  const std::int64_t tile_height =
      std::min(lengths[1], std::max(kTileBytes / kNumberBytes / pitch, 2 * tap_counts[1] + 2));
  const std::int64_t strip_count = divide_up(lengths[1], tile_height);
  const std::int64_t tile_size = tap_counts[0] * (tile_height + tap_counts[1] - 1) * pitch;
  const std::int64_t tile_count = geometry.batch_count * lengths[0] * strip_count * column_count;

  parallel_for(tile_count, spread, [&](Range tiles) {
    const fft::cpu::Workspace memory(tile_size * kNumberBytes + kOverhangBytes);
    const fft::cpu::Workspace spare(most_width * part_count * kNumberBytes);
    T* tile = memory.as<T>();
    // What is read in vain should not be subnormal, which is slow.
    std::memset(tile + tile_size, 0, kOverhangBytes);
    for (std::int64_t index = tiles.first; index < tiles.last; ++index) {
      stop_amid_step();
      std::int64_t item = index;
      const std::int64_t column = take_digit(item, column_count);
      const std::int64_t top = take_digit(item, strip_count) * tile_height;
      const std::int64_t z = take_digit(item, lengths[0]);
      const std::int64_t left = column * usual_width;
      const std::int64_t width = column + 1 == column_count ? most_width : usual_width;
      const std::int64_t height = std::min(tile_height, lengths[1] - top);
      const Triple box{tap_counts[0], height + tap_counts[1] - 1, width + tap_counts[2] - 1};
      copy_box(signal, item, {origin[0] + z, origin[1] + top, origin[2] + left}, box,
               {0, box[0] * box[1]}, pitch, tile);
      const T* last_tap =
          kernel + (item * geometry.kernel_distance + geometry.tap_count() - 1) * part_count;
      for (std::int64_t y = 0; y < height; ++y) {
        const std::int64_t row = (item * lengths[0] + z) * lengths[1] + top + y;
        sum_row<T>({tile + y * pitch, box[1] * pitch, pitch, last_tap, tap_counts, part_count,
                    width * part_count, result + (row * lengths[2] + left) * part_count},
                   spare.as<T>());
      }
    }
  });
}

template void convolve_tiles(const Signal<float>&, const float*, float*, Spread);
template void convolve_tiles(const Signal<double>&, const double*, double*, Spread);
template void convolve_tiles(const Signal<std::uint32_t>&, const std::uint32_t*, std::uint32_t*,
                             Spread);
template void convolve_tiles(const Signal<std::uint64_t>&, const std::uint64_t*, std::uint64_t*,
                             Spread);

}  // namespace breakeven::detail::signal::cpu
