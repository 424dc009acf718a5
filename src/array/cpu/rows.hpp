#pragma once

#include "array/row_task.hpp"

namespace breakeven::detail::cpu {

/// Runs a loop on as many threads as `load` repays.
void run_rows(const RowLoop& loop, Memory memory, const Load& load);

}  // namespace breakeven::detail::cpu
