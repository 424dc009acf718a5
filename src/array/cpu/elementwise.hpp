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
  ElementwiseRunner(const ElementwiseLoop& loop, Memory memory, std::size_t run_axis,
                    std::int64_t most_length = INT64_MAX);

  void run_tiles(const Tiling& tiling, Range tiles);
  /// Likewise, but stores past the cache. The target must be contiguous along the runs.
  void stream_tiles(const Tiling& tiling, Range tiles);

  /// Runs elements counted row-major. The run axis must be the innermost.
  void run_elements(Range elements);

  /// Runs `length` elements, at most `run_length()`, from `offset_of(i)` on in operand `i`.
  template <class Function>
  void run_at(const Function& offset_of, std::int64_t length) {
    for (std::size_t operand = 0; operand < offsets_.size(); ++operand) {
      offsets_[operand] = offset_of(operand);
    }
    run_at_offsets(length);
  }
  [[nodiscard]] std::int64_t run_length() const { return run_length_; }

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
