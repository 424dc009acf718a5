#include "array/indexing/nonzero.hpp"

#include "array/host_elements.hpp"
#include "array/indexing/at_once.hpp"
#include "array/indexing/position_bodies.hpp"
#include "array/routine/prefix_sum.hpp"
#include "array/routine/routine.hpp"
#include "breakeven/creation.hpp"
#include "breakeven/elementwise.hpp"
#include "breakeven/indexing.hpp"
#include "core/fail.hpp"
#include "runtime/locks.hpp"

namespace breakeven {
namespace detail {
namespace {

/// The counts of a mask of up to this size fit on the stack.
constexpr std::int64_t kMostAtOnce = 16384;

std::int64_t block_count_of(std::int64_t size) { return divide_up(size, kMaskBlockLength); }

/// Writes how many true elements come before each block, and last how many there are in all.
void count_blocks(Queue& queue, const std::uint8_t* mask, std::int64_t size, std::int64_t* starts) {
  queue.for_each(block_count_of(size), CountTrue{mask, size, starts}, kMaskBlockLength / 2);
  prefix_sum(queue, starts, block_count_of(size), starts);
}

/// Writes `count` indices for each axis of `shape`, to where `indices_of(axis)` says.
template <class Function>
void list_indices(Queue& queue, const std::uint8_t* mask, const Shape& shape,
                  const std::int64_t* starts, std::int64_t count, const Function& indices_of) {
  std::int64_t* positions = indices_of(shape.size() - 1);
  std::int64_t size = size_of(shape);
  queue.for_each(block_count_of(size), ListTrue{mask, size, starts, positions},
                 8 * kMaskBlockLength);
  for (std::size_t axis = 0; axis + 1 < shape.size(); ++axis) {
    size /= shape[axis];
    queue.for_each(count, SplitPosition{positions, indices_of(axis), size}, 32);
  }
}

/// Returns the elements of a small mask, or null if they are not at hand. Needs the state lock.
const std::uint8_t* elements_at_once(const Array& mask, Device device) {
  if (mask.size() > kMostAtOnce || !may_go_directly(device, mask.size()) ||
      !Access::is_row_major(mask)) {
    return nullptr;
  }
  return reinterpret_cast<const std::uint8_t*>(Access::on_host(mask));
}

/// Returns the sums that `count_blocks` writes.
Array block_starts(const Array& mask, Device device) {
  const std::int64_t size = mask.size();
  return run({.name = "count_nonzero",
              .inputs = {mask},
              .outputs = {{DType::int64, {block_count_of(size) + 1}}},
              .load = {.bytes = 1.25 * static_cast<double>(size),
                       .operations = static_cast<double>(size) / 2},
              .work =
                  [size](Queue& queue) {
                    count_blocks(queue, queue.input<std::uint8_t>(0), size,
                                 queue.output<std::int64_t>(0));
                  },
              .device = device})[0];
}

/// Returns the indices of the true elements, as if the mask had `shape`.
std::vector<Array> find_true(const Array& mask, const Shape& shape, Device device) {
  const std::int64_t size = mask.size();
  if (const StateLock lock; const std::uint8_t* elements = elements_at_once(mask, device)) {
    // Another library could change shared memory between the count and the list.
    if (!Access::value(mask)->is_shared()) {
      std::array<std::int64_t, kMostAtOnce / kMaskBlockLength + 1> starts;
      Queue queue = host_queue();
      count_blocks(queue, elements, size, starts.data());
      const std::int64_t count = starts[static_cast<std::size_t>(block_count_of(size))];
      std::vector<Array> results;
      results.reserve(shape.size());
      while (results.size() < shape.size()) {
        results.push_back(make_on_host({count}, DType::int64, device).first);
      }
      if (count == 0) return results;
      list_indices(queue, elements, shape, starts.data(), count, [&](std::size_t axis) {
        return reinterpret_cast<std::int64_t*>(Access::on_host(results[axis]));
      });
      return results;
    }
  }
  const Array snapshot = copy(mask);
  const Array starts = block_starts(snapshot, device);
  const auto count = starts[-1].item<std::int64_t>();
  const double index_count = static_cast<double>(count) * static_cast<double>(shape.size());
  return run({.name = "nonzero",
              .inputs = {snapshot, starts},
              .outputs = std::vector<Routine::Output>(shape.size(), {DType::int64, {count}}),
              .load = {.bytes = static_cast<double>(size) + 16 * index_count,
                       .operations = 8 * (static_cast<double>(size) + index_count)},
              .signature = shape.size(),
              .work =
                  [&](Queue& queue) {
                    list_indices(
                        queue, queue.input<std::uint8_t>(0), shape, queue.input<std::int64_t>(1),
                        count, [&](std::size_t axis) { return queue.output<std::int64_t>(axis); });
                  },
              .device = device});
}

Array to_mask(const Array& x) { return x.dtype() == DType::bool_ ? x : not_equal(x, 0); }

}  // namespace

Array flat_nonzero(const Array& mask, Device device) {
  return std::move(find_true(mask, {mask.size()}, device)[0]);
}

std::vector<Array> nonzero(const Array& mask, Device device) {
  return find_true(mask, mask.shape(), device);
}

}  // namespace detail

std::vector<Array> nonzero(const Array& x) {
  if (x.ndim() == 0) {
    detail::fail<ShapeError>("nonzero: the array has no axes. Reshape it to (1,) first.");
  }
  return detail::nonzero(detail::to_mask(x), detail::device_of(x));
}

Array count_nonzero(const Array& x, const Axes& axes, bool keepdims) {
  using detail::Access;
  const Array mask = detail::to_mask(x);
  if (axes.list()) detail::axis_mask("count_nonzero", *axes.list(), x.ndim());
  if (axes.list() || keepdims) return sum(mask, axes, keepdims);
  const Device device = detail::device_of(x);
  bool can_fuse = false;
  {
    const detail::StateLock lock;
    if (const std::uint8_t* elements = detail::elements_at_once(mask, device)) {
      auto [result, bytes] = detail::make_on_host({}, DType::int64, device);
      auto& count = *reinterpret_cast<std::int64_t*>(bytes) = 0;
      for (std::int64_t first = 0; first < mask.size(); first += detail::kMaskBlockLength) {
        count += detail::CountTrue::count(elements + first,
                                          std::min(detail::kMaskBlockLength, mask.size() - first));
      }
      return Access::with_scalar_flag(std::move(result), true);
    }
    can_fuse = Access::value(mask)->node != nullptr || !Access::is_row_major(mask);
  }
  // A sum widens each bool to 64 bits, which pays only if it saves storing the mask.
  return can_fuse ? sum(mask) : detail::block_starts(mask, device)[-1];
}

}  // namespace breakeven
