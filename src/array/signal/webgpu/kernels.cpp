#include "array/signal/webgpu/kernels.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <type_traits>

#include "array/fft/webgpu/execute.hpp"
#include "array/op_table.hpp"
#include "array/signal/blocks.hpp"
#include "devices/webgpu/shader_template.hpp"
#include "runtime/webgpu/words.hpp"

namespace breakeven::detail::signal {
namespace {

using namespace webgpu;

constexpr std::string_view kSumProducts = "array/signal/webgpu/sum_products.wgsl";
constexpr std::string_view kGatherBlocks = "array/signal/webgpu/gather_blocks.wgsl";
constexpr std::string_view kCollectResults = "array/signal/webgpu/collect_results.wgsl";

// Drivers end long loops and reset a GPU that is busy for seconds, so a dispatch is bounded.
constexpr std::int64_t kMostTaps = 4096;
constexpr std::int64_t kMostProducts = std::int64_t{1} << 31;
constexpr double kLeastProductsPerSecond = 1e10;

using Triple = std::array<std::int32_t, kAxisCount>;

/// As in signal.wgsl.
struct Work {
  Triple signal_lengths;
  std::uint32_t count;
  Triple kernel_lengths;
  std::uint32_t edge;
  Triple result_lengths;
  std::uint32_t pads_with_zeros;
  Triple origins;
  std::uint32_t signal_distance;
  Triple block_lengths;
  std::uint32_t kernel_distance;
  Triple block_counts;
  std::uint32_t source_lead;
  Triple block_steps;
  std::uint32_t kernel_lead;
  Triple block_skips;
  std::uint32_t result_lead;
  std::array<std::uint32_t, 2> fill;
  std::uint32_t first_tap;
  std::uint32_t last_tap;
  std::uint32_t first_result;
  std::array<std::uint32_t, 3> padding;
};

template <class Item, class Field>
Triple triple_of(const Item (&items)[kAxisCount], Field field) {
  Triple triple{};
  std::ranges::transform(items, triple.rbegin(),
                         [&](const Item& item) { return std::invoke(field, item); });
  return triple;
}

Work work_of(const Geometry& geometry, const Blocks& blocks, std::int64_t count, const void* source,
             const void* result) {
  Work work{};
  work.signal_lengths = triple_of(geometry.axes, &Axis::signal_length);
  work.kernel_lengths = triple_of(geometry.axes, &Axis::kernel_length);
  work.result_lengths = triple_of(geometry.axes, &Axis::result_length);
  work.origins = triple_of(blocks.cuts, &Cut::origin);
  work.block_lengths = triple_of(blocks.cuts, &Cut::length);
  work.block_counts = triple_of(blocks.cuts, &Cut::count);
  work.block_steps = triple_of(blocks.cuts, &Cut::step);
  work.block_skips = triple_of(blocks.cuts, &Cut::skip);
  work.count = static_cast<std::uint32_t>(count);
  work.edge = static_cast<std::uint32_t>(geometry.edge);
  work.pads_with_zeros = geometry.pads_with_zeros;
  work.signal_distance = static_cast<std::uint32_t>(geometry.signal_distance);
  work.kernel_distance = static_cast<std::uint32_t>(geometry.kernel_distance);
  work.source_lead = lead_of(source);
  work.result_lead = lead_of(result);
  return work;
}

std::int64_t signal_words(const Geometry& geometry) {
  const auto& [z, y, x] = geometry.axes;
  return geometry.part_count * (geometry.signal_distance * (geometry.batch_count - 1) +
                                z.signal_length * y.signal_length * x.signal_length);
}

std::int64_t kernel_words(const Geometry& geometry) {
  return geometry.part_count *
         (geometry.kernel_distance * (geometry.batch_count - 1) + geometry.tap_count());
}

void require_arrays(const Geometry& geometry, const Limits& limits) {
  require_words(limits, std::max({signal_words(geometry), kernel_words(geometry),
                                  geometry.part_count * geometry.result_count()}));
}

Shader shader_of(std::string_view path, const Geometry& geometry, bool is_integer = false) {
  return shader_from(path, 2, 1, {{"IS_INTEGER", is_integer}, {"PARTS", geometry.part_count}});
}

Shader multiply_shader() { return shader_from("array/signal/webgpu/multiply_spectra.wgsl", 1, 1); }

template <class T>
void sum_products(Gpu& gpu, std::int64_t count, const SumProducts<T>& body) {
  const Geometry& geometry = body.signal.geometry;
  const Shader shader = shader_of(kSumProducts, geometry, std::is_integral_v<T>);
  const std::vector<Binding> bindings{binding_of(body.signal.numbers, signal_words(geometry)),
                                      binding_of(body.kernel, kernel_words(geometry)),
                                      binding_of(body.result, geometry.part_count * count)};
  Work work = work_of(geometry, {}, count, body.signal.numbers, body.result);
  work.origins = triple_of(geometry.axes, &Axis::origin);
  work.kernel_lead = lead_of(body.kernel);
  std::memcpy(work.fill.data(), body.signal.fill, sizeof work.fill);
  for (std::int64_t tap = 0; tap < geometry.tap_count(); tap += kMostTaps) {
    const std::int64_t tap_count = std::min(kMostTaps, geometry.tap_count() - tap);
    const std::int64_t most_results = kMostProducts / tap_count;
    work.first_tap = static_cast<std::uint32_t>(tap);
    work.last_tap = static_cast<std::uint32_t>(tap + tap_count);
    for (std::int64_t first = 0; first < count; first += most_results) {
      work.first_result = static_cast<std::uint32_t>(first);
      work.count = static_cast<std::uint32_t>(std::min(most_results, count - first));
      gpu.dispatch(shader, bindings, work, workgroups_for_each(work.count));
      gpu.note_work(static_cast<double>(tap_count * work.count) / kLeastProductsPerSecond);
    }
  }
}

}  // namespace

std::vector<Shader> direct_shaders(const Convolution& work, const Limits& limits) {
  const Geometry& geometry = work.geometry;
  const DType dtype = work.signal.dtype();
  if (item_size(real_dtype(dtype)) != 4) refuse(dtype);
  require_arrays(geometry, limits);
  return {shader_of(kSumProducts, geometry, dtype == DType::int32)};
}

std::vector<Shader> transform_shaders(const Convolution& work, const Blocks& blocks,
                                      const Limits& limits) {
  const Geometry& geometry = work.geometry;
  const DType dtype = work.signal.dtype();
  if (real_dtype(dtype) != DType::float32) refuse(dtype);
  require_arrays(geometry, limits);
  // The backward transforms use the same shaders.
  const std::int64_t count = geometry.batch_count * blocks.count_per_item();
  require_words(limits, 2 * count * spectrum_size(geometry, blocks));
  std::vector<Shader> shaders = fft::webgpu::shaders_for(
      transform_of(geometry, blocks, DType::float32, count, false), limits);
  shaders.insert(shaders.end(), {shader_of(kGatherBlocks, geometry), multiply_shader(),
                                 shader_of(kCollectResults, geometry)});
  return shaders;
}

void for_each_on_webgpu(Backend& backend, std::int64_t count, const SumProducts<float>& body) {
  sum_products(gpu_of(backend), count, body);
}

void for_each_on_webgpu(Backend& backend, std::int64_t count,
                        const SumProducts<std::uint32_t>& body) {
  sum_products(gpu_of(backend), count, body);
}

void for_each_on_webgpu(Backend& backend, std::int64_t count, const GatherBlocks<float>& body) {
  const Geometry& geometry = body.signal.geometry;
  Work work = work_of(geometry, body.blocks, count, body.signal.numbers, body.target);
  std::memcpy(work.fill.data(), body.signal.fill, sizeof work.fill);
  gpu_of(backend).dispatch(shader_of(kGatherBlocks, geometry),
                           {binding_of(body.signal.numbers, signal_words(geometry)),
                            {},
                            binding_of(body.target, geometry.part_count * count)},
                           work, workgroups_for_each(count));
}

void for_each_on_webgpu(Backend& backend, std::int64_t count, const MultiplySpectra<float>& body) {
  const struct {
    std::uint32_t count, size, size_per_kernel;
    float scale;
  } work{static_cast<std::uint32_t>(count), static_cast<std::uint32_t>(body.size),
         static_cast<std::uint32_t>(body.size_per_kernel), body.scale};
  gpu_of(backend).dispatch(
      multiply_shader(),
      {binding_of(body.kernel_spectra, 2 * count / body.size_per_kernel * body.size),
       binding_of(body.spectra, 2 * count)},
      work, workgroups_for_each(count));
}

void for_each_on_webgpu(Backend& backend, std::int64_t count, const CollectResults<float>& body) {
  const Geometry& geometry = body.geometry;
  const std::int64_t source_count =
      geometry.batch_count * body.blocks.count_per_item() * body.blocks.size();
  gpu_of(backend).dispatch(shader_of(kCollectResults, geometry),
                           {binding_of(body.source, geometry.part_count * source_count),
                            {},
                            binding_of(body.result, geometry.part_count * count)},
                           work_of(geometry, body.blocks, count, body.source, body.result),
                           workgroups_for_each(count));
}

}  // namespace breakeven::detail::signal
