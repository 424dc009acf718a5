#include "breakeven/manipulation.hpp"

#include <algorithm>
#include <vector>

#include "array/host_elements.hpp"
#include "array/indexing/at_once.hpp"
#include "array/indexing/position_bodies.hpp"
#include "array/indexing/transfer.hpp"
#include "array/routine/prefix_sum.hpp"
#include "array/routine/routine.hpp"
#include "array/write.hpp"
#include "breakeven/creation.hpp"
#include "breakeven/elementwise.hpp"
#include "breakeven/views.hpp"
#include "core/fail.hpp"
#include "runtime/locks.hpp"

namespace breakeven {
namespace {

using detail::Access;
using detail::fail;

[[noreturn]] void refuse_size(std::string_view op) {
  fail<ShapeError>("{}: the result is too large: it needs 2^63 bytes or more.", op);
}

void check_count(std::string_view op, std::int64_t count) {
  if (count < 0) fail<ValueError>("{}: a count of {} is negative.", op, count);
}

/// Returns `count` entries of `x` along `axis`, from `first` on, as a view.
Array part_along(const Array& x, std::size_t axis, std::int64_t first, std::int64_t count) {
  Shape shape = x.shape();
  shape[axis] = count;
  return Access::view(x, std::move(shape), Access::strides(x),
                      Access::offset(x) + first * Access::strides(x)[axis]);
}

/// Repeats along each axis of `x` as often as `counts` says: entry by entry, or all at once.
Array repeat_evenly(std::string_view op, const Array& x, const Shape& counts, bool is_by_entry) {
  Shape shape = x.shape();
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    check_count(op, counts[axis]);
    if (__builtin_mul_overflow(shape[axis], counts[axis], &shape[axis])) refuse_size(op);
  }
  if (detail::checked_size(op, shape, item_size(x.dtype())) == 0) {
    return empty(shape, x.dtype(), detail::device_of(x));
  }
  Shape lengths;
  Shape strides;
  const auto add_axis = [&](std::int64_t length, std::int64_t stride) {
    if (length == 1) return;  // So there cannot be too many.
    lengths.push_back(length);
    strides.push_back(stride);
  };
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (!is_by_entry) add_axis(counts[axis], 0);
    add_axis(x.shape()[axis], Access::strides(x)[axis]);
    if (is_by_entry) add_axis(counts[axis], 0);
  }
  const Array repeated = copy(Access::view(x, lengths, strides, Access::offset(x)));
  return Access::view(repeated, shape, detail::row_major_strides(shape), 0);
}

/// Returns 0 as often as `counts[0]` says, then 1, and so on, if that can be done at once.
std::optional<Array> list_few_repeats(const Array& counts, Device device) {
  const detail::StateLock lock;
  const auto* first = reinterpret_cast<const std::int64_t*>(Access::on_host(counts));
  if (first == nullptr || !detail::may_go_directly(device, counts.size())) return {};
  const std::span each(first, static_cast<std::size_t>(counts.size()));
  std::int64_t total = 0;
  for (const std::int64_t count : each) {
    if (count < 0 || !detail::is_small(count)) return {};
    total += count;
  }
  if (!detail::is_small(total)) return {};
  auto [positions, bytes] = detail::make_on_host({total}, DType::int64, device);
  auto* next = reinterpret_cast<std::int64_t*>(bytes);
  for (std::int64_t entry = 0; const std::int64_t count : each) {
    next = std::fill_n(next, count, entry++);
  }
  return std::move(positions);
}

/// As `list_few_repeats`, for any row-major int64 counts that no one else can change.
Array list_repeats(const Array& counts, Device device) {
  if (auto positions = list_few_repeats(counts, device)) return std::move(*positions);
  const std::int64_t entry_count = counts.size();
  if (entry_count == 0) return counts;
  check_count("repeat", min(counts).item<std::int64_t>());
  if (sum(counts, {}, false, DType::float64).item<double>() > 0x1p60) refuse_size("repeat");
  const auto total = sum(counts).item<std::int64_t>();
  const double element_count = static_cast<double>(entry_count) + static_cast<double>(total);
  const auto work = [&](detail::Queue& queue) {
    auto* starts = queue.scratch<std::int64_t>(entry_count + 1);
    detail::prefix_sum(queue, queue.input<std::int64_t>(0), entry_count, starts);
    const std::int64_t run_length = queue.takes_host_path() ? 2048 : 1;
    queue.for_each(
        detail::divide_up(total, run_length),
        detail::ListRepeats{starts, entry_count, run_length, queue.output<std::int64_t>(0)},
        16 * static_cast<double>(run_length));
  };
  return detail::run({.name = "repeat",
                      .inputs = {counts},
                      .outputs = {{DType::int64, {total}}},
                      .load = {.bytes = 16 * element_count, .operations = 16 * element_count},
                      .work = work,
                      .device = device})[0];
}

/// Copies `source` to `target`, with the axes from `axis` on shifted.
void copy_shifted(const Array& target, const Array& source, const Shape& shifts, std::size_t axis) {
  while (axis < shifts.size() && shifts[axis] == 0) ++axis;
  if (axis == shifts.size()) return detail::assign(target, source);
  const std::int64_t shift = shifts[axis];
  const std::int64_t rest = source.shape()[axis] - shift;
  copy_shifted(part_along(target, axis, shift, rest), part_along(source, axis, 0, rest), shifts,
               axis + 1);
  copy_shifted(part_along(target, axis, 0, shift), part_along(source, axis, rest, shift), shifts,
               axis + 1);
}

