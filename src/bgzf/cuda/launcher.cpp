#include <algorithm>

#include "bgzf/cuda/kernels.hpp"
#include "bgzf/kernel_task.hpp"
#include "bgzf/scratch.hpp"
#include "runtime/cuda/built_in_launcher.hpp"

namespace breakeven::detail::bgzf::cuda {
namespace {

static_assert(kTextTileBytes == kLineTileBytes);

/// More blocks at once would take more scratch memory and gain no speed.
constexpr std::int64_t kMostBlocksPerLaunch = 16384;

cudaError_t inflate(Backend& backend, const std::uint8_t* packed, Memory memory, Range items,
                    cudaStream_t stream) {
  const auto [scratch, step] =
      allocate_scratch(backend, items.size(), kMostBlocksPerLaunch, scratch_bytes_per_block());
  if (step == 0) return cudaErrorMemoryAllocation;
  cudaError_t error = cudaSuccess;
  for (auto first = items.first; error == cudaSuccess && first < items.last; first += step) {
    error =
        launch_inflate(packed, static_cast<const Block*>(memory[1]) + first,
                       std::min(step, items.last - first), static_cast<std::uint8_t*>(memory[2]),
                       static_cast<std::uint8_t*>(memory[3]) + first, scratch.handle(), stream);
  }
  return error;
}

cudaError_t find_blocks(const Job& job, Backend& backend, const std::uint8_t* packed, Memory memory,
                        cudaStream_t stream) {
  const auto scratch =
      detail::Block::try_allocate(backend, scratch_bytes_to_find(job.bytes.size(), job.capacity));
  if (scratch.handle() == nullptr) return cudaErrorMemoryAllocation;
  return launch_find_headers(packed, job.bytes.size(), static_cast<Block*>(memory[1]), job.capacity,
                             static_cast<std::int64_t*>(memory[2]), scratch.handle(), stream);
}

cudaError_t queue(const Job& job, Backend& backend, Memory memory, Range items,
                  cudaStream_t stream) {
  const auto* input = static_cast<const std::uint8_t*>(memory[0]) + job.bytes.first;
  const std::int64_t size_bytes = job.bytes.size();
  const auto integers = [&](std::size_t port) { return static_cast<std::int64_t*>(memory[port]); };
  switch (job.kernel) {
    case Kernel::find_headers:
      return find_blocks(job, backend, input, memory, stream);
    case Kernel::count_lines:
      return launch_count_lines(input, size_bytes, integers(1), stream);
    case Kernel::line_offsets:
      return launch_write_line_offsets(input, size_bytes, integers(1), integers(2), stream);
    case Kernel::line_numbers:
      return launch_write_line_numbers(input, size_bytes, integers(1), integers(2), stream);
    default:
      return inflate(backend, input, memory, items, stream);
  }
}

}  // namespace

std::unique_ptr<Launcher> make_launcher(const Job& job, Backend& backend) {
  static constinit detail::cuda::BuiltInKernels kernels{"the BGZF kernels", prepare_kernels};
  return detail::cuda::make_launcher(
      kernels, backend, [&job, &backend](Memory memory, Range items, cudaStream_t stream) {
        return queue(job, backend, memory, items, stream);
      });
}

}  // namespace breakeven::detail::bgzf::cuda
