#pragma once

#include "array/routine/queue.hpp"

namespace breakeven::detail {

/// Writes `count + 1` sums: 0, `values[0]`, `values[0] + values[1]` and so on, up to the total,
/// which must fit. `sums` may be `values`.
void prefix_sum(Queue& queue, const std::int64_t* values, std::int64_t count, std::int64_t* sums);

}  // namespace breakeven::detail
