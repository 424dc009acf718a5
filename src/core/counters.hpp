#pragma once

#include <atomic>
#include <cstdint>

namespace breakeven::detail {

/// Totals since the process began, by which tests see what a call cost without timing it.
struct Totals {
  std::atomic<std::int64_t> gpu_starts{0};
  std::atomic<std::int64_t> kernels_loaded{0};
  std::atomic<std::int64_t> tasks{0};
  std::atomic<std::int64_t> uploads{0};
  std::atomic<std::int64_t> downloads{0};
  std::atomic<std::int64_t> downloaded_bytes{0};

  // How work reached a GPU.
  std::atomic<std::int64_t> interpreted_launches{0};
  std::atomic<std::int64_t> queued_commands{0};
  std::atomic<std::int64_t> shifts{0};
  std::atomic<std::int64_t> graph_launches{0};
};

inline constinit Totals totals;

}  // namespace breakeven::detail
