#pragma once

#include <algorithm>
#include <cstdint>

#include "array/sorting/keys.hpp"
#include "array/sorting/sort_rows.hpp"
#include "devices/cpu/cpu_device.hpp"
#include "devices/cpu/thread_pool.hpp"

namespace breakeven::detail::sorting {

/// Short rows are taken so many elements at a time, which stay in cache through all the steps.
inline constexpr std::int64_t kBatchSize = 2048;
inline constexpr std::int64_t kBatchRowMultiple = 16;
inline constexpr std::int64_t kShortestSharedRow = 8192;
/// A shorter row is still in its core's cache, from which others would have to fetch their pieces.
inline constexpr std::int64_t kShortestSharedPass = 65536;

/// Rows that go through the steps together, from the element `first`.
struct Batch {
  std::int64_t first;
  Rows rows;
  int thread_count;  ///< More than 1 only for a single row.

  /// Calls `function(first, count)` for pieces that cover all elements of the array in the batch.
  template <class Function>
  void for_each_piece(const Function& function) const {
    parallel_for(rows.size(), Spread(rows.size() < kShortestSharedPass ? 1 : thread_count, 1),
                 [&](Range piece) { function(first + piece.first, piece.size()); });
  }
};

/// Gives threads whole rows, or has them share each row if those are few and long.
template <class Function>
void for_each_batch(Rows rows, std::int64_t item_bytes, const Function& function) {
  const Spread spread = spread_for(core_seconds(sort_load(rows, item_bytes)));
  if (rows.count == 1 || (rows.count < spread.width && rows.length >= kShortestSharedRow)) {
    const int thread_count = rows.length >= kShortestSharedRow ? spread.width : 1;
    for (std::int64_t row = 0; row < rows.count; ++row) {
      function(Batch{row * rows.length, {1, rows.length}, thread_count});
    }
    return;
  }
  const std::int64_t step =
      std::max<std::int64_t>(1, kBatchSize / rows.length / kBatchRowMultiple * kBatchRowMultiple);
  parallel_for(divide_up(rows.count, step), spread, [&](Range batches) {
    for (std::int64_t row = batches.first * step; row < batches.last * step; row += step) {
      function(Batch{row * rows.length, {std::min(step, rows.count - row), rows.length}, 1});
    }
  });
}

}  // namespace breakeven::detail::sorting
