#pragma once

#include "array/graph.hpp"
#include "array/routine/queue.hpp"
#include "devices/registry.hpp"
#include "runtime/device_choice.hpp"
#include "runtime/recorder.hpp"

// Setting up a routine takes longer than NumPy's whole call on a few elements. So the steps of
// small work on host data are called directly, under the state lock.

namespace breakeven::detail {

inline bool may_run_at_once(Device device, std::int64_t element_count) {
  return allows_host(device) && is_small(element_count) && !is_recording();
}

/// Returns a queue with no inputs or outputs.
inline Queue host_queue() { return {cpu_backend(), {}, 0, {}}; }

}  // namespace breakeven::detail
