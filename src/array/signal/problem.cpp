#include "array/signal/problem.hpp"

#include <algorithm>
#include <bit>

#include "array/cast_to.hpp"
#include "array/signal/methods.hpp"
#include "array/value.hpp"
#include "breakeven/creation.hpp"
#include "breakeven/elementwise.hpp"
#include "breakeven/reductions.hpp"
#include "breakeven/views.hpp"

namespace breakeven::detail::signal {
namespace {

/// A row of fewer results leaves most lanes empty.
constexpr std::int64_t kLeastRowLength = 16;

/// A problem as kernels want it: the batch first, and then the axes of the geometry.
struct Arrangement {
  Shape order;
  Shape batch_shape;
  Geometry geometry;
};

Arrangement arrange(const Problem& problem, std::uint64_t axes, DType dtype) {
  Arrangement result;
  Geometry& geometry = result.geometry;
  const Shape& signal = problem.signal.shape();
  const Shape& kernel = problem.kernel.shape();
  bool has_signals = false;
  bool has_kernels = false;
  for (std::size_t axis = 0; axis < signal.size(); ++axis) {
    if (has_axis(axes, axis)) continue;
    result.order.push_back(static_cast<std::int64_t>(axis));
    result.batch_shape.push_back(problem.result_shape[axis]);
    has_signals |= signal[axis] > 1;
    has_kernels |= kernel[axis] > 1;
  }
  geometry.batch_count = size_of(result.batch_shape);
  geometry.signal_distance = has_signals ? 1 : 0;
  int slot = kAxisCount - std::popcount(axes);
  for (std::size_t axis = 0; axis < signal.size(); ++axis) {
    if (!has_axis(axes, axis)) continue;
    result.order.push_back(static_cast<std::int64_t>(axis));
    geometry.axes[slot++] = {signal[axis], kernel[axis], problem.result_shape[axis],
                             problem.starts[axis]};
    geometry.signal_distance *= signal[axis];
  }
  geometry.kernel_distance = has_kernels ? geometry.tap_count() : 0;
  geometry.part_count = kind_of(dtype) == DTypeKind::complex ? 2 : 1;
  geometry.edge = problem.edge;
  geometry.pads_with_zeros = problem.pads_with_zeros();
  return result;
}

/// Long rows that share their kernel are convolved where they lie, with one tap across.
std::uint64_t direct_axes(const Problem& problem) {
  const std::size_t count = problem.result_shape.size();
  if (count == 0) return 0;
  std::uint64_t axes = problem.axes;
  for (auto axis = std::min<std::size_t>(std::countr_zero(axes), count - 1); axis < count; ++axis) {
    if (!has_axis(axes, axis) && problem.kernel.shape()[axis] > 1) return problem.axes;
    axes |= std::uint64_t{1} << axis;
  }
  const bool fits = std::popcount(axes) <= kAxisCount;
  return fits && problem.result_shape.back() >= kLeastRowLength ? axes : problem.axes;
}

Array solve(std::string_view op, const Problem& problem, std::uint64_t axes, DType dtype,
            Array (*method)(const Convolution&)) {
  const Arrangement arranged = arrange(problem, axes, dtype);
  const Shape& order = arranged.order;
  const bool is_in_order = std::ranges::is_sorted(order);
  const auto prepare = [&](const Array& x, std::int64_t distance) {
    const Array moved = is_in_order ? x : permute_dims(x, order);
    if (distance == 0) return cast_to(moved, dtype);
    Shape shape = moved.shape();
    std::ranges::copy(arranged.batch_shape, shape.begin());
    return cast_to(shape == moved.shape() ? moved : broadcast_to(moved, shape), dtype);
  };
  Shape result_shape;
  for (const std::int64_t axis : order) result_shape.push_back(problem.result_shape[axis]);
  Array result = method(
      {op, prepare(problem.signal, arranged.geometry.signal_distance),
       prepare(problem.kernel, arranged.geometry.kernel_distance), arranged.geometry,
       convert(to_constant(op, problem.fill, problem.fill.dtype()), problem.fill.dtype(), dtype),
       result_shape});
  if (is_in_order) return result;
  Shape inverse = order;
  for (std::size_t axis = 0; axis < order.size(); ++axis) {
    inverse[order[axis]] = static_cast<std::int64_t>(axis);
  }
  return astype(permute_dims(result, inverse), dtype);
}

/// Says whether there are so few results, all within the signal, that each is best a reduction.
bool has_few_long_sums(const Problem& problem) {
  const Geometry geometry = arrange(problem, problem.axes, DType::float32).geometry;
  return geometry.axes[2].result_length < kLeastRowLength &&
         geometry.axes[2].kernel_length >= kLeastReducedTaps &&
         problem.result_shape.size() + kAxisCount <= kMaxAxes &&
         std::ranges::all_of(geometry.axes, [](const Axis& axis) {
           return axis.origin() >= 0 && axis.start + axis.result_length <= axis.signal_length;
         });
}

/// Multiplies a view of every window of the signal by the kernel, and sums.
Array reduce_windows(const Problem& problem, DType dtype) {
  // Shared memory would have every product stored, where a copy has them fused into the sum.
  const Array signal = astype(problem.signal, dtype);
  const Array kernel = astype(problem.kernel, dtype);
  Shape shape = problem.result_shape;
  Shape signal_strides = Access::strides(signal);
  Shape kernel_strides = Access::strides(kernel);
  std::int64_t signal_offset = Access::offset(signal);
  std::int64_t kernel_offset = Access::offset(kernel);
  Shape summed;
  for (std::size_t axis = 0; axis < signal.ndim(); ++axis) {
    const std::int64_t tap_count = kernel.shape()[axis];
    if (has_axis(problem.axes, axis)) {
      summed.push_back(std::ssize(shape));
      shape.push_back(tap_count);
      signal_offset += (problem.starts[axis] - (tap_count - 1)) * signal_strides[axis];
      signal_strides.push_back(signal_strides[axis]);
      kernel_offset += (tap_count - 1) * kernel_strides[axis];
      kernel_strides.push_back(-kernel_strides[axis]);
    }
    if (signal.shape()[axis] == 1) signal_strides[axis] = 0;
    if (tap_count == 1 || has_axis(problem.axes, axis)) kernel_strides[axis] = 0;
  }
  return sum(Access::view(signal, shape, signal_strides, signal_offset) *
                 Access::view(kernel, shape, kernel_strides, kernel_offset),
             summed, false, dtype);
}

}  // namespace

Array solve_directly(std::string_view op, const Problem& problem, DType dtype) {
  if (has_few_long_sums(problem)) return reduce_windows(problem, dtype);
  return solve(op, problem, direct_axes(problem), dtype, convolve_directly);
}

Array solve_by_transforms(std::string_view op, const Problem& problem, DType dtype) {
  return solve(op, problem, problem.axes, dtype, convolve_by_transforms);
}

bool are_transforms_faster(const Problem& problem, DType direct_dtype, DType transform_dtype) {
  const double direct_seconds = core_seconds(
      direct_load(arrange(problem, direct_axes(problem), direct_dtype).geometry, direct_dtype));
  if (direct_seconds < kLeastTransformSeconds || has_few_long_sums(problem)) return false;
  const Geometry geometry = arrange(problem, problem.axes, transform_dtype).geometry;
  return core_seconds(transform_load(geometry, transform_dtype)) < direct_seconds;
}

}  // namespace breakeven::detail::signal
