#pragma once

#include <vector>

#include "runtime/planner.hpp"
#include "runtime/recorder.hpp"

// Runs a task on the device that was chosen: purchases, copies and kernels. Needs the engine lock.

namespace breakeven::detail {

/// The copies that would overlap a task's kernels, chunk by chunk.
struct Overlap {
  std::int64_t size_bytes = 0;  ///< Zero if the task runs in one piece.
  bool uploads = false;
  bool downloads = false;
};

Overlap overlap_of(const Task& task, const Request& request, const Backend& backend);

/// Says whether the CPU could do some items and an accelerator the rest: the task's bytes start
/// and end on the host.
bool can_divide(const Task& task, const Request& request);

/// Runs the task, and returns the share of its items that the CPU did. If it throws, no valid copy
/// of any port has changed, so it may run again. `phases` gets what happened, if it is not null.
/// `is_timed` awaits the task and learns from it.
double execute(const Task& task, const Request& request, Decision& decision, bool is_timed,
               std::vector<Phase>* phases);

}  // namespace breakeven::detail
