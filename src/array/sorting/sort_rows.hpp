#pragma once

#include <cstdint>

#include "array/routine/queue.hpp"
#include "array/sorting/keys.hpp"
#include "breakeven/dtype.hpp"

// Sorting as steps of a routine. Results must not overlap the elements.

namespace breakeven::detail::sorting {

Keys keys_of(const void* elements, DType dtype, bool descending = false);

/// Returns the keys of integers from 0 to `most`. A GPU sorts fewer bits sooner.
Keys keys_up_to(const std::int64_t* integers, std::int64_t most);

/// Writes, for each row, the positions in it that sort it. Equal elements keep their order.
void argsort_rows(Queue& queue, const Keys& keys, Rows rows, std::int64_t* positions);

/// Writes the elements of each row in the order of `positions`.
void take_in_order(Queue& queue, const Keys& keys, Rows rows, const std::int64_t* positions,
                   void* sorted);

/// Writes each row sorted. If `stable`, zeros of either sign keep their order, as do NaNs.
void sort_rows(Queue& queue, const Keys& keys, Rows rows, bool stable, void* sorted);

/// Returns the cost of sorting elements of `item_bytes` each; with positions they count as 8.
Load sort_load(Rows rows, std::int64_t item_bytes);

}  // namespace breakeven::detail::sorting
