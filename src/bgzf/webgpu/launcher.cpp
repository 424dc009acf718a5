#include "runtime/webgpu/launcher.hpp"

#include "bgzf/webgpu/kernels.hpp"
#include "bgzf/webgpu/shaders.hpp"

namespace breakeven::detail::bgzf::webgpu {

using detail::webgpu::Gpu;

std::unique_ptr<Launcher> make_launcher(const Task& task, const Job& job, Backend& backend) {
  if (job.kernel != Kernel::inflate) {
    detail::webgpu::require_binding(detail::webgpu::gpu_of(backend).limits(),
                                    task.ports[1].buffer->size_bytes());
  }
  return detail::webgpu::make_launcher(
      task, backend, shaders_of(job.kernel), [&task, &job](Gpu& gpu, Memory memory, Range items) {
        if (job.kernel != Kernel::inflate) return queue_search(gpu, job, memory);
        const auto packed_bytes_of = [&](Range blocks) {
          const Range bytes = task.ports[0].bytes_of(blocks);
          return Range{bytes.first - job.bytes.first, bytes.last - job.bytes.first};
        };
        queue_inflate(
            gpu,
            {static_cast<const std::uint8_t*>(memory[0]) + job.bytes.first,
             static_cast<const Block*>(memory[1]), static_cast<std::uint8_t*>(memory[2]),
             static_cast<std::uint8_t*>(memory[3]), packed_bytes_of, task.ports[2].locate},
            items);
      });
}

}  // namespace breakeven::detail::bgzf::webgpu
