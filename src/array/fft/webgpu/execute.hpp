#pragma once

#include <vector>

#include "array/fft/transform.hpp"
#include "devices/webgpu/gpu.hpp"

// Transforms in single precision on a WebGPU device, which has no library for them.

namespace breakeven::detail::fft::webgpu {

/// Returns the shaders that `execute` needs.
/// @throws Unsupported for double precision, or if a step would exceed a binding.
std::vector<detail::webgpu::Shader> shaders_for(const Transform& work,
                                                const detail::webgpu::Limits& limits);

/// Does what `transform` does.
void execute(Queue& queue, const Transform& work, const float* source, float* target);

}  // namespace breakeven::detail::fft::webgpu
