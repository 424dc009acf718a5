#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "grid/gpu/plan.hpp"

namespace breakeven::detail::grid::gpu {

/// What plans and their tuning need of a GPU. Only `load` waits.
class Executor {
 public:
  virtual ~Executor() = default;

  /// Names the hardware that timings hold for.
  [[nodiscard]] virtual std::string name() const = 0;
  [[nodiscard]] virtual int processor_count() const = 0;

  [[nodiscard]] virtual bool is_loaded(const Kernel& kernel) const = 0;
  virtual void load(const Kernel& kernel) = 0;
  /// May fail silently.
  virtual void load_in_background(const Kernel& kernel) = 0;

  virtual void launch(const Launch& launch) = 0;
  virtual void copy(void* target, const void* source, std::int64_t size_bytes) = 0;

  /// The one clock times the work that is queued between these two.
  virtual void start_clock() = 0;
  virtual void stop_clock() = 0;
  /// Returns nothing until that work is done.
  virtual std::optional<double> clock_seconds() = 0;

  [[nodiscard]] bool can_run(const Plan& plan) const;
  void prepare(const Plan& plan);

  /// Queues all passes, having loaded what is missing. `scratch` is as large as the grids, if the
  /// plan needs it.
  void run(const Plan& plan, const void* source, void* target, void* scratch);
};

}  // namespace breakeven::detail::grid::gpu
