#include "array/cpu/elementwise.hpp"

#include "array/cpu/transposed.hpp"
#include "core/streaming.hpp"
#include "devices/cpu/cpu_device.hpp"
#include "devices/cpu/thread_pool.hpp"

namespace breakeven::detail::cpu {
namespace {

bool should_stream(const ElementwiseLoop& loop, std::size_t run_axis) {
  constexpr std::int64_t kLeastRowBytes = 1024;
  const std::int64_t item_bytes = item_size(loop.target.dtype);
  // An update has the target's lines in the cache already.
  return is_worth_streaming(loop.space.size() * item_bytes) &&
         loop.space.strides.back()[run_axis] == 1 &&
         loop.space.lengths[run_axis] * item_bytes >= kLeastRowBytes &&
         std::ranges::count(loop.expression.inputs, loop.target.port, &Input::port) == 0;
}

}  // namespace

ElementwiseRunner::ElementwiseRunner(const ElementwiseLoop& loop, Memory memory,
                                     std::size_t run_axis, std::int64_t most_length)
    : space_(loop.space),
      run_length_(
          std::min({most_length, run_length_for(loop.expression), space_.lengths[run_axis]})),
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

void ElementwiseRunner::stream_tiles(const Tiling& tiling, Range tiles) {
  for (std::int64_t tile = tiles.first; tile < tiles.last; ++tile) {
    std::ranges::fill(offsets_, 0);
    const std::int64_t length = tiling.locate(tile, offsets_).length;
    stream_copy(target_ + offsets_.back() * item_bytes_, interpreter_.run(offsets_, length),
                length * item_bytes_);
  }
  finish_streaming();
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
  const std::size_t run_axis = choose_run_axis(loop.space);
  if (run_axis > 0 && try_transposed(loop, memory, run_axis, load)) return;
  const Spread spread = spread_for(core_seconds(load));
  const std::int64_t run_length =
      shared_run_length(loop.space, run_axis, run_length_for(loop.expression), spread.width);
  const Tiling tiling(loop.space, run_axis, run_length);
  const bool streams = should_stream(loop, run_axis);
  parallel_for(tiling.count(), spread, [&](Range tiles) {
    ElementwiseRunner runner(loop, memory, run_axis, run_length);
    streams ? runner.stream_tiles(tiling, tiles) : runner.run_tiles(tiling, tiles);
  });
}

}  // namespace breakeven::detail::cpu
