#include "array/cpu/tiling.hpp"

namespace breakeven::detail::cpu {

std::size_t choose_run_axis(const Space& space) {
  std::size_t longest = space.rank() - 1;
  for (std::size_t axis = space.rank(); axis-- > 0;) {
    if (space.lengths[axis] >= kLeastRunLength) return axis;
    if (space.lengths[axis] > space.lengths[longest]) longest = axis;
  }
  return longest;
}

std::int64_t shared_run_length(const Space& space, std::size_t run_axis, std::int64_t run_length,
                               int thread_count) {
  // Whole vectors and cache lines, and enough of them to repay the calls of the kernels.
  constexpr std::int64_t kUnit = 64;
  constexpr std::int64_t kEnoughRunsPerThread = 8;
  if (thread_count == 1) return run_length;
  const std::int64_t length = space.lengths[run_axis];
  const std::int64_t row_count = size_of(space.lengths) / length;
  const std::int64_t run_count = row_count * divide_up(length, run_length);
  if (run_count >= kEnoughRunsPerThread * thread_count) return run_length;
  const std::int64_t runs_per_row = round_up(run_count, thread_count) / row_count;
  return std::min(run_length, round_up(divide_up(length, runs_per_row), kUnit));
}

Tiling::Tiling(const Space& space, std::size_t run_axis, std::int64_t run_length)
    : space_(space), run_axis_(run_axis), run_length_(run_length), counts_(space.lengths) {
  counts_[run_axis] = divide_up(counts_[run_axis], run_length);
  count_ = size_of(counts_);
}

Tiling::Run Tiling::locate(std::int64_t index, std::span<std::int64_t> offsets) const {
  Run run{1, 0};
  std::int64_t position_stride = 1;
  for (std::size_t axis = space_.rank(); axis-- > 0;) {
    std::int64_t coordinate = index;
    if (axis > 0) {
      index /= counts_[axis];
      coordinate -= index * counts_[axis];
    }
    if (axis == run_axis_) {
      coordinate *= run_length_;
      run.length = std::min(run_length_, space_.lengths[axis] - coordinate);
    }
    for (std::size_t operand = 0; operand < offsets.size(); ++operand) {
      offsets[operand] += coordinate * space_.strides[operand][axis];
    }
    run.position += coordinate * position_stride;
    position_stride *= space_.lengths[axis];
  }
  return run;
}

}  // namespace breakeven::detail::cpu
