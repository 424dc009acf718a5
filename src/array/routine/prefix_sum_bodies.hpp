#pragma once

#include <cstdint>

#include "core/host_device.hpp"

namespace breakeven::detail {

/// Adds up each block of `values`.
struct SumBlocks {
  const std::int64_t* values;
  std::int64_t count;
  std::int64_t block_length;
  std::int64_t* totals;

  BREAKEVEN_HOST_DEVICE void operator()(std::int64_t block) const {
    const std::int64_t first = block * block_length;
    const std::int64_t last = count - first < block_length ? count : first + block_length;
    std::int64_t total = 0;
    for (std::int64_t index = first; index < last; ++index) total += values[index];
    totals[block] = total;
  }
};

/// Writes the sums within each block, and after the last one the total.
struct ScanBlocks {
  const std::int64_t* values;
  std::int64_t count;
  std::int64_t block_length;
  const std::int64_t* starts;  ///< The sum before each block; null if there is only one.
  std::int64_t* sums;

  BREAKEVEN_HOST_DEVICE void operator()(std::int64_t block) const {
    const std::int64_t first = block * block_length;
    const std::int64_t last = count - first < block_length ? count : first + block_length;
    std::int64_t total = starts == nullptr ? 0 : starts[block];
    for (std::int64_t index = first; index < last; ++index) {
      const std::int64_t value = values[index];
      sums[index] = total;
      total += value;
    }
    if (last == count) sums[count] = total;
  }
};

}  // namespace breakeven::detail
