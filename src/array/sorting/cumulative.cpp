#include "breakeven/cumulative.hpp"

#include "array/cast_to.hpp"
#include "array/graph.hpp"
#include "array/routine/routine.hpp"
#include "array/routine/scan.hpp"
#include "breakeven/creation.hpp"
#include "breakeven/views.hpp"
#include "core/fail.hpp"

namespace breakeven {
namespace {

using detail::cast_to;

DType default_dtype(DType dtype) {
  if (detail::is_inexact(dtype)) return dtype;
  return kind_of(dtype) == DTypeKind::unsigned_integer ? DType::uint64 : DType::int64;
}

/// Returns the dtype that the scan writes for a result of `dtype`.
DType scanned_dtype(DType dtype, bool is_product) {
  if (detail::is_half(dtype)) return DType::float32;
  if (dtype == DType::complex64 && is_product) return DType::complex128;
  // A count of trues must not wrap to 0.
  if (dtype == DType::bool_) return is_product ? DType::uint8 : DType::uint64;
  return dtype;
}

Array accumulate(std::string_view name, bool is_product, const Array& x,
                 std::optional<std::int64_t> given_axis, std::optional<DType> given_dtype,
                 bool include_initial) {
  if (x.ndim() == 0) {
    return accumulate(name, is_product, reshape(x, {1}), given_axis, given_dtype, include_initial);
  }
  if (!given_axis && x.ndim() > 1) {
    detail::fail<ValueError>("{}: shape {} has several axes. Pass axis, or reshape it to (-1,).",
                             name, to_string(x.shape()));
  }
  const std::size_t axis = detail::checked_axis(name, given_axis.value_or(0), x.ndim());
  const DType dtype = given_dtype.value_or(default_dtype(x.dtype()));
  Shape shape = x.shape();
  if (include_initial && shape[axis] < INT64_MAX) ++shape[axis];
  if (x.size() == 0) return full(shape, is_product, dtype, detail::device_of(x));

  const DType scanned = scanned_dtype(dtype, is_product);
  // Integers wrap alike whether they are narrowed before or after.
  const bool needs_cast =
      detail::is_inexact(x.dtype()) || detail::is_inexact(dtype) || dtype == DType::bool_;
  Array source = needs_cast ? cast_to(x, dtype) : x;
  if (detail::is_inexact(dtype)) source = cast_to(std::move(source), scanned);

  detail::scan::Scan scan{is_product, {1, x.shape()[axis], 1, include_initial},
                          nullptr,    source.dtype(),
                          nullptr,    scanned};
  for (std::size_t other = 0; other < x.ndim(); ++other) {
    if (other < axis) scan.lines.outer_count *= shape[other];
    if (other > axis) scan.lines.inner_count *= shape[other];
  }
  if (kind_of(dtype) == DTypeKind::complex && !is_product) {
    scan.source_dtype = scan.target_dtype = detail::real_dtype(dtype);
    scan.lines.inner_count *= 2;
  }
  const auto size = static_cast<double>(x.size());
  const auto item_bytes = static_cast<double>(item_size(source.dtype()) + item_size(scanned));
  auto results = detail::run({.name = name,
                              .inputs = {std::move(source)},
                              .outputs = {{scanned, shape}},
                              .load = {.bytes = size * item_bytes, .operations = 12 * size},
                              .signature = scan.lines.inner_count == 1 ? 0U : 1U,
                              .work = [&scan](detail::Queue& queue) {
                                scan.source = queue.input(0);
                                scan.target = queue.output(0);
                                detail::scan::run(queue, scan);
                              }});
  return cast_to(std::move(results[0]), dtype);
}

}  // namespace

Array cumulative_sum(const Array& x, std::optional<std::int64_t> axis, std::optional<DType> dtype,
                     bool include_initial) {
  return accumulate("cumulative_sum", false, x, axis, dtype, include_initial);
}

Array cumulative_prod(const Array& x, std::optional<std::int64_t> axis, std::optional<DType> dtype,
                      bool include_initial) {
  return accumulate("cumulative_prod", true, x, axis, dtype, include_initial);
}

}  // namespace breakeven
