#pragma once

#include "array/portable/random_ops.hpp"
#include "array/portable/scalar_ops.hpp"

// How generated kernels reach their memory. The structs hold 64-bit words only, which the host
// writes in the order of their members; see `Parameters`.

namespace breakeven::portable {

constexpr int kThreadsPerBlock = 256;

/// How an operand moves in the innermost loop.
enum class Step { none, unit, strided };

template <int rank, int operand_count>
struct Loops {
  int64_t lengths[rank];
  int64_t strides[operand_count][rank];

  /// Adds where the `index`-th element lies to each operand's offset.
  __forceinline__ void locate(uint64_t index, int64_t (&offsets)[operand_count]) const {
#pragma unroll
    for (int axis = rank - 1; axis >= 0; --axis) {
      const uint64_t outer = axis > 0 ? index / static_cast<uint64_t>(lengths[axis]) : 0;
      const auto coordinate = static_cast<int64_t>(index - outer * lengths[axis]);
#pragma unroll
      for (int operand = 0; operand < operand_count; ++operand) {
        offsets[operand] += coordinate * strides[operand][axis];
      }
      index = outer;
    }
  }
};

/// The inputs, then the target; and one more constant than is used, since no array may be empty.
template <int operand_count, int constant_count>
struct Operands {
  int64_t starts[operand_count];  ///< The first element's address, or the first position.
  int64_t constants[constant_count + 1][2];

  template <class T>
  __forceinline__ T constant(int index) const {
    T value;
    memcpy(&value, constants[index], sizeof value);
    return value;
  }
};

/// Neighbouring elements, which one instruction of up to 16 bytes loads or stores.
template <class T, int width>
struct alignas(width == 1               ? alignof(T)
               : sizeof(T) * width < 16 ? sizeof(T) * width
                                        : 16) Pack {
  T lanes[width];
};

template <int size_bytes>
struct Word {
  using Type = Choose<size_bytes == 16, uint4, Choose<size_bytes == 8, uint2, uint32_t>>;
};

/// Moves a pack as one word: the compiler would split a copy of narrow or compound elements.
template <class T, int width>
using Carrier = Choose<(width > 1 && sizeof(T) * width >= 4 && sizeof(T) * width <= 16),
                       typename Word<sizeof(T) * width>::Type, Pack<T, width>>;

template <class T, int width, Step step>
__forceinline__ Pack<T, width> load(int64_t start, int64_t offset, int64_t stride) {
  const T* first = reinterpret_cast<const T*>(start) + offset;
  __builtin_assume(__isGlobal(first));
  if constexpr (step == Step::unit) {
    return bit_cast<Pack<T, width>>(*reinterpret_cast<const Carrier<T, width>*>(first));
  } else {
    Pack<T, width> pack;
#pragma unroll
    for (int lane = 0; lane < width; ++lane) {
      pack.lanes[lane] = first[step == Step::none ? 0 : lane * stride];
    }
    return pack;
  }
}

template <class T, int width, Step step>
__forceinline__ void store(int64_t start, int64_t offset, int64_t stride, Pack<T, width> pack) {
  T* first = reinterpret_cast<T*>(start) + offset;
  __builtin_assume(__isGlobal(first));
  if constexpr (step == Step::unit) {
    *reinterpret_cast<Carrier<T, width>*>(first) = bit_cast<Carrier<T, width>>(pack);
  } else {
#pragma unroll
    for (int lane = 0; lane < width; ++lane) first[lane * stride] = pack.lanes[lane];
  }
}

}  // namespace breakeven::portable
