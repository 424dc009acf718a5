#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "breakeven/dtype.hpp"
#include "devices/webgpu/gpu.hpp"
#include "runtime/task.hpp"
#include "runtime/unsupported.hpp"

namespace breakeven::detail::webgpu {

using QueueFunction = std::function<void(Gpu& gpu, Memory memory, Range items)>;

/// `shaders` are compiled ahead of `queue`, in the background if possible. `backend` is a WebGPU
/// device.
std::unique_ptr<Launcher> make_launcher(const Task& task, Backend& backend,
                                        std::vector<Shader> shaders, QueueFunction queue);

/// @throws Unsupported if one binding cannot hold `size_bytes`.
void require_binding(const Limits& limits, std::int64_t size_bytes);

/// @throws Unsupported, which says that WebGPU lacks `dtype`.
[[noreturn]] void refuse(DType dtype);

}  // namespace breakeven::detail::webgpu
