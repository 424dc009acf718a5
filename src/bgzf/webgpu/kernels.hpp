#pragma once

#include <functional>

#include "bgzf/block.hpp"
#include "bgzf/kernel_task.hpp"
#include "devices/webgpu/gpu.hpp"

// Queues the WGSL kernels, which do what bgzf/cuda/kernels.hpp says, in as many dispatches as the
// adapter's bindings need. Pointers are the device's addresses.

namespace breakeven::detail::bgzf::webgpu {

/// Returns the bytes that hold a range of blocks.
using Locate = std::function<Range(Range blocks)>;

struct Inflation {
  const std::uint8_t* packed;
  const Block* blocks;
  std::uint8_t* plain;
  std::uint8_t* is_bad;
  Locate packed_bytes_of;
  Locate plain_bytes_of;
};

/// Also marks as bad a block that takes hundreds of times the usual work.
void queue_inflate(detail::webgpu::Gpu& gpu, const Inflation& work, Range blocks);

/// For any other kernel. `memory` is that of its ports. All but the first start a block, and all
/// but the bytes, offsets and numbers fit one binding.
void queue_search(detail::webgpu::Gpu& gpu, const Job& job, Memory memory);

}  // namespace breakeven::detail::bgzf::webgpu
