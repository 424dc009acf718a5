#include "grid/cuda/launcher.hpp"

#include <map>
#include <optional>

#include "core/cache.hpp"
#include "core/hash.hpp"
#include "grid/cuda/cuda_executor.hpp"
#include "grid/cuda/source.hpp"
#include "grid/gpu/tuner.hpp"
#include "runtime/residency.hpp"

namespace breakeven::detail::grid::cuda {
namespace {

using detail::cuda::CudaDevice;

constexpr double kLoadSeconds = 1e-3;

/// A float64 kernel has its loop twice, with and without flushing.
double compile_seconds(const Stencil& stencil) {
  return stencil.type == CellType::float64 ? 1 : 0.3;
}

/// What is kept for a device once it has started.
struct Workshop {
  explicit Workshop(CudaDevice& device) : executor(device), tuner(executor) {}

  CudaExecutor executor;
  gpu::Tuner tuner;
};

Workshop& workshop_of(CudaDevice& device) {
  static auto& all = *new std::map<const CudaDevice*, Workshop>;
  return all.try_emplace(&device, device).first->second;
}

class DiffuseLauncher final : public Launcher {
 public:
  DiffuseLauncher(const Task& task, const gpu::Problem& problem, Backend& backend)
      : ports_(task.ports), problem_(problem), device_(static_cast<CudaDevice&>(backend)) {}

  [[nodiscard]] std::uint64_t key() const override {
    std::uint64_t key = 0;
    if (!has_started()) return key;
    for (const gpu::Kernel& kernel : plan().kernels()) key = hash_values(key, kernel.key());
    return key;
  }

  [[nodiscard]] bool is_prepared() const override {
    return has_started() && workshop_of(device_).executor.can_run(plan());
  }

  [[nodiscard]] double preparation_seconds() const override {
    if (!has_started()) return compile_seconds(problem_.stencil);
    double seconds = 0;
    for (const gpu::Kernel& kernel : plan().kernels()) {
      const bool is_compiled = is_cached(cache_name(source_of(kernel), device_.architecture()));
      seconds += is_compiled ? kLoadSeconds : compile_seconds(problem_.stencil);
    }
    return seconds;
  }

  [[nodiscard]] std::function<void()> preparation() const override {
    const auto known = has_started() ? std::optional(plan()) : std::nullopt;
    // This runs without the engine lock, so it keeps away from the workshop.
    return [&device = device_, problem = problem_, known] {
      CudaExecutor executor(device);
      executor.prepare(known ? *known
                             : gpu::Plan(problem, gpu::Tuner(executor).choose(problem),
                                         executor.processor_count()));
    };
  }

  void launch(Memory memory, Range items) override {
    const std::int64_t offset_bytes = items.first * problem_.grid_bytes();
    const Run run{problem_.stencil, items.size(), problem_.steps,
                  static_cast<const char*>(memory.front()) + offset_bytes,
                  static_cast<char*>(memory.back()) + offset_bytes};
    // The pool orders its blocks on the compute lane, so this one may go back at once.
    Buffer scratch(run.grid_count * problem_.grid_bytes());
    workshop_of(device_).tuner.queue(
        run, plan().tiling(), plan().needs_scratch() ? reserve(scratch, device_, ports_) : nullptr);
  }

 private:
  [[nodiscard]] bool has_started() const { return device_.state() == DeviceState::ready; }

  /// Is made once, so that the kernels that were prepared are those that run.
  [[nodiscard]] const gpu::Plan& plan() const {
    if (!plan_) {
      Workshop& workshop = workshop_of(device_);
      plan_.emplace(problem_, workshop.tuner.choose(problem_), workshop.executor.processor_count());
    }
    return *plan_;
  }

  std::span<const Port> ports_;
  gpu::Problem problem_;
  CudaDevice& device_;
  mutable std::optional<gpu::Plan> plan_;
};

}  // namespace

std::unique_ptr<Launcher> make_launcher(const Task& task, const Stencil& stencil,
                                        std::int64_t steps, Backend& backend) {
  const gpu::Problem problem{stencil, task.item_count, steps, task.ports.size() == 1};
  return std::make_unique<DiffuseLauncher>(task, problem, backend);
}

}  // namespace breakeven::detail::grid::cuda
