#pragma once

#include "array/cuda/interpreter/evaluate.cuh"
#include "array/portable/reducers.hpp"

// Interprets either stage of a reduction, combining in exactly the order of `reduce.cuh`.
//
// Ownership: a block takes one segment of several outputs at a time. The lanes of `reduce.cuh` are
// too few to hide an interpreter's latency, so every thread evaluates a pack in each round, and the
// lanes then take those in turn.
//
// Invariants:
// - The block's size is a power of two, and at least slots times lanes.
// - Every thread reaches every barrier.

namespace breakeven::detail::cuda::interpreter {

/// Holds a value, a total or the state of any reducer.
struct State {
  Register low;
  Register high;
};

enum class Stage { identity, lift, combine, finish };

template <class Reducer, class T>
__forceinline__ State advance(Stage stage, State a, State b) {
  using Own = typename Reducer::State;
  const auto own = [](State state) {
    if constexpr (sizeof(Own) == sizeof(State)) {
      return portable::bit_cast<Own>(state);
    } else {
      return value_in<Own>(state.low);
    }
  };
  if (stage == Stage::finish) return {register_of(Reducer::finish(own(a), head().divisor)), 0};
  const Own result = stage == Stage::combine ? Reducer::combine(own(a), own(b))
                     : stage == Stage::lift
                         ? Reducer::lift(value_in<T>(a.low), static_cast<int64_t>(a.high))
                         : Reducer::identity();
  if constexpr (sizeof(Own) == sizeof(State)) {
    return portable::bit_cast<State>(result);
  } else {
    return {register_of(result), 0};
  }
}

/// Calls the command's reducer. To lift, `a` is a value and its position.
__noinline__ inline State advance(Stage stage, State a = {}, State b = {}) {
  const Fold fold = head().fold;
  return with_type(head().fold_type, [&](auto sample) {
    using T = decltype(sample);
    if constexpr (portable::kIsFloat<T> || sizeof(T) == 8) {
      if (fold == Fold::sum) return advance<portable::Sum<T>, T>(stage, a, b);
      if (fold == Fold::prod) return advance<portable::Prod<T>, T>(stage, a, b);
    }
    if constexpr (!portable::kIsHalf<T>) {
      if (fold == Fold::min) return advance<portable::Min<T>, T>(stage, a, b);
      if (fold == Fold::max) return advance<portable::Max<T>, T>(stage, a, b);
      if (fold == Fold::argmin) return advance<portable::ArgMin<T>, T>(stage, a, b);
      return advance<portable::ArgMax<T>, T>(stage, a, b);
    }
    return State{};
  });
}

__forceinline__ State load_state(int64_t output, int64_t element) {
  const int64_t start = cell(first_input_cell());
  const int64_t offset = offset_of(first_input_cell(), output, element);
  if (head().state_bytes == sizeof(State)) return reinterpret_cast<const State*>(start)[offset];
  return {load_item(start, offset, head().state_bytes), 0};
}

__forceinline__ State fold_pack(int64_t output, int64_t first, int width) {
  if (head().first_step == word_count_in(head().header)) return load_state(output, first);
  const bool sums_pairs = head().fold == Fold::sum && head().fold_type == Type::float32_;
  float terms[16];
  State state{};
#pragma unroll 1
  for (int lane = 0; lane < width; ++lane) {
    const State value{evaluate(output, first + lane), static_cast<Register>(first + lane)};
    if (sums_pairs) {
      terms[lane] = value_in<float>(value.low);
    } else {
      const State lifted = advance(Stage::lift, value);
      state = lane == 0 ? lifted : advance(Stage::combine, state, lifted);
    }
  }
  if (!sums_pairs) return state;
#pragma unroll 1
  for (int half = width / 2; half > 0; half /= 2) {
#pragma unroll 1
    for (int lane = 0; lane < half; ++lane) terms[lane] += terms[lane + half];
  }
  return {register_of(portable::Sum<float>::lift(terms[0], 0)), 0};
}

/// One thread's part in the outputs that its block has in hand.
class Folder {
 public:
  Folder(int64_t segment, int64_t group) : segment_(segment) {
    const uint32_t lane_bits = head().lane_bits;
    const uint32_t slot_bits = head().slot_bits;
    const uint32_t place = threadIdx.x & (turn_size() - 1);
    lane_ = head().is_along_rows ? place & ((1U << lane_bits) - 1) : place >> slot_bits;
    const uint32_t slot =
        head().is_along_rows ? place >> lane_bits : place & ((1U << slot_bits) - 1);
    output_ = (group << slot_bits) + slot;
  }

