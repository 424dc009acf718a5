#pragma once

#include "array/matmul_task.hpp"

namespace breakeven::detail::cpu {

/// Runs a batch of products and their epilogue on as many threads as `load` repays.
void run_matmul(const Product& product, Memory memory, const Load& load);

}  // namespace breakeven::detail::cpu
