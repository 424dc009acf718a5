#include <array>

#include "bgzf/cuda/kernels.hpp"
#include "bgzf/kernel_task.hpp"
#include "core/counters.hpp"
#include "core/hash.hpp"
#include "devices/cuda/cuda_device.hpp"

namespace breakeven::detail::bgzf::cuda {
namespace {

using detail::cuda::CudaDevice;

static_assert(kTextTileBytes == kLineTileBytes);

constexpr double kLoadSeconds = 0.01;
/// More blocks at once would take more scratch memory and gain no speed.
constexpr std::int64_t kMostBlocksPerLaunch = 16384;

constinit std::array<std::atomic<bool>, UINT8_MAX + 1> are_kernels_loaded{};

class JobLauncher final : public Launcher {
 public:
  JobLauncher(const Job& job, Backend& backend)
      : job_(job),
        device_(static_cast<CudaDevice&>(backend)),
        is_loaded_(are_kernels_loaded[static_cast<std::size_t>(backend.id().index())]) {}

  [[nodiscard]] std::uint64_t key() const override { return hash_bytes("BGZF"); }
  [[nodiscard]] bool is_prepared() const override { return is_loaded_; }
  [[nodiscard]] double preparation_seconds() const override { return kLoadSeconds; }

  [[nodiscard]] std::function<void()> preparation() const override {
    return [&device = device_, &is_loaded = is_loaded_] {
      const CudaDevice::Current current(device);
      device.check(prepare_kernels(), "loading the BGZF kernels");
      if (!is_loaded.exchange(true)) ++totals.kernels_loaded;
    };
  }

  void launch(Memory memory, Range items) override {
    const CudaDevice::Current current(device_);
    device_.check(queue(memory, items), "a launch");
  }

 private:
  cudaError_t queue(Memory memory, Range items) {
    const auto* input = static_cast<const std::uint8_t*>(memory[0]) + job_.bytes.first;
    const std::int64_t size_bytes = job_.bytes.size();
    const auto integers = [&](std::size_t port) {
      return static_cast<std::int64_t*>(memory[port]);
    };
    cudaStream_t stream = device_.stream(Lane::compute);
    switch (job_.kernel) {
      case Kernel::find_headers:
        return launch_find_headers(input, size_bytes, static_cast<Block*>(memory[1]), job_.capacity,
                                   integers(2), stream);
      case Kernel::count_lines:
        return launch_count_lines(input, size_bytes, integers(1), stream);
      case Kernel::line_offsets:
        return launch_write_line_offsets(input, size_bytes, integers(1), integers(2), stream);
      case Kernel::line_numbers:
        return launch_write_line_numbers(input, size_bytes, integers(1), integers(2), stream);
      default:
        return inflate(input, memory, items, stream);
    }
  }

  cudaError_t inflate(const std::uint8_t* packed, Memory memory, Range items, cudaStream_t stream) {
    std::int64_t step = divide_up(items.size(), divide_up(items.size(), kMostBlocksPerLaunch));
    detail::Block scratch;
    for (;; step /= 2) {
      if (step == 0) return cudaErrorMemoryAllocation;
      scratch = detail::Block::try_allocate(device_, step * scratch_bytes_per_block());
      if (scratch.handle() != nullptr) break;
    }
    cudaError_t error = cudaSuccess;
    for (auto first = items.first; error == cudaSuccess && first < items.last; first += step) {
      error =
          launch_inflate(packed, static_cast<const Block*>(memory[1]) + first,
                         std::min(step, items.last - first), static_cast<std::uint8_t*>(memory[2]),
                         static_cast<std::uint8_t*>(memory[3]) + first, scratch.handle(), stream);
    }
    return error;
  }

  const Job& job_;
  CudaDevice& device_;
  std::atomic<bool>& is_loaded_;
};

}  // namespace

std::unique_ptr<Launcher> make_launcher(const Job& job, Backend& backend) {
  return std::make_unique<JobLauncher>(job, backend);
}

}  // namespace breakeven::detail::bgzf::cuda
