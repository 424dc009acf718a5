#pragma once

#include "runtime/task.hpp"

// The runtime's entry points for workloads. Calls need the engine lock.

namespace breakeven::detail {

/// Places a task and runs it. On an accelerator it may still be running afterwards. With automatic
/// placement, a failure there costs only time: the task runs again on the CPU.
void run(const Task& task, const Request& request);

/// Runs a small task on the host with no planning. Every port that it reads must be valid there,
/// and the state lock is enough.
void run_at_once(const Task& task);

/// Brings a buffer to `backend` because the user asked for it, as a step of its own.
void* deliver(Buffer& buffer, Backend& backend);

}  // namespace breakeven::detail
