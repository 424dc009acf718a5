#include "array/fft/cpu/execute.hpp"

#include <algorithm>

#include "array/fft/cpu/rows.hpp"
#include "array/fft/cpu/workspace.hpp"
#include "core/shapes.hpp"

namespace breakeven::detail::fft::cpu {
namespace {

/// Longer columns would not stay in the cache, a vector of them at a time.
constexpr std::int64_t kLongestColumn = 1 << 14;
/// Longer ones fill more lanes as matrices than a few columns do.
constexpr std::int64_t kLongestNarrowColumn = 64;
constexpr std::int64_t kStripWidth = 16;

template <class T>
std::shared_ptr<const Plan<T>> plan_for_rows(std::int64_t count, std::int64_t length,
                                             bool is_real) {
  return plan_for<T>({length, is_real, 2 * count >= kernels<T>().lane_count});
}

/// Copies `height` lines of `width` elements so that each becomes a column.
template <class Element>
void transpose(Lines<const Element> source, Lines<Element> target, std::int64_t height,
               std::int64_t width) {
  constexpr std::int64_t kSide = 8;
  const std::int64_t tile_height = std::max(kSide, kSide * kSide / width);
  const std::int64_t tile_width = std::max(kSide, kSide * kSide / height);
  for (std::int64_t top = 0; top < height; top += tile_height) {
    const std::int64_t bottom = std::min(top + tile_height, height);
    for (std::int64_t left = 0; left < width; left += tile_width) {
      for (std::int64_t x = left; x < std::min(left + tile_width, width); ++x) {
        for (std::int64_t y = top; y < bottom; ++y) target.line(x)[y] = source.line(y)[x];
      }
    }
  }
}

/// Transforms columns that the kernels cannot take as they are: a strip at a time is copied to
/// rows, for `function(count, rows, results)`, and back.
template <class T, class Source, class Target, class Function>
void through_rows(std::int64_t outer, std::int64_t inner, const Source* source,
                  std::int64_t source_length, Target* target, std::int64_t target_length,
                  const Function& function) {
  const std::int64_t width = std::min(inner, kStripWidth);
  const std::int64_t strip_count = divide_up(inner, width);
  parallel_for(outer * strip_count, spread_of<T>(outer * inner, source_length), [&](Range strips) {
    const Workspace rows(width * source_length * static_cast<std::int64_t>(sizeof(Source)));
    const Workspace results(width * target_length * static_cast<std::int64_t>(sizeof(Target)));
    for (std::int64_t strip = strips.first; strip < strips.last; ++strip) {
      const std::int64_t item = strip / strip_count;
      const std::int64_t column = strip % strip_count * width;
      const std::int64_t count = std::min(width, inner - column);
      transpose<Source>({source + item * source_length * inner + column, inner},
                        {rows.as<Source>(), source_length}, source_length, count);
      function(count, rows.as<Source>(), results.as<Target>());
      transpose<Target>({results.as<Target>(), target_length},
                        {target + item * target_length * inner + column, inner}, count,
                        target_length);
    }
  });
}

/// Transforms the middle axis of the shape (outer, length, inner).
template <class T>
void transform_axis(std::int64_t outer, std::int64_t length, std::int64_t inner,
                    const std::complex<T>* source, std::complex<T>* target, bool is_backward,
                    T scale) {
  const std::int64_t lanes = kernels<T>().lane_count;
  const bool is_narrow = 4 * inner < lanes && length > kLongestNarrowColumn;
  if (inner == 1 || is_narrow || length > kLongestColumn || is_awkward(length)) {
    const auto plan = plan_for_rows<T>(inner == 1 ? outer : inner, length, false);
    const auto rows = [&](std::int64_t count, const std::complex<T>* from, std::complex<T>* to) {
      transform_rows<T>(*plan, count, {from, length}, {to, length}, is_backward, scale);
    };
    if (inner == 1) return rows(outer, source, target);
    return through_rows<T>(outer, inner, source, length, target, length, rows);
  }
  const auto plan = plan_for<T>({.length = length, .is_for_columns = true});
  const std::int64_t group_count = divide_up(inner, lanes);
  parallel_for(outer * group_count, spread_of<T>(outer * inner, length), [&](Range groups) {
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
void transform_real_columns(const Stage& stage, const void* source, void* target, T scale) {
  using Complex = std::complex<T>;
  const std::int64_t length = stage.lengths[0];
  const auto plan = plan_for_rows<T>(stage.inner_count, length, true);
  if (stage.kind == Kind::from_real) {
    through_rows<T>(stage.outer_count, stage.inner_count, static_cast<const T*>(source), length,
                    static_cast<Complex*>(target), length / 2 + 1,
                    [&](std::int64_t count, const T* from, Complex* to) {
                      rows_from_real(*plan, count, from, to, scale);
                    });
  } else {
    through_rows<T>(stage.outer_count, stage.inner_count, static_cast<const Complex*>(source),
                    length / 2 + 1, static_cast<T*>(target), length,
                    [&](std::int64_t count, const Complex* from, T* to) {
                      rows_to_real(*plan, count, from, to, scale);
                    });
  }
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
  if (stage.inner_count > 1) return transform_real_columns(stage, source, target, scale);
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
