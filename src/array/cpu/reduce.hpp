#pragma once

#include "array/reduce_task.hpp"

namespace breakeven::detail::cpu {

/// Runs either stage of a reduction on as many threads as `load` repays.
void run_reduce(const ReduceLoop& loop, Memory memory, const Load& load);

}  // namespace breakeven::detail::cpu
