#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "grid/gpu/executor.hpp"

namespace breakeven::test {

/// Runs the diffusion kernels' source on host memory. Each call has finished when it returns.
class EmulatedExecutor : public detail::grid::gpu::Executor {
 public:
  using Kernel = detail::grid::gpu::Kernel;
  using Launch = detail::grid::gpu::Launch;

  [[nodiscard]] std::string name() const override { return "emulated"; }
  [[nodiscard]] int processor_count() const override { return 132; }
  [[nodiscard]] bool is_loaded(const Kernel&) const override { return true; }
  void load(const Kernel&) override {}
  void load_in_background(const Kernel&) override {}
  void launch(const Launch& launch) override { run_blocks(launch, 0, launch.block_count); }
  void copy(void* target, const void* source, std::int64_t size_bytes) override;
  void start_clock() override {}
  void stop_clock() override {}
  std::optional<double> clock_seconds() override { return {}; }

  static void run_blocks(const Launch& launch, std::int64_t first, std::int64_t last);
};

}  // namespace breakeven::test