/// Returns what `diff` joins to one end of `x`.
Array to_end(const Operand& end, const Array& x, std::size_t axis) {
  Shape shape = x.shape();
  shape[axis] = 1;
  const Array* array = end.array();
  if (array == nullptr) return full(shape, end.scalar(), {}, detail::device_of(x));
  return array->ndim() == 0 ? broadcast_to(*array, shape) : *array;
}

}  // namespace

Array repeat(const Array& x, const Operand& counts, std::optional<std::int64_t> axis) {
  if ((!axis && x.ndim() != 1) || x.ndim() == 0) {
    return repeat(reshape(x, {x.size()}), counts, axis.value_or(0));
  }
  const std::size_t along = detail::checked_axis("repeat", axis.value_or(0), x.ndim());
  const Array* array = counts.array();
  const DType dtype = array != nullptr ? array->dtype() : counts.scalar().dtype();
  if (detail::is_inexact(dtype)) {
    if (array == nullptr && counts.scalar().is_huge_integer()) refuse_size("repeat");
    fail<TypeError>("repeat: the counts must be integers, not {}.", name_of(dtype));
  }
  if (array == nullptr || (array->size() == 1 && array->ndim() <= 1)) {
    Shape all = Shape::filled(x.ndim(), 1);
    all[along] = (array != nullptr ? array->item() : counts.scalar()).as<std::int64_t>();
    return repeat_evenly("repeat", x, all, true);
  }
  if (array->shape() != Shape{x.shape()[along]}) {
    fail<ShapeError>("repeat: counts of shape {} do not fit axis {} of shape {}.",
                     to_string(array->shape()), along, to_string(x.shape()));
  }
  const Device device = detail::device_of("repeat", std::array<Operand, 2>{x, counts});
  const Array positions = list_repeats(astype(*array, DType::int64), device);
  return detail::gather(x, detail::select_along("repeat", x, positions, along, device));
}

Array tile(const Array& x, const Shape& counts) {
  if (counts.size() > x.ndim()) {
    Shape shape = Shape::filled(counts.size() - x.ndim(), 1);
    for (const std::int64_t length : x.shape()) shape.push_back(length);
    return tile(reshape(x, shape), counts);
  }
  Shape all = Shape::filled(x.ndim() - counts.size(), 1);
  for (const std::int64_t count : counts) all.push_back(count);
  return repeat_evenly("tile", x, all, false);
}

Array roll(const Array& x, const Shape& shifts, const std::optional<Shape>& axes) {
  if (!axes) return reshape(roll(reshape(x, {x.size()}), shifts, Shape{0}), x.shape());
  if (shifts.size() != axes->size() && shifts.size() != 1 && axes->size() != 1) {
    fail<ShapeError>("roll: shifts {} and axes {} differ in length.", to_string(shifts),
                     to_string(*axes));
  }
  Shape totals = Shape::filled(x.ndim(), 0);
  const std::size_t count = shifts.size() == 1 ? axes->size() : shifts.size();
  for (std::size_t index = 0; index < count; ++index) {
    const std::size_t axis = detail::checked_axis("roll", (*axes)[index % axes->size()], x.ndim());
    const std::int64_t length = std::max<std::int64_t>(x.shape()[axis], 1);
    const std::int64_t shift = shifts[index % shifts.size()] % length;
    // Each step stays within [-length, length), so that nothing overflows.
    totals[axis] += shift > 0 ? shift - length : shift;
    if (totals[axis] < 0) totals[axis] += length;
  }
  Array result = empty(x.shape(), x.dtype(), detail::device_of(x));
  if (x.size() > 0) copy_shifted(result, x, totals, 0);
  return result;
}

Array diff(const Array& x, std::int64_t axis, std::int64_t order,
           const std::optional<Operand>& prepend, const std::optional<Operand>& append) {
  if (order < 0) fail<ValueError>("diff: the order, {}, is negative.", order);
  if (order == 0) return copy(x);
  if (x.ndim() == 0) fail<ShapeError>("diff: the array has no axes.");
  const std::size_t along = detail::checked_axis("diff", axis, x.ndim());
  Array result = x;
  if (prepend || append) {
    std::vector<Array> parts{x};
    if (prepend) parts.insert(parts.begin(), to_end(*prepend, x, along));
    if (append) parts.push_back(to_end(*append, x, along));
    result = concat(parts, axis);
  }
  if (order >= result.shape()[along] || result.size() == 0) {
    const std::int64_t length = std::max<std::int64_t>(result.shape()[along] - order, 0);
    return copy(part_along(result, along, 0, length));
  }
  for (; order > 0; --order) {
    const std::int64_t length = result.shape()[along] - 1;
    const Array later = part_along(result, along, 1, length);
    const Array earlier = part_along(result, along, 0, length);
    result = result.dtype() == DType::bool_ ? not_equal(later, earlier) : later - earlier;
  }
  return result;
}

}  // namespace breakeven
