#include "array/fft/cpu/execute.hpp"

#include <algorithm>

#include "array/fft/cpu/rows.hpp"
#include "array/fft/cpu/workspace.hpp"
#include "core/shapes.hpp"

namespace breakeven::detail::fft::cpu {
namespace {

/// Longer columns would not stay in the cache, a vector of them at a time.
constexpr std::int64_t kLongestColumn = 1 << 14;

template <class T>
std::shared_ptr<const Plan<T>> plan_for_rows(std::int64_t count, std::int64_t length,
                                             bool is_real) {
  return plan_for<T>({length, is_real, 2 * count >= kernels<T>().lane_count});
}

/// Transposes each of `count` matrices.
template <class Complex>
void transpose(std::int64_t count, std::int64_t height, std::int64_t width, const Complex* source,
               Complex* target, Spread spread) {
  const std::int64_t strip_height = std::max<std::int64_t>(16, 1024 / width);
  const std::int64_t strip_count = divide_up(height, strip_height);
  parallel_for(count * strip_count, spread, [&](Range strips) {
    for (std::int64_t strip = strips.first; strip < strips.last; ++strip) {
      const std::int64_t offset = strip / strip_count * height * width;
      const std::int64_t top = strip % strip_count * strip_height;
      const std::int64_t bottom = std::min(top + strip_height, height);
      for (std::int64_t x = 0; x < width; ++x) {
        for (std::int64_t y = top; y < bottom; ++y) {
          target[offset + x * height + y] = source[offset + y * width + x];
        }
      }
    }
  });
}

/// Transforms the middle axis of the shape (outer, length, inner).
template <class T>
void transform_axis(std::int64_t outer, std::int64_t length, std::int64_t inner,
                    const std::complex<T>* source, std::complex<T>* target, bool is_backward,
                    T scale) {
  const std::int64_t lanes = kernels<T>().lane_count;
  const std::int64_t count = outer * inner;
  if (inner == 1) {
    return transform_rows<T>(*plan_for_rows<T>(count, length, false), count, {source, length},
                             {target, length}, is_backward, scale);
  }
  const Spread spread = spread_of<T>(count, length);
  if (4 * inner < lanes || length > kLongestColumn || is_awkward(length)) {
    const Workspace memory(count * length * static_cast<std::int64_t>(sizeof(*source)));
    auto* rows = memory.as<std::complex<T>>();
    transpose(outer, length, inner, source, rows, spread);
    transform_axis(count, length, 1, rows, rows, is_backward, scale);
    return transpose(outer, inner, length, rows, target, spread);
  }
  const auto plan = plan_for<T>({.length = length, .is_for_columns = true});
  const std::int64_t group_count = divide_up(inner, lanes);
  parallel_for(outer * group_count, spread, [&](Range groups) {
    for (std::int64_t group = groups.first; group < groups.last; ++group) {
      const std::int64_t column = group % group_count * lanes;
      const std::int64_t offset = group / group_count * length * inner + column;
      kernels<T>().transform({plan->factors.get(),
                              length,
                              std::min(lanes, inner - column),
                              {source + offset, 1, inner},
                              {target + offset, 1, inner},
                              is_backward,
                              scale});
    }
  });
}

template <class T>
void execute_as(const Stage& stage, const void* source, void* target, T scale) {
  using Complex = std::complex<T>;
  const Shape lengths = stage.complex_lengths();
  const std::int64_t size = stage.outer_count * size_of(lengths) * stage.inner_count;
  const auto* from = static_cast<const Complex*>(source);
  const auto transform_axes = [&](std::size_t axis_count, Complex* to, T last_scale) {
    for (std::size_t axis = axis_count; axis-- > 0;) {
      const std::int64_t outer = stage.outer_count * size_of(entries_of(lengths, 0, axis));
      transform_axis(outer, lengths[axis], size / outer / lengths[axis], from, to,
                     is_backward(stage.kind), axis == 0 ? last_scale : 1);
      from = to;
    }
  };
  if (!is_real(stage.kind)) {
    return transform_axes(lengths.size(), static_cast<Complex*>(target), scale);
  }
  const std::int64_t row_count = size / lengths.back();
  const auto plan = plan_for_rows<T>(row_count, stage.lengths.back(), true);
  if (stage.kind == Kind::from_real) {
    auto* spectrum = static_cast<Complex*>(target);
    rows_from_real(*plan, row_count, static_cast<const T*>(source), spectrum, scale);
    from = spectrum;
    return transform_axes(lengths.size() - 1, spectrum, 1);
  }
  const Workspace memory(lengths.size() > 1 ? size * static_cast<std::int64_t>(sizeof(*from)) : 0);
  transform_axes(lengths.size() - 1, memory.as<Complex>(), 1);
  rows_to_real(*plan, row_count, from, static_cast<T*>(target), scale);
}

}  // namespace

void execute(const Stage& stage, const void* source, void* target, double scale) {
  if (stage.real_dtype == DType::float64) return execute_as(stage, source, target, scale);
  execute_as(stage, source, target, static_cast<float>(scale));
}

}  // namespace breakeven::detail::fft::cpu
