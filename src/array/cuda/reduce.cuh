#pragma once

#include "array/cuda/operands.cuh"
#include "array/portable/reducers.hpp"

// Either stage of a reduction, with the expression that feeds it.
//
// Ownership: a block takes one segment of several outputs. `lane_count` threads share an output:
// each folds every `lane_count`-th pack of the segment, and a tree in shared memory joins them.
// Along rows these threads are neighbours; across columns, neighbours take neighbouring outputs.
// Either way a warp's loads coalesce.
//
// Speed: bound by memory. The unrolled loop keeps several 16-byte loads in flight.
//
// Invariants:
// - `lane_count` is a power of two, up to the size of a block.
// - The order of combining depends on the shapes alone: there are no atomics.
// - Every thread reaches every barrier, even if its output does not exist.

namespace breakeven::portable {

template <class Program, int kept_rank, int reduced_rank>
struct ReduceParameters {
  int64_t output_count;
  int64_t value_count;  ///< For each output; the first `pack_count` packs of them are aligned.
  int64_t pack_count;
  int64_t segment_count;
  int64_t lane_count;
  double divisor;
  Loops<kept_rank, Program::kInputCount + 1> kept;
  Loops<reduced_rank, Program::kInputCount + 1> reduced;
  Operands<Program::kInputCount + 1, Program::kConstantCount> operands;
};

/// Takes the states of a first stage for its values.
template <class Reducer>
struct Combining : Reducer {
  static auto lift(typename Reducer::State state, int64_t /*position*/) { return state; }
};

/// Sums every `step`-th lane from `first` on. Nested loops would leave the pack in local memory.
template <int first, int step, int width>
__forceinline__ float sum_in_pairs(const Pack<float, width>& pack) {
  if constexpr (step >= width) {
    return pack.lanes[first];
  } else {
    return sum_in_pairs<first, 2 * step>(pack) + sum_in_pairs<first + step, 2 * step>(pack);
  }
}

template <class Reducer, class T, int width>
__forceinline__ auto fold_pack(Pack<T, width> pack, int64_t position) {
  if constexpr (kIsSame<Reducer, Sum<float>>) {
    // Most GPUs are slow in double, so a pack is summed in pairs first.
    return Reducer::lift(sum_in_pairs<0, 1>(pack), position);
  } else {
    auto state = Reducer::lift(pack.lanes[0], position);
#pragma unroll
    for (int lane = 1; lane < width; ++lane) {
      state = Reducer::combine(state, Reducer::lift(pack.lanes[lane], position + lane));
    }
    return state;
  }
}

/// Folds this thread's share of `count` packs of `width` values, which start at value `first`.
template <class Reducer, class Program, int width, int unroll_count, class Parameters>
__forceinline__ void fold_share(const Parameters& parameters, int64_t first, int64_t count,
                                const int64_t (&starts)[Program::kInputCount + 1], int64_t segment,
                                int lane, typename Reducer::State& state) {
  if (count == 0) return;
  // Whole warps' worth, so that each segment starts on a cache line.
  const int64_t share = ((count - 1) / parameters.segment_count / 32 + 1) * 32;
  const int64_t last = (segment + 1) * share < count ? (segment + 1) * share : count;
  const auto read = [&](int64_t pack) {
    int64_t offsets[Program::kInputCount + 1];
#pragma unroll
    for (int input = 0; input <= Program::kInputCount; ++input) offsets[input] = starts[input];
    parameters.reduced.locate(first + pack * width, offsets);
    return Program::template compute<width>(parameters.operands, parameters.reduced, offsets);
  };
  const int64_t step = parameters.lane_count;
  int64_t pack = segment * share + lane;
  if constexpr (unroll_count > 1) {
#pragma unroll 1
    for (; pack + (unroll_count - 1) * step < last; pack += unroll_count * step) {
      decltype(read(0)) packs[unroll_count];
#pragma unroll
      for (int turn = 0; turn < unroll_count; ++turn) packs[turn] = read(pack + turn * step);
#pragma unroll
      for (int turn = 0; turn < unroll_count; ++turn) {
        state = Reducer::combine(
            state, fold_pack<Reducer>(packs[turn], first + (pack + turn * step) * width));
      }
    }
  }
#pragma unroll 1
  for (; pack < last; pack += step) {
    state = Reducer::combine(state, fold_pack<Reducer>(read(pack), first + pack * width));
  }
}

template <class Reducer, bool is_along_rows, int unroll_count, class Program, int kept_rank,
          int reduced_rank>
__forceinline__ void run_reduce(
    const ReduceParameters<Program, kept_rank, reduced_rank>& parameters) {
  using State = typename Reducer::State;
  constexpr int kTarget = Program::kInputCount;
  const int thread = static_cast<int>(threadIdx.x);
  const int lane_count = static_cast<int>(parameters.lane_count);
  const int outputs_per_block = kThreadsPerBlock / lane_count;
  const int lane = is_along_rows ? thread % lane_count : thread / outputs_per_block;
  const int slot = is_along_rows ? thread / lane_count : thread % outputs_per_block;
  const uint32_t group_count = gridDim.x / static_cast<uint32_t>(parameters.segment_count);
  const int64_t segment = blockIdx.x / group_count;
  const int64_t output = static_cast<int64_t>(blockIdx.x % group_count) * outputs_per_block + slot;

  State state = Reducer::identity();
  int64_t starts[kTarget + 1] = {};
  if (output < parameters.output_count) {
    parameters.kept.locate(output, starts);
    const int64_t packed_count = parameters.pack_count * Program::kWidth;
    if constexpr (Program::kWidth > 1) {
      fold_share<Reducer, Program, Program::kWidth, unroll_count>(
          parameters, 0, parameters.pack_count, starts, segment, lane, state);
    }
    fold_share<Reducer, Program, 1, unroll_count>(parameters, packed_count,
                                                  parameters.value_count - packed_count, starts,
                                                  segment, lane, state);
  }

  __shared__ State states[kThreadsPerBlock];
  for (int half = lane_count / 2; half > 0; half /= 2) {
    if (lane >= half && lane < 2 * half) states[thread] = state;
    __syncthreads();
    if (lane < half) {
      state =
          Reducer::combine(state, states[thread + half * (is_along_rows ? 1 : outputs_per_block)]);
    }
  }

  if (lane != 0 || output >= parameters.output_count) return;
  const int64_t target = parameters.operands.starts[kTarget];
  if (parameters.segment_count == 1) {
    reinterpret_cast<typename Reducer::Total*>(target)[starts[kTarget]] =
        Reducer::finish(state, parameters.divisor);
  } else {
    reinterpret_cast<State*>(target)[segment * parameters.output_count + starts[kTarget]] = state;
  }
}

}  // namespace breakeven::portable
