#pragma once

#include "array/cpu/interpreter.hpp"
#include "array/cpu/tiling.hpp"
#include "array/elementwise_task.hpp"

namespace breakeven::detail::cpu {

/// Runs a loop on as many threads as `load` repays.
void run_elementwise(const ElementwiseLoop& loop, Memory memory, const Load& load);

/// Computes and stores parts of a loop on one thread.
class ElementwiseRunner {
 public:
  ElementwiseRunner(const ElementwiseLoop& loop, Memory memory, std::size_t run_axis);

  void run_tiles(const Tiling& tiling, Range tiles);

  /// Runs elements counted row-major. The run axis must be the innermost.
  void run_elements(Range elements);

 private:
  void run_at_offsets(std::int64_t length);

  const Space& space_;
  std::int64_t run_length_;
  Interpreter interpreter_;
  std::vector<std::int64_t> offsets_;
  char* target_;
  std::int64_t item_bytes_;
  std::int64_t target_stride_;
  CopyKernel copy_;
};

}  // namespace breakeven::detail::cpu
