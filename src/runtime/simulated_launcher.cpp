#include "runtime/simulated_launcher.hpp"

#include "devices/simulated/simulated_device.hpp"

namespace breakeven::detail {
namespace {

class SimulatedLauncher final : public Launcher {
 public:
  SimulatedLauncher(const Task& task, SimulatedDevice& device) : task_(task), device_(device) {}

  [[nodiscard]] std::uint64_t key() const override { return task_.signature; }
  [[nodiscard]] bool is_prepared() const override { return device_.has_kernel(key()); }
  [[nodiscard]] double preparation_seconds() const override { return device_.compile_seconds(); }
  [[nodiscard]] std::function<void()> preparation() const override {
    return [&device = device_, key = key()] { device.compile(key); };
  }

  void launch(Memory memory, Range items) override {
    device_.launch();
    task_.run_on_cpu(memory, items);
  }

 private:
  const Task& task_;
  SimulatedDevice& device_;
};

}  // namespace

std::unique_ptr<Launcher> simulated_launcher(const Task& task, Backend& backend) {
  return std::make_unique<SimulatedLauncher>(task, static_cast<SimulatedDevice&>(backend));
}

}  // namespace breakeven::detail
