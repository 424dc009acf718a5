#pragma once

#include <cstdint>
#include <memory>

#include "grid/stencil.hpp"
#include "runtime/task.hpp"

namespace breakeven::detail::grid::cuda {

/// Returns what runs `steps` steps on a CUDA device. Exists only if BREAKEVEN_WITH_CUDA.
///
/// The items of `task` are the grids of a batch. It reads the first port and writes the last; if
/// they are one, `steps` is at least 2. It takes at most one copy of the items from the device's
/// pool. Calls to it need the engine lock.
std::unique_ptr<Launcher> make_launcher(const Task& task, const Stencil& stencil,
                                        std::int64_t steps, Backend& backend);

}  // namespace breakeven::detail::grid::cuda
