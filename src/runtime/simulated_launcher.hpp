#pragma once

#include "runtime/task.hpp"

namespace breakeven::detail {

/// Runs a task's CPU function on the simulated device, so that no workload need know of it.
std::unique_ptr<Launcher> simulated_launcher(const Task& task, Backend& backend);

}  // namespace breakeven::detail
