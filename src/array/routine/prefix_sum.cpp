#include "array/routine/prefix_sum.hpp"

#include "array/routine/scan.hpp"

namespace breakeven::detail {

void prefix_sum(Queue& queue, const std::int64_t* values, std::int64_t count, std::int64_t* sums) {
  if (count == 0) return queue.zero(sums, sizeof(std::int64_t));
  scan::run(queue, {false, {1, count, 1, true}, values, DType::int64, sums, DType::int64});
}

}  // namespace breakeven::detail
