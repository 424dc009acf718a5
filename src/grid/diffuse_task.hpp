#pragma once

#include "breakeven/array.hpp"
#include "grid/stencil.hpp"
#include "runtime/task.hpp"

namespace breakeven::detail::grid {

/// Returns how many cells of a large grid take as long as a batch of `cell_count` in all.
std::int64_t charged_cells(const Stencil& stencil, std::int64_t cell_count);

/// Returns what `steps` steps of such a batch ask of a device.
Load load_of(const Stencil& stencil, std::int64_t cell_count, std::int64_t steps);

/// Some steps of a batch of grids, which are its items.
class DiffuseTask final : public Task {
 public:
  /// `source` and `target` have the shape and dtype of `grid`. They may be one buffer if there are
  /// two steps or more.
  DiffuseTask(const Array& grid, const Stencil& stencil, std::int64_t steps, Buffer& source,
              Buffer& target);

  [[nodiscard]] std::string name() const override;
  void run_on_cpu(Memory memory, Range items) const override;
  [[nodiscard]] std::unique_ptr<Launcher> launcher_for(Backend& backend) const override;

 private:
  Shape shape_;
  DType dtype_;
  Stencil stencil_;
  std::int64_t steps_;
};

}  // namespace breakeven::detail::grid
