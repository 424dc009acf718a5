#pragma once

#include <cstdint>

#include "array/routine/queue.hpp"

namespace breakeven::detail::sparse {

/// The memory of `sort_entries`, for one entry or more.
template <class Index>
struct Sorting {
  const void* values;
  const Index* rows;
  const Index* columns;
  void* sorted_values;
  Index* sorted_columns;
  Index* starts;
  std::int64_t value_bytes;
  std::int64_t entry_count;
  std::int64_t row_count;
};

/// A counting sort by row, and then a sort of each row that needs one. `Index` is int32 or int64.
template <class Index>
void sort_on_cpu(Queue& queue, const Sorting<Index>& job);

}  // namespace breakeven::detail::sparse
