#include "breakeven/signal.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <complex>
#include <limits>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "array/graph.hpp"
#include "array/signal/lines.hpp"
#include "array/signal/problem.hpp"
#include "breakeven/creation.hpp"
#include "breakeven/elementwise.hpp"
#include "breakeven/reductions.hpp"
#include "breakeven/views.hpp"
#include "core/fail.hpp"
#include "devices/abilities.hpp"

namespace breakeven::signal {
namespace {

using detail::fail;
using detail::has_axis;
using detail::has_float64;
using detail::signal::Problem;

struct Call {
  std::string_view op;
  std::string_view by_transforms;  ///< What `explain` calls that step.
  bool is_correlation;
  bool is_planar;
};

Array with_axis_count(const Array& x, std::size_t count) {
  return x.ndim() < count ? with_axis_count(expand_dims(x, {0}), count) : x;
}

Shape axes_for(const Call& call, const Array& x1, const Array& x2, const Options& options) {
  if (options.axes) return *options.axes;
  if (call.is_planar ? std::min(x1.ndim(), x2.ndim()) < 2 : x1.ndim() != x2.ndim()) {
    fail<ShapeError>(
        "{}: shapes {} and {} need {}", call.op, to_string(x1.shape()), to_string(x2.shape()),
        call.is_planar ? "two axes each, or more for a batch."
                       : "equally many axes. For a batch, name the convolved ones in axes.");
  }
  if (call.is_planar) return {-2, -1};
  Shape axes;
  while (axes.size() < x1.ndim()) axes.push_back(std::ssize(axes));
  return axes;
}

/// Returns where the result starts within the full convolution along one axis, and its length.
std::pair<std::int64_t, std::int64_t> part_for(const Call& call, Mode mode, std::int64_t length,
                                               std::int64_t tap_count) {
  if (mode == Mode::full) return {0, length + tap_count - 1};
  if (mode == Mode::same) {
    return {call.is_correlation && call.is_planar ? tap_count / 2 : (tap_count - 1) / 2, length};
  }
  const std::int64_t start = std::min(length, tap_count) - 1;
  return {start, std::max(length, tap_count) - start};
}

/// Finds the result's shape, and where it starts.
void place_result(const Call& call, Mode mode, Problem& problem) {
  const Shape& first = problem.signal.shape();
  const Shape& second = problem.kernel.shape();
  const auto refuse = [&](std::string_view reason) {
    fail<ShapeError>("{}: cannot combine shapes {} and {}: {}", call.op, to_string(first),
                     to_string(second), reason);
  };
  std::array<bool, 2> sticks_out{};
  for (std::size_t axis = 0; axis < first.size(); ++axis) {
    const std::int64_t length = first[axis];
    const std::int64_t tap_count = second[axis];
    std::int64_t start = 0;
    std::int64_t count = length;
    if (!has_axis(problem.axes, axis)) {
      if (length != tap_count && length != 1 && tap_count != 1)
        refuse("the batches do not broadcast.");
      if (length == 1) count = tap_count;
    } else if (length == 0 || tap_count == 0) {
      refuse("an axis to convolve is empty.");
    } else {
      if (mode == Mode::valid && length != tap_count) sticks_out[length < tap_count ? 1 : 0] = true;
      std::tie(start, count) = part_for(call, mode, length, tap_count);
    }
    problem.starts.push_back(start);
    problem.result_shape.push_back(count);
  }
  if (sticks_out[0] && sticks_out[1]) refuse(R"(for mode "valid", one must fit within the other.)");
}

double convolved_size(const Problem& problem, const Array& x) {
  double size = 1;
  for (std::size_t axis = 0; axis < x.ndim(); ++axis) {
    if (has_axis(problem.axes, axis)) size *= static_cast<double>(x.shape()[axis]);
  }
  return size;
}

bool has_too_many_axes(const Problem& problem) {
  return std::popcount(problem.axes) > detail::signal::kAxisCount;
}

/// Makes the smaller array the kernel if that changes nothing, and axes of one tap a batch.
void simplify(const Call& call, Problem& problem) {
  if (problem.pads_with_zeros() &&
      convolved_size(problem, problem.kernel) > convolved_size(problem, problem.signal)) {
    std::swap(problem.signal, problem.kernel);
  }
  for (std::size_t axis = 0; axis < problem.signal.ndim(); ++axis) {
    if (problem.kernel.shape()[axis] == 1 &&
        problem.signal.shape()[axis] == problem.result_shape[axis]) {
      problem.axes &= ~(std::uint64_t{1} << axis);
    }
  }
  if (has_too_many_axes(problem) && !problem.pads_with_zeros()) {
    fail<ShapeError>("{}: {} axes can only be padded with zeros. Name 3 at most in axes.", call.op,
                     std::popcount(problem.axes));
  }
}

Device device_of(const Call& call, const Problem& problem) {
  return detail::device_of(call.op, std::array<Operand, 2>{problem.signal, problem.kernel});
}

/// Says whether a transform's error in float64 is sure to round away.
bool rounds_exactly(const Problem& problem) {
  // The error is below epsilon, times both norms, times a small multiple of the halvings.
  constexpr double kMostProduct = 0x1p44;
  const double fill = problem.fill.as<double>();
  const auto squares = [](const Array& x) {
    return sum(square(astype(x, DType::float64))).item<double>();
  };
  // A block may hold more padding than signal, but no more than this.
  double block_size = 1;
  for (std::size_t axis = 0; axis < problem.kernel.ndim(); ++axis) {
    if (!has_axis(problem.axes, axis)) continue;
    block_size *=
        2 * static_cast<double>(problem.result_shape[axis] + problem.kernel.shape()[axis]);
  }
  const double repeats = problem.edge == detail::signal::Edge::fill
                             ? 1
                             : block_size / convolved_size(problem, problem.signal);
  return std::sqrt((squares(problem.signal) * repeats + fill * fill * block_size) *
                   squares(problem.kernel)) < kMostProduct;
}

Array convolve_integers(const Call& call, const Problem& problem, DType dtype, Method method) {
  const DType wide = item_size(dtype) == 8 ? DType::int64 : DType::int32;
  const bool wants_transforms = method == Method::automatic
                                    ? are_transforms_faster(problem, wide, DType::float64)
                                    : method == Method::fft;
  if (!wants_transforms || !has_float64(device_of(call, problem)) || !rounds_exactly(problem)) {
    return solve_directly(call.op, problem, wide);
  }
  return astype(round(solve_by_transforms(call.by_transforms, problem, DType::float64)),
                DType::int64);
}

bool has_finite_sum(const Array& x) {
  const auto total = sum(x).item<std::complex<double>>();
  return std::isfinite(total.real()) && std::isfinite(total.imag());
}

Array convolve_inexact(const Call& call, const Problem& problem, DType dtype, Method method) {
  const auto by_transforms = [&](const Problem& posed) {
    return solve_by_transforms(call.by_transforms, posed, dtype);
  };
  if (method == Method::fft) return by_transforms(problem);
  if (method == Method::automatic && are_transforms_faster(problem, dtype, dtype)) {
    Array result = by_transforms(problem);
    if (has_finite_sum(result)) return result;
    if (!has_float64(result.device())) return solve_directly(call.op, problem, dtype);
    // A transform spreads NaN over its whole block. Gaps in the signal are common enough to be
    // kept off the slow way: they are left out, and then counted for each result.
    const Array gaps = isnan(problem.signal);
    Problem changed = problem;
    changed.signal = where(gaps, 0, problem.signal);
    result = by_transforms(changed);
    if (has_finite_sum(result)) {
      changed.signal = gaps;
      changed.kernel = ones(problem.kernel.shape(), DType::float64, result.device());
      changed.fill = 0;
      constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
      const Scalar nan =
          kind_of(dtype) == DTypeKind::complex ? Scalar(std::complex(kNan, kNan)) : kNan;
      return where(solve_by_transforms(call.by_transforms, changed, DType::float64) > 0.5, nan,
                   result);
    }
  }
  return solve_directly(call.op, problem, dtype);
}

/// Returns the result in `dtype` or a wider one.
Array solve(const Call& call, const Problem& problem, DType dtype, Method method) {
  const DType floats = detail::is_half(dtype) ? DType::float32 : dtype;
  if (!has_too_many_axes(problem)) {
    return detail::is_inexact(dtype) ? convolve_inexact(call, problem, floats, method)
                                     : convolve_integers(call, problem, dtype, method);
  }
  // The first axis becomes a batch, for one of its taps at a time.
  const auto axis = static_cast<std::size_t>(std::countr_zero(problem.axes));
  const auto along = [axis](std::int64_t first, std::int64_t last) {
    std::vector<Index> indices(axis, Slice{});
    indices.emplace_back(Slice{first, last});
    return indices;
  };
  Array result = zeros(problem.result_shape, detail::is_inexact(dtype) ? floats : DType::int64,
                       device_of(call, problem));
  for (std::int64_t tap = 0; tap < problem.kernel.shape()[axis]; ++tap) {
    const std::int64_t shift = problem.starts[axis] - tap;
    const std::int64_t first = std::max<std::int64_t>(0, -shift);
    const std::int64_t last =
        std::min(problem.result_shape[axis], problem.signal.shape()[axis] - shift);
    if (first >= last) continue;
    Problem part = problem;
    part.signal = problem.signal.at(along(first + shift, last + shift));
    part.kernel = problem.kernel.at(along(tap, tap + 1));
    part.result_shape[axis] = last - first;
    part.starts[axis] = 0;
    part.axes &= part.axes - 1;
    Array sums = result.at(along(first, last));
    sums += solve(call, part, dtype, method);
  }
  return result;
}

bool is_plain_call_on_vectors(const Call& call, const Array& x1, const Array& x2,
                              const Options& options) {
  return x1.ndim() == 1 && x2.ndim() == 1 && x1.size() > 0 && x2.size() > 0 && !call.is_planar &&
         !options.axes && options.method != Method::fft && options.boundary == Boundary::fill &&
         kind_of(options.fill_value.dtype()) != DTypeKind::complex &&
         !options.fill_value.as<bool>();
}

Array combine(const Call& call, const Array& x1, const Array& x2, const Options& options) {
  if (is_plain_call_on_vectors(call, x1, x2, options)) {
    const auto [start, count] = part_for(call, options.mode, x1.size(), x2.size());
    const Device device = detail::device_of(call.op, std::array<Operand, 2>{x1, x2});
    if (auto result = detail::signal::convolve_short_lines(x1, x2, call.is_correlation, start,
                                                           count, device)) {
      return std::move(*result);
    }
  }
  const std::size_t axis_count = std::max(x1.ndim(), x2.ndim());
  const Shape axes = axes_for(call, x1, x2, options);
  const Device device = detail::device_of(call.op, std::array<Operand, 2>{x1, x2});
  const DType dtype = result_type(x1.dtype(), x2.dtype());
  Problem problem{.signal = with_axis_count(x1, axis_count),
                  .kernel = with_axis_count(x2, axis_count),
                  .result_shape = {},
                  .axes = detail::axis_mask(call.op, axes, axis_count),
                  .starts = {}};
  if (options.mode != Mode::valid) {
    problem.edge = static_cast<detail::signal::Edge>(options.boundary);
    if (options.boundary == Boundary::fill) {
      problem.fill =
          detail::to_scalar(detail::to_constant(call.op, options.fill_value, dtype).bytes, dtype);
    }
  }
  place_result(call, options.mode, problem);
  if (detail::checked_size(call.op, problem.result_shape, item_size(DType::complex128)) == 0) {
    return empty(problem.result_shape, dtype, device);
  }
  if (call.is_correlation) {
    problem.kernel = flip(problem.kernel, axes);
    if (kind_of(x2.dtype()) == DTypeKind::complex) problem.kernel = conj(problem.kernel);
  }
  simplify(call, problem);
  const Array result = solve(call, problem, dtype, options.method);
  return result.dtype() == dtype ? result : astype(result, dtype);
}

}  // namespace

Array convolve(const Array& x1, const Array& x2, const Options& options) {
  return combine({"convolve", "convolve by fft", false, false}, x1, x2, options);
}

Array correlate(const Array& x1, const Array& x2, const Options& options) {
  return combine({"correlate", "correlate by fft", true, false}, x1, x2, options);
}

Array convolve2d(const Array& x1, const Array& x2, const Options& options) {
  return combine({"convolve2d", "convolve2d by fft", false, true}, x1, x2, options);
}

Array correlate2d(const Array& x1, const Array& x2, const Options& options) {
  return combine({"correlate2d", "correlate2d by fft", true, true}, x1, x2, options);
}

}  // namespace breakeven::signal
