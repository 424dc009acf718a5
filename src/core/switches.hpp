#pragma once

#include <atomic>

namespace breakeven::detail {

/// Lets tests and benchmarks turn off one technique at a time. Each comment says what "off" does.
struct Switches {
  std::atomic<bool> fusion{true};             ///< Each op is computed when it is called.
  std::atomic<bool> pooling{true};            ///< A block is freed as soon as it is released.
  std::atomic<bool> vector_loads{true};       ///< A GPU's array kernels load single elements.
  std::atomic<bool> overlap{true};            ///< Upload, kernel and download take turns.
  std::atomic<bool> batching{true};           ///< A launch takes one BGZF block, or 32 paths.
  std::atomic<bool> last_stage_on_gpu{true};  ///< The CPU combines a reduction's partial results.
};

inline constinit Switches switches;

}  // namespace breakeven::detail
