#pragma once

#include "array/cuda/parameters.hpp"
#include "array/row_task.hpp"
#include "devices/cuda/compiler.hpp"

namespace breakeven::detail::cuda {

/// A row program, as `rows.cuh` runs it. Short, middling and long rows each have a kernel.
class RowKernel {
 public:
  /// `loop` has to outlive it.
  explicit RowKernel(const RowLoop& loop);

  [[nodiscard]] std::uint64_t key() const;
  [[nodiscard]] double weight() const;
  [[nodiscard]] KernelSource source() const;
  [[nodiscard]] Parameters parameters(Memory memory, Range items) const;

 private:
  [[nodiscard]] std::int64_t count_lanes() const;

  const RowLoop& loop_;
  std::int64_t slot_count_;  ///< How many elements a thread holds.
  std::int64_t width_;       ///< Of a pack.
  bool holds_rows_;          ///< A row fits the slots of one block.
};

std::unique_ptr<Launcher> make_launcher(const RowLoop& loop, Backend& backend);

}  // namespace breakeven::detail::cuda
