#pragma once

#include "array/cuda/reduce.cuh"

// A row program: reductions along rows, with the element-wise work around them.
//
// Ownership: `lane_count` neighbouring threads share a row, and each holds a few of its elements in
// the slots of an array in registers. A row that is longer than all their slots is walked in
// stretches, once for each reduction, and then has a block to itself.
//
// Speed: bound by memory. A row that fits is loaded once, with all loads in flight together; a
// longer one comes from the L2 cache after its first walk.
//
// Invariants:
// - `lane_count` is a power of two up to 32, or a multiple of 32.
// - The order of combining depends on the shapes and the alignment alone.
// - Every thread reaches every shuffle and barrier, even if its row does not exist.
// - An element is stored by the thread that loaded it, so the target may be an input.

namespace breakeven::portable {

constexpr int kWarpSize = 32;

template <int rank, int operand_count, int constant_count>
struct RowParameters {
  static constexpr int kOperandCount = operand_count;

  int64_t row_count;
  int64_t lane_count;
  int64_t is_packed;  ///< Every row is whole, aligned packs.
  Loops<rank, operand_count> rows;
  Loops<1, operand_count> row;
  Operands<operand_count, constant_count> operands;
};

/// Gives each of `lane_count` neighbours in a warp the combination of all their states.
template <class Reducer, class State>
__forceinline__ State combine_in_warp(State state, int lane_count) {
  constexpr int kWordCount = (sizeof(State) + 3) / 4;
#pragma unroll
  for (int distance = 1; distance < kWarpSize; distance *= 2) {
    if (distance >= lane_count) break;
    uint32_t words[kWordCount] = {};
    memcpy(words, &state, sizeof state);
#pragma unroll
    for (int word = 0; word < kWordCount; ++word) {
      words[word] = __shfl_xor_sync(0xffffffff, words[word], distance);
    }
    State other;
    memcpy(&other, words, sizeof other);
    state = Reducer::combine(state, other);
  }
  return state;
}

/// One thread's share of a row.
template <int slot_count, int width, class Parameters>
class Row {
 public:
  template <class T>
  using Slots = Pack<T, slot_count>;

  __forceinline__ explicit Row(const Parameters& parameters)
      : parameters_(parameters),
        lane_count_(static_cast<int>(parameters.lane_count)),
        lane_(static_cast<int>(threadIdx.x % static_cast<uint32_t>(lane_count_))),
        is_packed_(width > 1 && parameters.is_packed != 0) {
    const int64_t index = static_cast<int64_t>(blockIdx.x) * (blockDim.x / lane_count_) +
                          threadIdx.x / static_cast<uint32_t>(lane_count_);
    exists_ = index < parameters.row_count;
    parameters.rows.locate(exists_ ? index : 0, offsets_);
    rewind();
  }

  __forceinline__ void rewind() { move_to(is_packed_ ? lane_ * width : lane_); }
  __forceinline__ void advance() { move_to(first_ + lane_count_ * slot_count); }
  __forceinline__ bool has_elements() const { return used_count_ > 0; }

  template <class T>
  __forceinline__ T load_one(int operand) const {
    return load<T, 1, Step::none>(start(operand), offsets_[operand], 0).lanes[0];
  }

  template <class T, Step step>
  __forceinline__ Slots<T> load_slots(int operand) const {
    Slots<T> slots = {};
    if (step == Step::unit && is_packed_) {
#pragma unroll
      for (int slot = 0; slot < slot_count; slot += width) {
        Pack<T, width> pack = {};
        if (slot < used_count_) {
          pack = load<T, width, Step::unit>(start(operand),
                                            offsets_[operand] + first_ + slot * lane_count_, 1);
        }
#pragma unroll
        for (int lane = 0; lane < width; ++lane) slots.lanes[slot + lane] = pack.lanes[lane];
      }
      return slots;
    }
#pragma unroll
    for (int slot = 0; slot < slot_count; ++slot) {
      if (slot >= used_count_) continue;
      slots.lanes[slot] =
          load<T, 1, Step::none>(start(operand), offset<step>(operand, slot), 0).lanes[0];
    }
    return slots;
  }

  /// The value of an input of positions.
  __forceinline__ int64_t position(int operand, int slot) const {
    return start(operand) + offset<Step::strided>(operand, slot);
  }

