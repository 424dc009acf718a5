#include "array/signal/cpu/chunks.hpp"

#include <algorithm>
#include <complex>

#include "array/fft/cpu/execute.hpp"
#include "array/fft/cpu/kernels.hpp"
#include "array/fft/cpu/workspace.hpp"
#include "array/signal/blocks.hpp"
#include "array/signal/cpu/box.hpp"
#include "core/shapes.hpp"

namespace breakeven::detail::signal::cpu {
namespace {

constexpr std::int64_t kChunkSize = 16384;

Spread spread_for_copying(std::int64_t count) {
  return spread_for(core_seconds({.bytes = 16 * static_cast<double>(count)}));
}

template <class T>
void gather(const Signal<T>& signal, const Blocks& blocks, Range chunk, T* target) {
  const auto& [z, y, x] = blocks.cuts;
  const Triple lengths{z.length, y.length, x.length};
  const std::int64_t pitch = x.length * signal.geometry.part_count;
  for (std::int64_t block = chunk.first; block < chunk.last; ++block) {
    std::int64_t first[kAxisCount];
    const std::int64_t item = blocks.place(block, first);
    const Triple corner{z.origin + first[0], y.origin + first[1], x.origin + first[2]};
    parallel_for(z.length * y.length, spread_for_copying(blocks.size()),
                 [&](Range rows) { copy_box(signal, item, corner, lengths, rows, pitch, target); });
    target += z.length * y.length * pitch;
  }
}

template <class T>
void collect(const Geometry& geometry, const Blocks& blocks, std::int64_t block, const T* source,
             T* result) {
  std::int64_t first[kAxisCount];
  const std::int64_t item = blocks.place(block, first);
  Triple counts;
  for (int axis = 0; axis < kAxisCount; ++axis) {
    counts[axis] =
        std::min(blocks.cuts[axis].step, geometry.axes[axis].result_length - first[axis]);
  }
  parallel_for(counts[0] * counts[1], spread_for_copying(blocks.size()), [&](Range rows) {
    for (std::int64_t row = rows.first; row < rows.last; ++row) {
      const Triple at{row / counts[1], row % counts[1], 0};
      std::int64_t from = 0;
      std::int64_t to = item;
      for (int axis = 0; axis < kAxisCount; ++axis) {
        from = from * blocks.cuts[axis].length + blocks.cuts[axis].skip + at[axis];
        to = to * geometry.axes[axis].result_length + first[axis] + at[axis];
      }
      std::copy_n(source + from * geometry.part_count, counts[2] * geometry.part_count,
                  result + to * geometry.part_count);
    }
  });
}

template <class T>
void multiply(std::complex<T>* spectrum, const std::complex<T>* factors, std::int64_t size) {
  parallel_for(divide_up(size, kChunkSize), spread_for_copying(size), [&](Range parts) {
    const std::int64_t first = parts.first * kChunkSize;
    fft::cpu::kernels<T>().multiply(spectrum + first, factors + first, spectrum + first,
                                    std::min(parts.last * kChunkSize, size) - first, false);
  });
}

}  // namespace

template <class T>
void convolve_chunks(Queue& queue, const Signal<T>& signal, const Blocks& blocks, const T* kernel,
                     T* result, Spread spread) {
  using Complex = std::complex<T>;
  using fft::cpu::Workspace;
  constexpr auto kNumberBytes = static_cast<std::int64_t>(sizeof(T));
  const Geometry& geometry = signal.geometry;
  const std::int64_t number_count = blocks.size() * geometry.part_count;
  const std::int64_t frequency_count = spectrum_size(geometry, blocks);
  // Calls `function(chunk, numbers)` with the blocks of each chunk. A few large chunks follow each
  // other, and share out their steps instead.
  const auto for_each_chunk = [&](const Signal<T>& from, const Blocks& cut, const auto& function) {
    const std::int64_t count = from.geometry.batch_count * cut.count_per_item();
    const std::int64_t at_once = std::clamp<std::int64_t>(kChunkSize / blocks.size(), 1, count);
    const std::int64_t chunk_count = divide_up(count, at_once);
    const bool are_few = chunk_count < 4 * spread.width && blocks.size() > 8 * kChunkSize;
    parallel_for(chunk_count, are_few ? Spread(1) : spread, [&](Range chunks) {
      const Workspace numbers(at_once * number_count * kNumberBytes);
      for (std::int64_t index = chunks.first; index < chunks.last; ++index) {
        const Range chunk{index * at_once, std::min((index + 1) * at_once, count)};
        gather(from, cut, chunk, numbers.as<T>());
        function(chunk, numbers.as<T>());
      }
    });
  };

  const auto transform = [&](Range chunk, bool is_backward, const void* source, void* target,
                             double scale) {
    const fft::Transform work =
        transform_of(geometry, blocks, dtype_of<T>(), chunk.size(), is_backward);
    const std::size_t first_axis = work.shape[1] > 1 ? 1 : work.shape[2] > 1 ? 2 : 3;
    fft::cpu::execute(
        {work.kind, work.real_dtype, chunk.size(), entries_of(work.shape, first_axis, 4), 1},
        source, target, scale);
  };

  const PaddedKernels<T> padded(geometry, blocks, kernel);
  auto* factors = queue.scratch<Complex>(padded.signal.geometry.batch_count * frequency_count);
  for_each_chunk(padded.signal, padded.blocks, [&](Range chunk, const T* numbers) {
    transform(chunk, false, numbers, factors + chunk.first * frequency_count,
              1 / static_cast<double>(blocks.size()));
  });
  for_each_chunk(signal, blocks, [&](Range chunk, T* numbers) {
    const Workspace memory(chunk.size() * frequency_count * 2 * kNumberBytes);
    auto* spectra = memory.as<Complex>();
    transform(chunk, false, numbers, spectra, 1);
    for (std::int64_t index = 0; index < chunk.size(); ++index) {
      const std::int64_t item =
          geometry.kernel_distance == 0 ? 0 : (chunk.first + index) / blocks.count_per_item();
      multiply(spectra + index * frequency_count, factors + item * frequency_count,
               frequency_count);
    }
    transform(chunk, true, spectra, numbers, 1);
    for (std::int64_t index = 0; index < chunk.size(); ++index) {
      collect(geometry, blocks, chunk.first + index, numbers + index * number_count, result);
    }
  });
}

template void convolve_chunks(Queue&, const Signal<float>&, const Blocks&, const float*, float*,
                              Spread);
template void convolve_chunks(Queue&, const Signal<double>&, const Blocks&, const double*, double*,
                              Spread);

}  // namespace breakeven::detail::signal::cpu
