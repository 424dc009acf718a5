#pragma once

#include <cstdint>

#include "core/host_device.hpp"

namespace breakeven::detail::sparse {

/// Counts the entries before a row, by bisection.
template <class Index>
struct FindRowStart {
  const Index* sorted_rows;
  std::int64_t entry_count;
  Index* starts;

  BREAKEVEN_HOST_DEVICE void operator()(std::int64_t row) const {
    std::int64_t first = 0;
    for (std::int64_t last = entry_count; first < last;) {
      const std::int64_t middle = first + (last - first) / 2;
      if (sorted_rows[middle] < row) {
        first = middle + 1;
      } else {
        last = middle;
      }
    }
    starts[row] = static_cast<Index>(first);
  }
};

}  // namespace breakeven::detail::sparse
