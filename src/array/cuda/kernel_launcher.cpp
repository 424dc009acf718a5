#include "array/cuda/parameters.hpp"
#include "array/cuda/source.hpp"
#include "array/launchers.hpp"
#include "core/cache.hpp"
#include "core/hash.hpp"
#include "devices/cuda/cuda_device.hpp"

namespace breakeven::detail::cuda {
namespace {

constexpr double kLoadSeconds = 1e-3;
constexpr double kCompileSeconds = 0.08;
constexpr double kCompileSecondsPerWeight = 1e-3;

/// Runs a loop with a kernel that is generated for it.
template <class Loop>
class KernelLauncher final : public Launcher {
 public:
  KernelLauncher(const Loop& loop, Backend& backend)
      : loop_(loop),
        device_(static_cast<CudaDevice&>(backend)),
        key_(hash_values(loop.signature(), kIsElementwise)) {}

  [[nodiscard]] std::uint64_t key() const override { return key_; }
  [[nodiscard]] bool is_prepared() const override { return device_.find_kernel(key_) != nullptr; }

  [[nodiscard]] double preparation_seconds() const override {
    if (device_.state() == DeviceState::ready &&
        is_cached(cache_name(kernel_source(loop_), device_.architecture()))) {
      return kLoadSeconds;
    }
    return kCompileSeconds + kCompileSecondsPerWeight * loop_.expression.weight();
  }

  [[nodiscard]] std::function<void()> preparation() const override {
    return [&device = device_, key = key_, source = kernel_source(loop_)] {
      device.load_kernel(key, source);
    };
  }

  void launch(Memory memory, [[maybe_unused]] Range items) override {
    Parameters parameters = [&] {
      if constexpr (kIsElementwise) {
        if (items.size() < loop_.space.lengths[0]) return parameters_for(loop_.part(items), memory);
      }
      return parameters_for(loop_, memory);
    }();
    device_.launch(device_.find_kernel(key_), parameters.block_count, kThreadsPerBlock,
                   parameters.words);
  }

 private:
  static constexpr bool kIsElementwise = std::is_same_v<Loop, ElementwiseLoop>;

  const Loop& loop_;
  CudaDevice& device_;
  std::uint64_t key_;
};

}  // namespace

std::unique_ptr<Launcher> make_launcher(const ElementwiseLoop& loop, Backend& backend) {
  return std::make_unique<KernelLauncher<ElementwiseLoop>>(loop, backend);
}

std::unique_ptr<Launcher> make_launcher(const ReduceLoop& loop, Backend& backend) {
  return std::make_unique<KernelLauncher<ReduceLoop>>(loop, backend);
}

}  // namespace breakeven::detail::cuda
