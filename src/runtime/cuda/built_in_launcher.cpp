#include "runtime/cuda/built_in_launcher.hpp"

#include <cstddef>
#include <string>
#include <utility>

#include "core/counters.hpp"
#include "core/hash.hpp"
#include "devices/cuda/cuda_device.hpp"

namespace breakeven::detail::cuda {
namespace {

constexpr double kLoadSeconds = 0.01;

class BuiltInLauncher final : public Launcher {
 public:
  BuiltInLauncher(BuiltInKernels& kernels, Backend& backend, QueueFunction queue,
                  OfferFunction offer)
      : kernels_(kernels),
        device_(static_cast<CudaDevice&>(backend)),
        is_loaded_(kernels.are_loaded_on[static_cast<std::size_t>(backend.id().index())]),
        queue_(std::move(queue)),
        offer_(std::move(offer)) {}

  [[nodiscard]] std::uint64_t key() const override { return hash_bytes(kernels_.name); }
  [[nodiscard]] bool is_prepared() const override { return is_loaded_; }
  [[nodiscard]] double preparation_seconds() const override { return kLoadSeconds; }

  [[nodiscard]] std::function<void()> preparation() const override {
    return [&kernels = kernels_, &device = device_, &is_loaded = is_loaded_] {
      const CudaDevice::Current current(device);
      device.check(kernels.load(), std::string("loading ").append(kernels.name));
      if (!is_loaded.exchange(true)) ++totals.kernels_loaded;
    };
  }

  void launch(Memory memory, Range items) override {
    Dispatcher* dispatcher = offer_ ? device_.free_dispatcher() : nullptr;
    if (dispatcher != nullptr && offer_(memory, items, *dispatcher)) return;
    const CudaDevice::Current current(device_);
    device_.check(queue_(memory, items, device_.stream(Lane::compute)), "a launch");
  }

 private:
  const BuiltInKernels& kernels_;
  CudaDevice& device_;
  std::atomic<bool>& is_loaded_;
  QueueFunction queue_;
  OfferFunction offer_;
};

}  // namespace

std::unique_ptr<Launcher> make_launcher(BuiltInKernels& kernels, Backend& backend,
                                        QueueFunction queue, OfferFunction offer) {
  return std::make_unique<BuiltInLauncher>(kernels, backend, std::move(queue), std::move(offer));
}

}  // namespace breakeven::detail::cuda
