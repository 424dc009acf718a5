#include "array/cpu/elementwise.hpp"

#include "devices/cpu/cpu_device.hpp"
#include "devices/cpu/thread_pool.hpp"

namespace breakeven::detail::cpu {
namespace {

constexpr std::int64_t kTransposedRunLength = 64;

/// Returns an outer axis along which some input is contiguous, if its runs would skip cache lines.
std::optional<std::size_t> find_transposed_axis(const Space& space, std::size_t run_axis) {
  if (space.lengths[run_axis] <= 2 * kTransposedRunLength) return {};
  for (const Shape& strides : space.strides) {
    if (std::abs(strides[run_axis]) < kLeastRunLength) continue;
    for (std::size_t axis = 0; axis < run_axis; ++axis) {
      if (std::abs(strides[axis]) == 1) return axis;
    }
  }
  return {};
}

}  // namespace

ElementwiseRunner::ElementwiseRunner(const ElementwiseLoop& loop, Memory memory,
                                     std::size_t run_axis)
    : space_(loop.space),
      run_length_(std::min(run_length_for(loop.expression), space_.lengths[run_axis])),
      interpreter_(loop.expression, memory, run_length_,
                   [&](std::size_t input) { return space_.strides[input][run_axis]; }),
      offsets_(space_.strides.size()),
      target_(static_cast<char*>(memory[static_cast<std::size_t>(loop.target.port)]) +
              loop.target.offset * item_size(loop.target.dtype)),
      item_bytes_(item_size(loop.target.dtype)),
      target_stride_(space_.strides.back()[run_axis]),
      copy_(find_copy(loop.target.dtype)) {}

void ElementwiseRunner::run_at_offsets(std::int64_t length) {
  char* target = target_ + offsets_.back() * item_bytes_;
  const void* results = interpreter_.run(offsets_, length, target_stride_ == 1 ? target : nullptr);
  if (results != target)
    copy_(results, 1, target, target_stride_, static_cast<std::size_t>(length));
}

void ElementwiseRunner::run_tiles(const Tiling& tiling, Range tiles) {
  for (std::int64_t tile = tiles.first; tile < tiles.last; ++tile) {
    std::ranges::fill(offsets_, 0);
    run_at_offsets(tiling.locate(tile, offsets_).length);
  }
}

void ElementwiseRunner::run_elements(Range elements) {
  const Tiling single_elements(space_, space_.rank() - 1, 1);
  const std::int64_t row_length = space_.lengths.back();
  while (elements.size() > 0) {
    std::ranges::fill(offsets_, 0);
    single_elements.locate(elements.first, offsets_);
    const std::int64_t length =
        std::min({run_length_, elements.size(), row_length - elements.first % row_length});
    run_at_offsets(length);
    elements.first += length;
  }
}

void run_elementwise(const ElementwiseLoop& loop, Memory memory, const Load& load) {
  const auto run = [&](const ElementwiseLoop& ordered, std::size_t run_axis, std::int64_t length) {
    const Tiling tiling(ordered.space, run_axis, length);
    parallel_for(tiling.count(), spread_for(core_seconds(load)), [&](Range tiles) {
      ElementwiseRunner(ordered, memory, run_axis).run_tiles(tiling, tiles);
    });
  };
  const std::size_t run_axis = choose_run_axis(loop.space);
  const std::optional<std::size_t> across = find_transposed_axis(loop.space, run_axis);
  if (!across) return run(loop, run_axis, run_length_for(loop.expression));
  // Short runs, stepped along the input's own rows, use each of its cache lines before it is lost.
  ElementwiseLoop blocked = loop;
  const auto make_innermost = [&](Shape& entries) {
    std::rotate(entries.begin() + *across, entries.begin() + *across + 1, entries.end());
  };
  make_innermost(blocked.space.lengths);
  std::ranges::for_each(blocked.space.strides, make_innermost);
  run(blocked, run_axis - 1, kTransposedRunLength);
}

}  // namespace breakeven::detail::cpu
