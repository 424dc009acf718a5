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
  std::atomic<bool> interpreter{true};      ///< Every expression waits for a GPU kernel of its own.
  std::atomic<bool> compiler{true};         ///< A GPU interprets all that it can.
  std::atomic<bool> resident_kernel{true};  ///< Small work is launched like any other.
  std::atomic<bool> queued_copies{true};    ///< The driver makes even the smallest copies.
  std::atomic<bool> graphs{true};           ///< Independent kernels are launched one after another.
  std::atomic<bool> queue_rare_work{false};  ///< Only frequent work goes to the resident kernel.
};

inline constinit Switches switches;

}  // namespace breakeven::detail
