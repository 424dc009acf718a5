#include "array/op_table.hpp"
#include "array/signal/blocks.hpp"
#include "array/signal/bodies.hpp"
#include "array/signal/cpu/chunks.hpp"
#include "array/signal/methods.hpp"
#include "array/signal/webgpu/kernels.hpp"

namespace breakeven::detail::signal {
namespace {

Load load_with(const Geometry& geometry, const Blocks& blocks, DType dtype) {
  // Gathering, multiplying and collecting, for each four bytes of a block.
  constexpr double kOperationsPerWord = 6;
  constexpr double kSetUpOperations = 60e3;
  const std::int64_t count = geometry.batch_count * blocks.count_per_item();
  const std::int64_t kernel_count = geometry.kernel_distance == 0 ? 1 : geometry.batch_count;
  Load load =
      load_of(transform_of(geometry, blocks, real_dtype(dtype), 2 * count + kernel_count, false));
  const double bytes = static_cast<double>(count) * static_cast<double>(blocks.size()) *
                       static_cast<double>(item_size(dtype));
  load.operations += kSetUpOperations + kOperationsPerWord * bytes / 4;
  load.bytes = 4 * bytes;
  return load;
}

template <class T>
void multiply_spectra(Queue& queue, const Convolution& work, const Blocks& blocks,
                      const Load& load) {
  const Geometry& geometry = work.geometry;
  const Signal<T> signal = signal_of<T>(queue, work);
  T* result = queue.output<T>(0);
  if (queue.takes_host_path()) {
    return cpu::convolve_chunks(queue, signal, blocks, queue.input<T>(1), result,
                                spread_for(core_seconds(load)));
  }
  const std::int64_t count = geometry.batch_count * blocks.count_per_item();
  const std::int64_t size = spectrum_size(geometry, blocks);
  T* numbers = queue.scratch<T>(count * blocks.size() * geometry.part_count);
  const auto spectra_of = [&](const Signal<T>& from, const Blocks& cut) {
    const std::int64_t block_count = from.geometry.batch_count * cut.count_per_item();
    T* spectra = queue.scratch<T>(2 * block_count * size);
    queue.for_each(block_count * blocks.size(), GatherBlocks<T>{from, cut, numbers});
    transform(queue, transform_of(geometry, blocks, dtype_of<T>(), block_count, false), numbers,
              spectra);
    return spectra;
  };
  const PaddedKernels<T> padded(geometry, blocks, queue.input<T>(1));
  const T* factors = spectra_of(padded.signal, padded.blocks);
  T* spectra = spectra_of(signal, blocks);
  queue.for_each(
      count * size,
      MultiplySpectra<T>{spectra, factors, size, count / padded.signal.geometry.batch_count * size,
                         static_cast<T>(1 / static_cast<double>(blocks.size()))});
  transform(queue, transform_of(geometry, blocks, dtype_of<T>(), count, true), spectra, numbers);
  queue.for_each(geometry.result_count(), CollectResults<T>{numbers, geometry, blocks, result});
}

}  // namespace

Load transform_load(const Geometry& geometry, DType dtype) {
  return load_with(geometry, choose_blocks(geometry), dtype);
}

Array convolve_by_transforms(const Convolution& work) {
  const DType dtype = work.signal.dtype();
  const Blocks blocks = choose_blocks(work.geometry);
  const Load load = load_with(work.geometry, blocks, dtype);
  const auto multiply =
      real_dtype(dtype) == DType::float64 ? multiply_spectra<double> : multiply_spectra<float>;
  Routine routine{.name = work.op,
                  .inputs = {work.signal, work.kernel},
                  .outputs = {{dtype, work.result_shape}},
                  .load = load,
                  .work = [&](Queue& queue) { multiply(queue, work, blocks, load); },
                  .library = fft::library()};
#if BREAKEVEN_WITH_WEBGPU
  routine.shaders = [&](const webgpu::Limits& limits) {
    return transform_shaders(work, blocks, limits);
  };
#endif
  return run(routine)[0];
}

}  // namespace breakeven::detail::signal
