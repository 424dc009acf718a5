#include "array/cuda/interpreter/launcher.hpp"

#include <utility>

#include "array/cuda/interpreter/translation.hpp"
#include "array/cuda/parameters.hpp"
#include "core/switches.hpp"
#include "devices/cuda/cuda_device.hpp"
#include "devices/cuda/resident/dispatcher.hpp"
#include "runtime/purchases.hpp"
#include "runtime/stand_in.hpp"

namespace breakeven::detail::cuda::interpreter {
namespace {

/// One block takes about the time of a launch for these, so compiling could not pay.
constexpr double kMostSmallSteps = 32;
constexpr double kStepsPerSecond = 5e11;
/// What a launch of the interpreter takes beyond that of a compiled kernel.
constexpr double kSlowLaunchSeconds = 5e-6;
constexpr int kLaunchesPerBooking = 61;  // A prime, so that each step of a loop gets its turn.
/// Enough to fill any GPU, and few enough that each repays reading the command.
constexpr std::int64_t kMostBlocks = 4096;

template <class Loop>
class InterpretingLauncher final : public LauncherWithStandIn {
 public:
  InterpretingLauncher(const Loop& loop, Backend& backend, MakeCompiled<Loop> make_compiled)
      : loop_(loop), device_(static_cast<CudaDevice&>(backend)), make_compiled_(make_compiled) {}

  [[nodiscard]] std::uint64_t key() const override { return compiled().key(); }

  [[nodiscard]] bool is_prepared() const override {
    return is_small() || is_kept_from_compiling() || compiled().is_prepared();
  }

  [[nodiscard]] double preparation_seconds() const override {
    return compiled().preparation_seconds();
  }

  [[nodiscard]] std::function<void()> preparation() const override {
    return compiled().preparation();
  }

  [[nodiscard]] std::optional<double> stand_in_seconds() const override {
    if (!can_interpret()) return {};
    return translation_->step_count() / kStepsPerSecond;
  }

  void launch(Memory memory, Range items) override {
    Dispatcher* dispatcher = is_small() ? device_.free_dispatcher() : nullptr;
    if (dispatcher != nullptr) {
      bind(memory, items, kResidentThreads);
      if (dispatcher->offer(dispatcher->interpreter(), translation_->command())) return;
    }
    if (can_interpret() && (is_kept_from_compiling() || !compiled().is_prepared())) {
      launch_interpreter(bind(memory, items, kThreadsPerBlock));
      if (is_small() && switches.compiler) note_slow_launch();
    } else {
      compiled().launch(memory, items);
    }
  }

 private:
  /// Small work seldom needs it, and every allocation counts there.
  Launcher& compiled() const {
    if (!compiled_) compiled_ = make_compiled_(loop_, device_);
    return *compiled_;
  }

  /// This may turn true when the device starts.
  [[nodiscard]] bool can_interpret() const {
    if (!translation_ && switches.interpreter && device_.state() == DeviceState::ready &&
        device_.dispatcher() != nullptr) {
      translation_.emplace(loop_);
    }
    return translation_ && translation_->is_possible();
  }

  [[nodiscard]] bool is_small() const {
    return can_interpret() && translation_->register_count() <= kResidentRegisters &&
           translation_->resident_step_count() <= kMostSmallSteps;
  }

  [[nodiscard]] bool is_kept_from_compiling() const {
    return !switches.compiler && can_interpret();
  }

  std::int64_t bind(Memory memory, [[maybe_unused]] Range items, int thread_count) {
    if constexpr (std::is_same_v<Loop, ElementwiseLoop>) {
      if (items.size() < loop_.space.lengths[0]) {
        return translation_->bind(loop_.part(items), memory, thread_count);
      }
    }
    return translation_->bind(loop_, memory, thread_count);
  }

  /// Small work that keeps missing the resident kernel earns a kernel of its own. A sample is
  /// booked, since opening an account takes as long as many launches.
  void note_slow_launch() {
    static constinit int unbooked_count = 0;
    if (++unbooked_count < kLaunchesPerBooking) return;
    note_loss(device_, compiled(), kSlowLaunchSeconds * std::exchange(unbooked_count, 0));
  }

  void launch_interpreter(std::int64_t block_count) {
    const CudaDevice::Current current(device_);
    device_.check(
        device_.dispatcher()->launch(translation_->command(), std::min(block_count, kMostBlocks),
                                     kThreadsPerBlock, translation_->register_count()),
        "a launch");
  }

  const Loop& loop_;
  CudaDevice& device_;
  MakeCompiled<Loop> make_compiled_;
  mutable std::unique_ptr<Launcher> compiled_;
  mutable std::optional<Translation> translation_;
};

}  // namespace

template <class Loop>
std::unique_ptr<Launcher> make_launcher(const Loop& loop, Backend& backend,
                                        MakeCompiled<Loop> make_compiled) {
  return std::make_unique<InterpretingLauncher<Loop>>(loop, backend, make_compiled);
}

template std::unique_ptr<Launcher> make_launcher(const ElementwiseLoop&, Backend&,
                                                 MakeCompiled<ElementwiseLoop>);
template std::unique_ptr<Launcher> make_launcher(const ReduceLoop&, Backend&,
                                                 MakeCompiled<ReduceLoop>);

}  // namespace breakeven::detail::cuda::interpreter
