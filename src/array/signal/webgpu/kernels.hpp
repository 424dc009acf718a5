#pragma once

#include <cstdint>
#include <vector>

#include "array/signal/bodies.hpp"
#include "array/signal/methods.hpp"
#include "devices/webgpu/gpu.hpp"

// The bodies of a convolution in WGSL, which `Queue::for_each` finds by their names.

namespace breakeven::detail::signal {

// These return what each method needs. @throws Unsupported for a dtype or size that WebGPU lacks.
std::vector<webgpu::Shader> direct_shaders(const Convolution& work, const webgpu::Limits& limits);
std::vector<webgpu::Shader> transform_shaders(const Convolution& work, const Blocks& blocks,
                                              const webgpu::Limits& limits);

void for_each_on_webgpu(Backend& backend, std::int64_t count, const SumProducts<float>& body);
void for_each_on_webgpu(Backend& backend, std::int64_t count,
                        const SumProducts<std::uint32_t>& body);
void for_each_on_webgpu(Backend& backend, std::int64_t count, const GatherBlocks<float>& body);
void for_each_on_webgpu(Backend& backend, std::int64_t count, const MultiplySpectra<float>& body);
void for_each_on_webgpu(Backend& backend, std::int64_t count, const CollectResults<float>& body);

}  // namespace breakeven::detail::signal
