#include "paths/cuda/search_launcher.hpp"

#include <array>
#include <atomic>

#include "core/counters.hpp"
#include "core/hash.hpp"
#include "devices/cuda/cuda_device.hpp"
#include "paths/cuda/search_kernels.hpp"

namespace breakeven::detail::paths::search {
namespace {

using detail::cuda::CudaDevice;

constexpr double kLoadSeconds = 0.01;

constinit std::array<std::atomic<bool>, UINT8_MAX + 1> are_kernels_loaded{};

template <class SearchTask>
class SearchLauncher final : public Launcher {
 public:
  SearchLauncher(const SearchTask& task, Backend& backend)
      : task_(task),
        device_(static_cast<CudaDevice&>(backend)),
        is_loaded_(are_kernels_loaded[static_cast<std::size_t>(backend.id().index())]) {}

  [[nodiscard]] std::uint64_t key() const override { return hash_bytes("path search"); }
  [[nodiscard]] bool is_prepared() const override { return is_loaded_; }
  [[nodiscard]] double preparation_seconds() const override { return kLoadSeconds; }

  [[nodiscard]] std::function<void()> preparation() const override {
    return [&device = device_, &is_loaded = is_loaded_] {
      const CudaDevice::Current current(device);
      device.check(load_kernels(), "loading the search kernels");
      if (!is_loaded.exchange(true)) ++totals.kernels_loaded;
    };
  }

  void launch(Memory memory, Range /*items*/) override {
    const CudaDevice::Current current(device_);
    device_.check(launch_kernel(task_.arguments_at(memory), device_.stream(Lane::compute)),
                  "a launch");
  }

 private:
  const SearchTask& task_;
  CudaDevice& device_;
  std::atomic<bool>& is_loaded_;
};

}  // namespace

std::unique_ptr<Launcher> make_cuda_launcher(const MarkTask& task, Backend& backend) {
  return std::make_unique<SearchLauncher<MarkTask>>(task, backend);
}

std::unique_ptr<Launcher> make_cuda_launcher(const ListTask& task, Backend& backend) {
  return std::make_unique<SearchLauncher<ListTask>>(task, backend);
}

}  // namespace breakeven::detail::paths::search
