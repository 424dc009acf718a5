#pragma once

#include "array/direct.hpp"
#include "array/graph.hpp"
#include "array/routine/queue.hpp"
#include "devices/registry.hpp"

// Setting up a routine takes longer than NumPy's whole call on a few elements. So the steps of
// small work on host data are called directly, under the state lock.

namespace breakeven::detail {

/// Returns a queue with no inputs or outputs.
inline Queue host_queue() { return {cpu_backend(), {}, 0, {}}; }

}  // namespace breakeven::detail
