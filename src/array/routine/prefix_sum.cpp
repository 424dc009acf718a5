#include "array/routine/prefix_sum.hpp"

#include <algorithm>

#include "array/routine/prefix_sum_bodies.hpp"

namespace breakeven::detail {

// NOLINTNEXTLINE(readability-non-const-parameter): the body writes the sums.
void prefix_sum(Queue& queue, const std::int64_t* values, std::int64_t count, std::int64_t* sums) {
  // A GPU's thread takes one cache line.
  const std::int64_t block_length = queue.takes_host_path() ? 32768 : 16;
  const std::int64_t block_count = divide_up(count, block_length);
  const auto weight = 8 * static_cast<double>(block_length);
  std::int64_t* starts = nullptr;
  if (block_count > 1) {
    starts = queue.scratch<std::int64_t>(block_count + 1);
    queue.for_each(block_count, SumBlocks{values, count, block_length, starts}, weight);
    prefix_sum(queue, starts, block_count, starts);
  }
  queue.for_each(std::max<std::int64_t>(block_count, 1),
                 ScanBlocks{values, count, block_length, starts, sums}, weight);
}

}  // namespace breakeven::detail
