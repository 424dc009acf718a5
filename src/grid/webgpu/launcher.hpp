#pragma once

#include <cstdint>
#include <memory>

#include "grid/stencil.hpp"
#include "runtime/task.hpp"

namespace breakeven::detail::grid::webgpu {

/// As `cuda::make_launcher`, for a WebGPU device. Exists only if BREAKEVEN_WITH_WEBGPU.
/// @throws Unsupported for float64, and for rows so long that a binding holds fewer than three.
std::unique_ptr<Launcher> make_launcher(const Task& task, const Stencil& stencil,
                                        std::int64_t steps, Backend& backend);

}  // namespace breakeven::detail::grid::webgpu
