#pragma once

#include <optional>

#include "array/cuda/parameters.hpp"
#include "devices/cuda/compiler.hpp"

namespace breakeven::detail::cuda {

/// An element-wise loop with transposed inputs, as `tiles.cuh` runs it.
class TileKernel {
 public:
  /// Returns nothing if the plain kernel would read memory as well. `loop` has to outlive it.
  static std::optional<TileKernel> find(const ElementwiseLoop& loop);

  [[nodiscard]] std::uint64_t key() const;
  [[nodiscard]] double weight() const;
  [[nodiscard]] KernelSource source() const;
  [[nodiscard]] Parameters parameters(Memory memory, Range items) const;

 private:
  TileKernel(const ElementwiseLoop& loop, std::size_t across_axis, std::vector<std::size_t> inputs);

  /// Rows this far apart are equally far from alignment.
  [[nodiscard]] std::int64_t row_period() const;

  const ElementwiseLoop& loop_;
  std::size_t across_axis_;
  std::vector<std::size_t> inputs_;  ///< Those that pass through shared memory.
  std::int64_t width_;
  std::int64_t margin_;     ///< If the target's rows turn out to need one.
  std::int64_t row_count_;  ///< Of a tile.
  std::int64_t line_count_;
};

}  // namespace breakeven::detail::cuda
