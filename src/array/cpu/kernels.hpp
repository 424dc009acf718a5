#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "array/op_table.hpp"

// The CPU's inner loops, for the best instruction set that this machine has. They touch exactly
// `count` elements, need only the elements' own alignment, and give an element the same bits
// wherever it lies in the run and whatever its neighbours are.

namespace breakeven::detail::cpu {

/// Computes `count` contiguous results. Unused operands are ignored. `out` may be the very same
/// run as an operand with elements of its size, and overlaps none otherwise.
using ElementKernel = void (*)(const void* a, const void* b, const void* c, void* out,
                               std::size_t count);

/// `dtype` is a `compute_dtype` that `op` accepts.
ElementKernel find_kernel(Op op, DType dtype);

/// Any pair of dtypes; equal ones copy.
ElementKernel find_cast(DType from, DType to);

/// Copies `count` elements. Strides count elements and may be negative; a source stride of zero
/// repeats one element.
using CopyKernel = void (*)(const void* source, std::int64_t source_stride, void* target,
                            std::int64_t target_stride, std::size_t count);

CopyKernel find_copy(DType dtype);

/// The loops of one reducer. A state is the portable reducer's `State`, so that states written by
/// a GPU can be finished here. State arrays are aligned to 16 bytes.
struct ReduceKernels {
  std::size_t state_bytes;
  DType total_dtype;

  /// Sets `count` states to the identity.
  void (*reset)(void* states, std::size_t count);
  /// Folds `count` values, whose positions start at `first_position`, into one state.
  void (*fold)(void* state, const void* values, std::size_t count, std::int64_t first_position);
  /// Folds one value, at `position`, into each of `count` states.
  void (*update)(void* states, const void* values, std::size_t count, std::int64_t position);
  /// Combines each of `count` states with its counterpart in `others`.
  void (*merge)(void* states, const void* others, std::size_t count);
  /// Writes `count` values of `total_dtype`. Floating-point sums are divided by `divisor`.
  void (*finish)(const void* states, void* totals, std::size_t count, double divisor);
};

/// sum and prod take int64, uint64, float32, float64, complex64 and complex128. The others take
/// bool, every integer, float32 and float64. Positions grow from one call on a state to the next.
const ReduceKernels& find_reducer(Reducer reducer, DType dtype);

/// Names the instruction set in use, such as "AVX2".
std::string instruction_set();

}  // namespace breakeven::detail::cpu
