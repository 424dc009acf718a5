#pragma once

#include "array/cuda/interpreter/operations.cuh"
#include "devices/cuda/resident/mailbox.hpp"

// Interprets the command in shared memory for one element. Include `mapped.cuh` first.
//
// Ownership: each thread has a column of registers, in shared memory after the command.
//
// Speed: bound by decoding. All threads take the same step, so no warp diverges on it.

namespace breakeven::detail::cuda::interpreter {

__forceinline__ const Head& head() { return *reinterpret_cast<const Head*>(command_words()); }

__forceinline__ int64_t cell(uint32_t index) {
  return reinterpret_cast<const int64_t*>(command_words())[index];
}

__forceinline__ Register& register_at(uint32_t index, uint32_t thread) {
  return reinterpret_cast<Register*>(command_words() +
                                     kMostCommandWords)[index * blockDim.x + thread];
}

__forceinline__ uint32_t rank() { return head().outer_rank + head().inner_rank; }
__forceinline__ uint32_t target_cell() { return kFirstCell + rank(); }
__forceinline__ uint32_t first_input_cell() { return target_cell() + 1 + rank(); }

/// Returns how far an operand has moved at the `index`-th element of some of the loops.
__noinline__ inline int64_t offset_in_loops(uint32_t operand, uint32_t first_axis,
                                            uint32_t axis_count, uint64_t index) {
  int64_t offset = 0;
#pragma unroll 1
  for (uint32_t axis = first_axis + axis_count - 1; axis > first_axis; --axis) {
    const auto length = static_cast<uint64_t>(cell(kFirstCell + axis));
    const uint64_t outer = index / length;
    offset += static_cast<int64_t>(index - outer * length) * cell(operand + 1 + axis);
    index = outer;
  }
  return offset + static_cast<int64_t>(index) * cell(operand + 1 + first_axis);
}

/// `operand` is the cell of its start.
__forceinline__ int64_t offset_of(uint32_t operand, int64_t output, int64_t element) {
  const uint32_t outer_rank = head().outer_rank;
  const uint32_t inner_rank = head().inner_rank;
  const int64_t inner = inner_rank == 1 ? element * cell(operand + 1 + outer_rank)
                                        : offset_in_loops(operand, outer_rank, inner_rank, element);
  return outer_rank == 0 ? inner : inner + offset_in_loops(operand, 0, outer_rank, output);
}

__forceinline__ Register load_item(int64_t start, int64_t offset, uint32_t size_bytes) {
  if (size_bytes == 4) return reinterpret_cast<const uint32_t*>(start)[offset];
  if (size_bytes == 8) return reinterpret_cast<const uint64_t*>(start)[offset];
  if (size_bytes == 2) return reinterpret_cast<const uint16_t*>(start)[offset];
  return reinterpret_cast<const uint8_t*>(start)[offset];
}

__forceinline__ void store_item(int64_t start, int64_t offset, uint32_t size_bytes, Register bits) {
  if (size_bytes == 4) {
    reinterpret_cast<uint32_t*>(start)[offset] = static_cast<uint32_t>(bits);
  } else if (size_bytes == 8) {
    reinterpret_cast<uint64_t*>(start)[offset] = bits;
  } else if (size_bytes == 2) {
    reinterpret_cast<uint16_t*>(start)[offset] = static_cast<uint16_t>(bits);
  } else {
    reinterpret_cast<uint8_t*>(start)[offset] = static_cast<uint8_t>(bits);
  }
}

/// Four bits for each type, so that no branch is needed to find a size.
constexpr uint64_t packed_sizes() {
  uint64_t sizes = 0;
#define BREAKEVEN_TYPE(name) \
  sizes |= uint64_t{sizeof(portable::name##_t)} << 4 * static_cast<int>(Type::name##_);
  BREAKEVEN_INTERPRETED_TYPES(BREAKEVEN_TYPE)
#undef BREAKEVEN_TYPE
  return sizes;
}

__forceinline__ uint32_t size_of(Type type) {
  constexpr uint64_t kSizes = packed_sizes();
  return kSizes >> 4 * static_cast<int>(type) & 15;
}

__forceinline__ Register read(Step step, int64_t output, int64_t element) {
  const int64_t start = cell(step.cell());
  if (step.action() == Action::constant) return start;
  const int64_t offset = offset_of(step.cell(), output, element);
  if (step.action() == Action::position) return start + offset;
  const Register bits = load_item(start, offset, size_of(step.type()));
  // Another library's true may be any byte but zero.
  return step.type() == Type::bool_ ? bits != 0 : bits;
}

__noinline__ inline Register evaluate(int64_t output, int64_t element) {
  const uint32_t end = word_count_in(head().header);
  const auto own = [](uint32_t index) -> Register& { return register_at(index, threadIdx.x); };
  Register result = 0;
#pragma unroll 1
  for (uint32_t word = head().first_step; word < end; ++word) {
    const Step step{command_words()[word]};
    if (step.action() < Action::cast) {
      result = apply(step.action(), step.type(), own(step.argument(0)), own(step.argument(1)),
                     own(step.argument(2)));
    } else if (step.action() == Action::cast) {
      result = convert(own(step.argument(0)), step.type(), static_cast<Type>(step.argument(1)));
    } else {
      result = read(step, output, element);
    }
    own(step.target()) = result;
  }
  return result;
}

/// The grid takes the elements in turns. Each thread reads only what it alone may overwrite.
__forceinline__ void run_elementwise() {
  const int64_t step = static_cast<int64_t>(gridDim.x) * blockDim.x;
#pragma unroll 1
  for (int64_t element = static_cast<int64_t>(blockIdx.x) * blockDim.x + threadIdx.x;
       element < head().inner_count; element += step) {
    const Register result = evaluate(0, element);
    store_item(cell(target_cell()), offset_of(target_cell(), 0, element), head().result_bytes,
               result);
  }
}

__forceinline__ Register read_flat(Step step, int64_t element) {
  const int64_t start = cell(step.cell());
  if (step.action() == Action::constant) return start;
  return load_item(start, element * cell(step.cell() + 1), size_of(step.type()));
}

/// The same for the commonest command, with no registers, so that its two loads overlap.
__forceinline__ void run_one_op() {
  constexpr uint32_t kTarget = kFirstCell + 1;
  const uint32_t end = word_count_in(head().header);
  const Step first{command_words()[head().first_step]};
  const Step second{command_words()[end - 2]};
  const Step op{command_words()[end - 1]};
  const int64_t step = static_cast<int64_t>(gridDim.x) * blockDim.x;
#pragma unroll 1
  for (int64_t element = static_cast<int64_t>(blockIdx.x) * blockDim.x + threadIdx.x;
       element < head().inner_count; element += step) {
    const Register a = read_flat(first, element);
    const Register b = read_flat(second, element);
    store_item(cell(kTarget), element * cell(kTarget + 1), head().result_bytes,
               apply(op.action(), op.type(), a, b, 0));
  }
}

}  // namespace breakeven::detail::cuda::interpreter
