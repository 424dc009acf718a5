#include "grid/stepper.hpp"

#include <algorithm>
#include <chrono>
#include <set>
#include <thread>
#include <vector>

#include "array/compute.hpp"
#include "array/graph.hpp"
#include "breakeven/creation.hpp"
#include "core/interruption.hpp"
#include "core/system.hpp"
#include "devices/cpu/cpu_device.hpp"
#include "devices/registry.hpp"
#include "devices/spare.hpp"
#include "grid/diffuse_task.hpp"
#include "runtime/cost_model.hpp"
#include "runtime/device_choice.hpp"
#include "runtime/engine.hpp"
#include "runtime/locks.hpp"
#include "runtime/residency.hpp"

namespace breakeven::detail::grid {
namespace {

constexpr double kSliceSeconds = 0.3;
/// Well below a GPU's start-up, so that the planner orders that and does not wait for it.
constexpr double kSliceSecondsBeforeStart = 0.1;
/// Slices are multiples of this, so that they end with whole passes.
constexpr std::int64_t kSliceUnitSteps = 24;
/// A shorter slice is mostly overhead, and says little about speed.
constexpr double kLeastTimedSeconds = 1e-3;

/// Steps run at once up to this many times the limit for array ops, which is about the time of a
/// round trip to a GPU.
constexpr double kAtOnceFactor = 8;
constexpr std::int64_t kLeastCellsPerThread = 65536;
/// Guesses are worst for small grids, whose steps are mostly overhead, so they err on the slow
/// side.
constexpr double kLeastGuessedStepSeconds = 2e-6;

std::int64_t most_steps_in_one_pass(const Stencil& stencil) {
  return stencil.type == CellType::float64 ? 8 : 16;
}

bool may_stay_on_host(const Array& grid, Device device) {
  const StateLock lock;
  return allows_host(device) && Access::on_host(grid) != nullptr;
}

/// Calls `submit` with the task for some steps, and then lets `grid` show the result.
template <class Submit>
void take_steps(Array& grid, const Stencil& stencil, std::int64_t steps, bool may_overwrite,
                const Submit& submit) {
  std::shared_ptr<Value> source;
  bool is_in_place = false;
  {
    const StateLock lock;
    is_in_place = may_overwrite && steps >= 2 && is_private(grid);
    source = Access::value(grid);
  }
  compute(*source);
  auto target = is_in_place ? source : std::make_shared<Value>(grid.dtype(), grid.size());
  submit(DiffuseTask(grid, stencil, steps, source->buffer, target->buffer));
  if (is_in_place) return;
  const StateLock lock;
  grid = Access::make(std::move(target), grid.shape(), grid.device());
}

double guess_step_seconds(const Array& grid, const Stencil& stencil, const Backend& backend) {
  constexpr std::int64_t kSteps = 1000;
  const Load load = load_of(stencil, grid.size(), kSteps);
  const double seconds = std::max(backend.prior_seconds(load) / kSteps, kLeastGuessedStepSeconds);
  if (!backend.id().is_cpu()) return seconds;
  const auto most_threads = static_cast<double>(divide_up(grid.size(), kLeastCellsPerThread));
  return std::max(seconds, core_seconds(load) / kSteps / most_threads);
}

/// The devices that have taken steps, guarded by the engine lock. Any other may turn out to lack a
/// compiler, and a slice that was cut for it would keep the CPU for a minute.
std::set<const Backend*>& proven_backends() {
  static auto& backends = *new std::set<const Backend*>;
  return backends;
}

/// Where the planner is likely to send a long slice.
struct Outlook {
  const Backend* backend = &cpu_backend();
  bool may_gain_accelerator = false;
};

Outlook outlook_for(const Array& grid, Device device) {
  if (!device.is_auto()) return {&backend_for(device)};
  Outlook outlook;
  for (Backend* backend : automatic_accelerators()) {
    if (is_spare(*backend)) continue;
    if (backend->state() != DeviceState::ready || !proven_backends().contains(backend)) {
      outlook.may_gain_accelerator |= backend->state() != DeviceState::unusable;
    } else if (grid.size() * item_size(grid.dtype()) <= backend->memory_bytes() / 3) {
      return {backend};
    }
  }
  return outlook;
}

const Backend* holder_of(const Array& grid) {
  const StateLock lock;
  // A batch that was downloaded as it was computed has a copy on the host too.
  const std::vector<Backend*> holders = Access::value(grid)->buffer.holders();
  return holders.empty() ? &cpu_backend() : holders.back();
}

}  // namespace

bool is_private(const Array& grid) {
  const auto& value = Access::value(grid);
  return Access::storage(grid).use_count() == 1 && value.use_count() == 1 && !value->is_shared();
}

bool step_at_once(Array& grid, const Stencil& stencil, std::int64_t steps, Device device) {
  const StateLock lock;
  const double weight = static_cast<double>(steps) / kAtOnceFactor;
  if (!is_small(grid.size()) || !is_small(charged_cells(stencil, grid.size()), weight) ||
      !may_stay_on_host(grid, device)) {
    return false;
  }
  take_steps(grid, stencil, steps, true, run_at_once);
  return true;
}

std::int64_t Stepper::slice_steps(const Array& grid, const Stencil& stencil, std::int64_t steps,
                                  Device device) const {
  if (steps <= kSliceUnitSteps) return steps;
  const Outlook outlook = outlook_for(grid, device);
  const Backend* backend = was_refused_ && device.is_auto() ? backend_ : outlook.backend;
  const double step_seconds =
      backend == backend_ ? step_seconds_ : guess_step_seconds(grid, stencil, *backend);
  const double fitting_steps =
      (outlook.may_gain_accelerator ? kSliceSecondsBeforeStart : kSliceSeconds) / step_seconds;
  const std::int64_t slice =
      round_up(static_cast<std::int64_t>(fitting_steps) + 1, kSliceUnitSteps);
  return steps < slice + slice / 2 ? steps : slice;
}

std::int64_t Stepper::take_slice(Array& grid, const Stencil& stencil, std::int64_t steps,
                                 Device device) {
  compute(*current_value(*Access::storage(grid)));
  const auto whole_slice = deaf();
  const std::int64_t slice = slice_steps(grid, stencil, steps, device);
  const bool is_awaited = is_live_ || slice < steps;
  // In place there are two passes at least: to the scratch memory and back.
  const bool may_overwrite = !is_live_ || slice > most_steps_in_one_pass(stencil);
  const double start_seconds = now_seconds();
  take_steps(grid, stencil, slice, may_overwrite, [&](const Task& task) {
    // Whether this result will be read is not known yet. If the last ones were, its download
    // overlaps the kernels.
    const bool is_read = !is_awaited && task.ports.back().has_chunks() &&
                         read_rate_of(task.result_kind).load() > 0.5F;
    run(task, {device, is_read, is_awaited});
    if (is_awaited) await(*task.ports.back().buffer);
  });
  const double seconds = now_seconds() - start_seconds;
  const Backend* holder = holder_of(grid);
  proven_backends().insert(holder);
  if (is_awaited && seconds >= kLeastTimedSeconds) {
    backend_ = holder;
    step_seconds_ = seconds / static_cast<double>(slice);
    was_refused_ = backend_->id().is_cpu() && (was_refused_ || seconds > 4 * kSliceSeconds);
  }
  return slice;
}

void let_others_in() { std::this_thread::sleep_for(std::chrono::microseconds(200)); }

Array diffuse(Array grid, std::int64_t steps, const Rule& rule, const Progress& on_progress) {
  check_steps("diffuse", steps);
  const Stencil stencil = make_stencil("diffuse", grid.shape(), grid.dtype(), rule);
  const DType dtype = cell_dtype("diffuse", grid.dtype());
  const Device device = device_of(grid);
  const bool has_work = steps > 0 && grid.size() > 0;
  {
    std::shared_ptr<Value> value;
    {
      const StateLock lock;
      if (has_work && dtype == grid.dtype() && Access::is_whole(grid)) value = Access::value(grid);
    }
    // A handle of our own, which no other thread's assignment reaches.
    grid = value ? Access::make(std::move(value), grid.shape(), device) : astype(grid, dtype);
  }
  if (!has_work || step_at_once(grid, stencil, steps, device)) {
    if (on_progress) on_progress(steps);
    return grid;
  }
  Stepper stepper;
  for (std::int64_t done_steps = 0; done_steps < steps;) {
    {
      const EngineLock lock;
      done_steps += stepper.take_slice(grid, stencil, steps - done_steps, device);
    }
    if (on_progress) on_progress(done_steps);
    if (done_steps < steps) let_others_in();
  }
  return grid;
}

}  // namespace breakeven::detail::grid

namespace breakeven::grid {

Array diffuse(const Array& grid, std::int64_t steps, const Rule& rule,
              const Progress& on_progress) {
  return detail::grid::diffuse(grid, steps, rule, on_progress);
}

}  // namespace breakeven::grid
