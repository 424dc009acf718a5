#pragma once

#include "array/elementwise_task.hpp"

namespace breakeven::detail::cpu {

/// Runs a loop block by block if some input lies across its runs, as a transposed one does, so
/// that reading it in order would use one element of each cache line. Returns whether it did.
bool try_transposed(const ElementwiseLoop& loop, Memory memory, std::size_t run_axis,
                    const Load& load);

}  // namespace breakeven::detail::cpu
