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
  queue.for_each(block_count_of(size), CountTrue{mask, size, starts}, kMaskBlockLength / 2.0);
  prefix_sum(queue, starts, block_count_of(size), starts);
}

/// What to list of a mask's true elements: the elements of `values`, or else their indices along
/// each axis of `shape`.
struct Listing {
  Shape shape;
  const Array* values = nullptr;

  [[nodiscard]] DType dtype() const { return values != nullptr ? values->dtype() : DType::int64; }

  /// Writes `count` entries for each axis, to where `list_of(axis)` says.
  template <class Function>
  void run(Queue& queue, const std::uint8_t* mask, const std::int64_t* starts, const void* elements,
           std::int64_t count, const Function& list_of) const {
    std::int64_t size = size_of(shape);
    const auto list = [&]<class Word>(Word* words) {
      queue.for_each(block_count_of(size),
                     ListTrue<Word>{mask, size, starts, static_cast<const Word*>(elements), words},
                     8 * kMaskBlockLength);
    };
    if (item_size(dtype()) == 4) return list(static_cast<std::int32_t*>(list_of(0)));
    auto* positions = static_cast<std::int64_t*>(list_of(shape.size() - 1));
    list(positions);
    for (std::size_t axis = 0; axis + 1 < shape.size(); ++axis) {
      size /= shape[axis];
      queue.for_each(count,
                     SplitPosition{positions, static_cast<std::int64_t*>(list_of(axis)), size}, 32);
    }
  }
};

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

/// Returns no lists if the work is not small, or its data not at hand.
std::vector<Array> list_at_once(const Array& mask, const Listing& listing, Device device) {
  const StateLock lock;
  const std::uint8_t* flags = elements_at_once(mask, device);
  const char* values = listing.values != nullptr ? Access::on_host(*listing.values) : nullptr;
  // Another library could change shared memory between the count and the list.
  if (flags == nullptr || Access::value(mask)->is_shared() ||
      (listing.values != nullptr && values == nullptr)) {
    return {};
  }
  std::array<std::int64_t, kMostAtOnce / kMaskBlockLength + 1> starts;
  Queue queue = host_queue();
  count_blocks(queue, flags, mask.size(), starts.data());
  const std::int64_t count = starts[static_cast<std::size_t>(block_count_of(mask.size()))];
  std::vector<Array> lists;
  lists.reserve(listing.shape.size());
  while (lists.size() < listing.shape.size()) {
    lists.push_back(make_on_host({count}, listing.dtype(), device).first);
  }
  listing.run(queue, flags, starts.data(), values, count,
              [&](std::size_t axis) -> void* { return Access::on_host(lists[axis]); });
  return lists;
}

std::vector<Array> list_true(const Array& mask, const Listing& listing, Device device) {
  if (auto lists = list_at_once(mask, listing, device); !lists.empty()) return lists;
  const Array snapshot = copy(mask);
  const Array starts = block_starts(snapshot, device);
  const auto count = starts[-1].item<std::int64_t>();
  const std::size_t list_count = listing.shape.size();
  const bool has_values = listing.values != nullptr;
  const auto size = static_cast<double>(mask.size());
  const double entry_count = static_cast<double>(count) * static_cast<double>(list_count);
  const auto work = [&](Queue& queue) {
    listing.run(queue, queue.input<std::uint8_t>(0), queue.input<std::int64_t>(1),
                has_values ? queue.input(2) : nullptr, count,
                [&](std::size_t axis) { return queue.output(axis); });
  };
  Routine routine{
      .name = has_values ? "select" : "nonzero",
      .inputs = {snapshot, starts},
      .outputs = std::vector<Routine::Output>(list_count, {listing.dtype(), {count}}),
      .load = {.bytes = size + 16 * entry_count, .operations = 8 * (size + entry_count)},
      .signature = list_count,
      .work = work,
      .device = device};
  if (has_values) routine.inputs.push_back(*listing.values);
  return run(routine);
}

Array to_mask(const Array& x) { return x.dtype() == DType::bool_ ? x : not_equal(x, 0); }

}  // namespace

Array flat_nonzero(const Array& mask, Device device) {
  return std::move(list_true(mask, {{mask.size()}}, device)[0]);
}

std::vector<Array> nonzero(const Array& mask, Device device) {
  return list_true(mask, {mask.shape()}, device);
}

std::optional<Array> try_compress(const Array& x, const Array& mask, Device device) {
  const std::int64_t item_bytes = item_size(x.dtype());
  if ((item_bytes != 4 && item_bytes != 8) || kind_of(x.dtype()) == DTypeKind::complex ||
      mask.shape() != x.shape() || !Access::is_row_major(x)) {
    return {};
  }
  return std::move(list_true(mask, {{mask.size()}, &x}, device)[0]);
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