  __forceinline__ void run() {
    state_ = advance(Stage::identity);
    const int64_t packed_count = head().pack_count * head().width;
#pragma unroll 1
    for (int part = 0; part < 2; ++part) {
      const bool is_packed = part == 0;
      fold_share(is_packed ? 0 : packed_count,
                 is_packed ? head().pack_count : head().inner_count - packed_count,
                 is_packed ? head().width : 1);
    }
    join_lanes();
    if (is_lane() && lane_ == 0) store();
  }

 private:
  static __forceinline__ uint32_t turn_bits() { return head().lane_bits + head().slot_bits; }
  static __forceinline__ uint32_t turn_size() { return 1U << turn_bits(); }

  /// Says whether this thread keeps a lane's state, of an output that exists.
  [[nodiscard]] __forceinline__ bool is_lane() const {
    return threadIdx.x < turn_size() && output_ < head().output_count;
  }

  static __forceinline__ void publish(State state) {
    register_at(0, threadIdx.x) = state.low;
    register_at(1, threadIdx.x) = state.high;
  }

  __forceinline__ void take_from(uint32_t thread) {
    const State other{register_at(0, thread), register_at(1, thread)};
    // By far the commonest case is worth its own path.
    if (head().fold == Fold::sum && head().fold_type >= Type::float32_) {
      state_.low = register_of(value_in<double>(state_.low) + value_in<double>(other.low));
    } else {
      state_ = advance(Stage::combine, state_, other);
    }
  }

  /// Folds the segment's share of `count` packs of `width` values, which start at value `first`.
  __forceinline__ void fold_share(int64_t first, int64_t count, int width) {
    if (count == 0) return;
    const int64_t share = ((count - 1) / head().segment_count / 32 + 1) * 32;
    const int64_t last = (segment_ + 1) * share < count ? (segment_ + 1) * share : count;
    const uint32_t lane_bits = head().lane_bits;
    const uint32_t turn_count = blockDim.x >> turn_bits();
#pragma unroll 1
    for (int64_t start = segment_ * share; start < last; start += turn_count << lane_bits) {
      int64_t pack = start + (threadIdx.x >> turn_bits() << lane_bits) + lane_;
      if (pack < last && output_ < head().output_count) {
        publish(fold_pack(output_, first + pack * width, width));
      }
      __syncthreads();
      if (is_lane()) {
#pragma unroll 1
        for (uint32_t turn = 0; turn < turn_count && pack < last; ++turn) {
          take_from(threadIdx.x + (turn << turn_bits()));
          pack += 1U << lane_bits;
        }
      }
      __syncthreads();
    }
  }

  __forceinline__ void join_lanes() {
    const uint32_t spacing_bits = head().is_along_rows ? 0 : head().slot_bits;
#pragma unroll 1
    for (uint32_t half = 1U << head().lane_bits >> 1; half > 0; half /= 2) {
      if (is_lane() && lane_ >= half && lane_ < 2 * half) publish(state_);
      __syncthreads();
      if (is_lane() && lane_ < half) take_from(threadIdx.x + (half << spacing_bits));
    }
    __syncthreads();
  }

  __forceinline__ void store() const {
    const int64_t start = cell(target_cell());
    const int64_t offset = segment_ * head().output_count + offset_of(target_cell(), output_, 0);
    const State result = head().segment_count == 1 ? advance(Stage::finish, state_) : state_;
    if (head().result_bytes == sizeof(State)) {
      reinterpret_cast<State*>(start)[offset] = result;
    } else {
      store_item(start, offset, head().result_bytes, result.low);
    }
  }

  int64_t segment_;
  int64_t output_;
  uint32_t lane_;
  State state_{};
};

__forceinline__ void run_reduce() {
  const int64_t group_count = ((head().output_count - 1) >> head().slot_bits) + 1;
#pragma unroll 1
  for (int64_t piece = blockIdx.x; piece < group_count * head().segment_count; piece += gridDim.x) {
    Folder(piece / group_count, piece % group_count).run();
  }
}

}  // namespace breakeven::detail::cuda::interpreter
