#include <array>
#include <atomic>

#include "core/counters.hpp"
#include "core/hash.hpp"
#include "devices/cuda/cuda_device.hpp"
#include "paths/cuda/lookup_launch.hpp"
#include "paths/lookup_task.hpp"

namespace breakeven::detail::paths::cuda {
namespace {

using detail::cuda::CudaDevice;

constexpr double kLoadSeconds = 0.01;

constinit std::array<std::atomic<bool>, UINT8_MAX + 1> is_kernel_loaded{};

class LookupLauncher final : public Launcher {
 public:
  LookupLauncher(const LookupTask& task, Backend& backend)
      : task_(task),
        device_(static_cast<CudaDevice&>(backend)),
        is_loaded_(is_kernel_loaded[static_cast<std::size_t>(backend.id().index())]) {}

  [[nodiscard]] std::uint64_t key() const override { return hash_bytes("path lookup"); }
  [[nodiscard]] bool is_prepared() const override { return is_loaded_; }
  [[nodiscard]] double preparation_seconds() const override { return kLoadSeconds; }

  [[nodiscard]] std::function<void()> preparation() const override {
    return [&device = device_, &is_loaded = is_loaded_] {
      const CudaDevice::Current current(device);
      device.check(prepare_lookup(), "loading the lookup kernel");
      if (!is_loaded.exchange(true)) ++totals.kernels_loaded;
    };
  }

  void launch(Memory memory, Range tiles) override {
    const LookupArguments arguments = task_.kernel_arguments(memory, tiles);
    const CudaDevice::Current current(device_);
    device_.check(launch_lookup(arguments, device_.stream(Lane::compute)), "a launch");
  }

 private:
  const LookupTask& task_;
  CudaDevice& device_;
  std::atomic<bool>& is_loaded_;
};

}  // namespace

std::unique_ptr<Launcher> make_lookup_launcher(const LookupTask& task, Backend& backend) {
  return std::make_unique<LookupLauncher>(task, backend);
}

}  // namespace breakeven::detail::paths::cuda
