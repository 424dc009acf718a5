#pragma once

#include <atomic>
#include <cstdint>

namespace breakeven::detail {

/// Totals since the process began, by which tests see how work reached a GPU.
struct DispatchTotals {
  std::atomic<std::int64_t> interpreted_launches{0};
  std::atomic<std::int64_t> queued_commands{0};
  std::atomic<std::int64_t> shifts{0};
  std::atomic<std::int64_t> graph_launches{0};
};

inline constinit DispatchTotals dispatch_totals;

}  // namespace breakeven::detail
