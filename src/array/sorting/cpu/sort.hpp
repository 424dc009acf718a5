#pragma once

#include <cstdint>

#include "array/routine/queue.hpp"
#include "array/sorting/keys.hpp"

// The CPU's own `sort_rows`, of real numbers, and `argsort_rows`. Neither takes empty rows.

namespace breakeven::detail::sorting {

void sort_on_cpu(Queue& queue, const Keys& keys, Rows rows, bool stable, void* sorted);
void argsort_on_cpu(const Keys& keys, Rows rows, std::int64_t* positions);

}  // namespace breakeven::detail::sorting
