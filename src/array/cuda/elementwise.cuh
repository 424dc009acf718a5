#pragma once

#include "array/cuda/operands.cuh"

// One fused element-wise expression.
//
// Ownership: each of the first `pack_count` threads computes one pack of neighbouring elements, and
// each later thread one of the elements that are left: the tail, or all of them if some operand is
// misaligned. So one kernel serves every length and offset.
//
// Speed: bound by memory for all but long chains. Packs make the loads and stores 16 bytes wide.
//
// Invariants:
// - No pack crosses the end of the innermost loop.
// - The target overlaps an input only element for element, so no thread reads what another writes.
// - Indices are 64-bit.

namespace breakeven::portable {

template <class Program, int rank>
struct ElementwiseParameters {
  int64_t element_count;
  int64_t pack_count;
  Loops<rank, Program::kInputCount + 1> loops;
  Operands<Program::kInputCount + 1, Program::kConstantCount> operands;
};

template <int width, Step target_step, class Program, int rank>
__forceinline__ void compute_pack(const ElementwiseParameters<Program, rank>& parameters,
                                  int64_t first) {
  constexpr int kTarget = Program::kInputCount;
  int64_t offsets[kTarget + 1] = {};
  parameters.loops.locate(first, offsets);
  store<typename Program::Result, width, target_step>(
      parameters.operands.starts[kTarget], offsets[kTarget],
      parameters.loops.strides[kTarget][rank - 1],
      Program::template compute<width>(parameters.operands, parameters.loops, offsets));
}

template <Step target_step, class Program, int rank>
__forceinline__ void run_elementwise(const ElementwiseParameters<Program, rank>& parameters) {
  const int64_t thread = static_cast<int64_t>(blockIdx.x) * kThreadsPerBlock + threadIdx.x;
  if constexpr (Program::kWidth > 1) {
    if (thread < parameters.pack_count) {
      compute_pack<Program::kWidth, target_step>(parameters, thread * Program::kWidth);
      return;
    }
  }
  const int64_t element = thread + parameters.pack_count * (Program::kWidth - 1);
  if (element < parameters.element_count) compute_pack<1, target_step>(parameters, element);
}

}  // namespace breakeven::portable