  template <class Reducer, class T>
  __forceinline__ void fold(Slots<T> slots, typename Reducer::State& state) const {
    if constexpr (kIsSame<Reducer, Sum<float>>) {
      constexpr int kGroup = slot_count < 16 ? slot_count : 16;
#pragma unroll
      for (int first = 0; first < slot_count; first += kGroup) {
        Pack<float, kGroup> group;
#pragma unroll
        for (int lane = 0; lane < kGroup; ++lane) {
          group.lanes[lane] = first + lane < used_count_ ? slots.lanes[first + lane] : 0;
        }
        state = Reducer::combine(state, fold_pack<Reducer>(group, 0));
      }
    } else {
#pragma unroll
      for (int slot = 0; slot < slot_count; ++slot) {
        const auto next = Reducer::combine(state, Reducer::lift(slots.lanes[slot], column(slot)));
        if (slot < used_count_) state = next;
      }
    }
  }

  /// Returns the row's total to all its threads. Each `id` has shared memory of its own, which
  /// saves a second barrier.
  template <class Reducer, int id>
  __forceinline__ auto finish(typename Reducer::State state, double divisor) const {
    state = combine_in_warp<Reducer>(state, lane_count_);
    if (lane_count_ > kWarpSize) {
      __shared__ typename Reducer::State states[kWarpSize];
      const int thread = static_cast<int>(threadIdx.x);
      const int lane = thread % kWarpSize;
      if (lane == 0) states[thread / kWarpSize] = state;
      __syncthreads();
      state = lane < lane_count_ / kWarpSize ? states[(thread - lane_) / kWarpSize + lane]
                                             : Reducer::identity();
      state = combine_in_warp<Reducer>(state, kWarpSize);
    }
    return Reducer::finish(state, divisor);
  }

  template <class T>
  __forceinline__ void store_one(int operand, T value) const {
    if (exists_ && lane_ == 0)
      store<T, 1, Step::none>(start(operand), offsets_[operand], 0, {value});
  }

  /// A target's rows are contiguous.
  template <class T>
  __forceinline__ void store_slots(int operand, Slots<T> slots) const {
    if (is_packed_) {
#pragma unroll
      for (int slot = 0; slot < slot_count; slot += width) {
        Pack<T, width> pack;
#pragma unroll
        for (int lane = 0; lane < width; ++lane) pack.lanes[lane] = slots.lanes[slot + lane];
        if (slot >= used_count_) continue;
        store<T, width, Step::unit>(start(operand), offsets_[operand] + first_ + slot * lane_count_,
                                    1, pack);
      }
      return;
    }
#pragma unroll
    for (int slot = 0; slot < slot_count; ++slot) {
      if (slot >= used_count_) continue;
      store<T, 1, Step::none>(start(operand), offset<Step::unit>(operand, slot), 0,
                              {slots.lanes[slot]});
    }
  }

 private:
  __forceinline__ int64_t start(int operand) const { return parameters_.operands.starts[operand]; }

  /// Neighbouring threads hold neighbouring packs, or else neighbouring elements.
  __forceinline__ int64_t column(int slot) const {
    return first_ +
           (is_packed_ ? slot / width * width * lane_count_ + slot % width : slot * lane_count_);
  }

  template <Step step>
  __forceinline__ int64_t offset(int operand, int slot) const {
    return offsets_[operand] +
           column(slot) * (step == Step::unit ? 1 : parameters_.row.strides[operand][0]);
  }

  __forceinline__ void move_to(int64_t first) {
    first_ = first;
    const int64_t left = exists_ ? parameters_.row.lengths[0] - first : 0;
    const int most = lane_count_ * slot_count;
    const auto reach = static_cast<uint32_t>(left < 0 ? 0 : left < most ? left : most);
    const uint32_t group = is_packed_ ? width : 1;
    used_count_ =
        static_cast<int>((reach + group * lane_count_ - 1) / (group * lane_count_) * group);
  }

  const Parameters& parameters_;
  int lane_count_;
  int lane_;
  bool is_packed_;
  bool exists_;
  int64_t offsets_[Parameters::kOperandCount] = {};
  int64_t first_;   ///< The column in the first slot.
  int used_count_;  ///< The other slots lie past the end of the row.
};

}  // namespace breakeven::portable
