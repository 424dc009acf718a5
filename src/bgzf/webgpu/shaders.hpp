#pragma once

#include <vector>

#include "bgzf/block.hpp"
#include "bgzf/kernel_task.hpp"
#include "devices/webgpu/gpu.hpp"

namespace breakeven::detail::bgzf::webgpu {

/// Where a block's token values start in its scratch memory, and the size of that; see tokens.wgsl.
inline constexpr std::int64_t kValuesAt = kMostBlockBytes / 32 + 64;
inline constexpr std::int64_t kScratchWords = kValuesAt + kMostBlockBytes / 2;

/// Returns the shaders of `kernel`, in the order in which they run.
std::vector<detail::webgpu::Shader> shaders_of(Kernel kernel);

}  // namespace breakeven::detail::bgzf::webgpu
