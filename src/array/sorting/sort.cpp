#include <bit>
#include <functional>
#include <string_view>

#include "array/routine/routine.hpp"
#include "array/sorting/sort_rows.hpp"
#include "breakeven/creation.hpp"
#include "breakeven/sorting.hpp"
#include "breakeven/views.hpp"
#include "core/shapes.hpp"

namespace breakeven {
namespace {

namespace sorting = detail::sorting;

enum class Result : std::uint8_t { elements, positions };

Array sort_along(std::string_view name, Result result, const Array& x, std::int64_t axis,
                 const SortOptions& options) {
  if (detail::checked_axis(name, axis, x.ndim()) + 1 != x.ndim()) {
    const Array sorted = sort_along(name, result, moveaxis(x, {axis}, {-1}), -1, options);
    return copy(moveaxis(sorted, {-1}, {axis}));
  }
  const std::int64_t length = x.shape().back();
  const sorting::Rows rows{length == 0 ? 0 : x.size() / length, length};
  const DType dtype = result == Result::elements ? x.dtype() : DType::int64;
  const auto work = [&](detail::Queue& queue) {
    const sorting::Keys keys = sorting::keys_of(queue.input(0), x.dtype(), options.descending);
    if (result == Result::elements) {
      sorting::sort_rows(queue, keys, rows, options.stable, queue.output(0));
    } else {
      sorting::argsort_rows(queue, keys, rows, queue.output<std::int64_t>(0));
    }
  };
  // One row, short rows and long rows are sorted in different ways.
  const std::uint64_t signature =
      rows.count == 1 ? 0 : 1 + std::bit_width(static_cast<std::uint64_t>(length)) / 4;
  return std::move(detail::run({.name = name,
                                .inputs = {x},
                                .outputs = {{dtype, x.shape()}},
                                .load = sorting::sort_load(rows, item_size(dtype)),
                                .signature = signature,
                                .work = std::cref(work)})[0]);
}

}  // namespace

Array sort(const Array& x, std::int64_t axis, const SortOptions& options) {
  return sort_along("sort", Result::elements, x, axis, options);
}

Array argsort(const Array& x, std::int64_t axis, const SortOptions& options) {
  if (x.ndim() == 0) return argsort(reshape(x, {1}), axis, options);
  return sort_along("argsort", Result::positions, x, axis, options);
}

}  // namespace breakeven
