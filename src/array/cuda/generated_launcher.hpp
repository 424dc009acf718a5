#pragma once

#include "array/cuda/parameters.hpp"
#include "core/cache.hpp"
#include "devices/cuda/cuda_device.hpp"
#include "devices/cuda/wave.hpp"

namespace breakeven::detail::cuda {

/// Runs a kernel that is printed for its loop. A `Kernel` has a `key()` that differs whenever its
/// `source()` does, the `weight()` that a thread computes, and `parameters(memory, items)`.
template <class Kernel>
class GeneratedLauncher final : public Launcher {
 public:
  GeneratedLauncher(Kernel kernel, Backend& backend)
      : kernel_(std::move(kernel)),
        device_(static_cast<CudaDevice&>(backend)),
        key_(kernel_.key()) {}

  [[nodiscard]] std::uint64_t key() const override { return key_; }
  [[nodiscard]] bool is_prepared() const override { return device_.find_kernel(key_) != nullptr; }

  [[nodiscard]] double preparation_seconds() const override {
    if (device_.state() == DeviceState::ready &&
        is_cached(cache_name(kernel_.source(), device_.architecture()))) {
      return kLoadSeconds;
    }
    return kCompileSeconds + kCompileSecondsPerWeight * kernel_.weight();
  }

  [[nodiscard]] std::function<void()> preparation() const override {
    return [&device = device_, key = key_, source = kernel_.source()] {
      device.load_kernel(key, source);
    };
  }

  void launch(Memory memory, Range items) override {
    Parameters parameters = kernel_.parameters(memory, items);
    cudaKernel_t const kernel = device_.find_kernel(key_);
    if (parameters.only_target_port < 0) {
      device_.launch(kernel, parameters.block_count, parameters.thread_count, parameters.words);
    } else {
      device_.launch(kernel, parameters.block_count, parameters.thread_count,
                     std::move(parameters.words),
                     {memory, memory[static_cast<std::size_t>(parameters.only_target_port)]});
    }
  }

 private:
  static constexpr double kLoadSeconds = 1e-3;
  static constexpr double kCompileSeconds = 0.08;
  static constexpr double kCompileSecondsPerWeight = 1e-3;

  Kernel kernel_;
  CudaDevice& device_;
  std::uint64_t key_;
};

template <class Kernel>
std::unique_ptr<Launcher> launcher_of(Kernel kernel, Backend& backend) {
  return std::make_unique<GeneratedLauncher<Kernel>>(std::move(kernel), backend);
}

}  // namespace breakeven::detail::cuda
