#include <algorithm>
#include <cmath>
#include <type_traits>

#include "array/op_table.hpp"
#include "array/signal/bodies.hpp"
#include "array/signal/cpu/tiles.hpp"
#include "array/signal/cuda/kernels.hpp"
#include "array/signal/methods.hpp"
#include "array/signal/webgpu/kernels.hpp"

namespace breakeven::detail::signal {
namespace {

template <class T>
bool has_finite_taps(const Convolution& work, const T* kernel) {
  if constexpr (std::is_floating_point_v<T>) {
    const Geometry& geometry = work.geometry;
    const std::int64_t count =
        geometry.kernel_distance * (geometry.batch_count - 1) + geometry.tap_count();
    return std::all_of(kernel, kernel + count * geometry.part_count,
                       [](T tap) { return std::isfinite(tap); });
  }
  return true;
}

template <class T>
void sum_products(Queue& queue, const Convolution& work, const Load& load) {
  const Signal<T> signal = signal_of<T>(queue, work);
  const T* kernel = queue.input<T>(1);
  if (queue.takes_host_path() && has_finite_taps(work, kernel)) {
    return cpu::convolve_tiles(signal, kernel, queue.output<T>(0), spread_for(core_seconds(load)));
  }
  const SumProducts<T> body{signal, kernel, queue.output<T>(0)};
  if constexpr (BREAKEVEN_WITH_CUDA && std::is_floating_point_v<T>) {
    if (!queue.is_host() && !queue.is_webgpu()) {
      return queue.check(queue_products(body, queue.stream()));
    }
  }
  queue.for_each(work.geometry.result_count(), body,
                 16 * static_cast<double>(work.geometry.tap_count()));
}

}  // namespace

Load direct_load(const Geometry& geometry, DType dtype) {
  // For each four bytes of a result.
  constexpr double kOperationsPerTap = 0.45;
  constexpr double kOperationsPerResult = 3;
  const std::int64_t row_bytes = geometry.axes[2].result_length * item_size(dtype);
  const std::int64_t row_count = geometry.result_count() / geometry.axes[2].result_length;
  // Rows are done in whole pairs of vectors.
  const double words =
      static_cast<double>(row_count) * static_cast<double>(round_up(row_bytes, 128)) / 4;
  const double taps = static_cast<double>(geometry.tap_count()) * geometry.part_count;
  return {.bytes = 2 * static_cast<double>(row_count) * static_cast<double>(row_bytes),
          .operations = words * (kOperationsPerResult + kOperationsPerTap * taps)};
}

Array convolve_directly(const Convolution& work) {
  const DType dtype = work.signal.dtype();
  const Load load = direct_load(work.geometry, dtype);
  const DType part = real_dtype(dtype);
  const auto sum = part == DType::float32   ? sum_products<float>
                   : part == DType::float64 ? sum_products<double>
                   : part == DType::int32   ? sum_products<std::uint32_t>
                                            : sum_products<std::uint64_t>;
  Routine routine{.name = work.op,
                  .inputs = {work.signal, work.kernel},
                  .outputs = {{dtype, work.result_shape}},
                  .load = load,
                  .work = [&](Queue& queue) { sum(queue, work, load); }};
#if BREAKEVEN_WITH_WEBGPU
  routine.shaders = [&](const webgpu::Limits& limits) { return direct_shaders(work, limits); };
#endif
  return run(routine)[0];
}

}  // namespace breakeven::detail::signal
