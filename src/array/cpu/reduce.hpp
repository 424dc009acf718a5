#pragma once

#include "array/reduce_task.hpp"

namespace breakeven::detail::cpu {

/// No reducer's state is larger.
inline constexpr std::int64_t kLargestStateBytes = 16;

/// Runs either stage of a reduction on as many threads as `load` repays.
void run_reduce(const ReduceLoop& loop, Memory memory, const Load& load);

}  // namespace breakeven::detail::cpu
