#pragma once

#include "array/portable/scalar_types.hpp"

// A loop as the interpreter reads it. The host compiler and NVRTC both compile this file.
//
// A command is a `Head`, then cells of 64 bits, then steps of 32. The cells are the loops' lengths,
// the target, the inputs and the constants. The target and each input have a start, and then a
// stride for each loop. The outer loops come first; only reductions have any, for their outputs.

namespace breakeven::detail::cuda::interpreter {

using portable::int64_t;
using portable::uint16_t;
using portable::uint32_t;
using portable::uint64_t;
using portable::uint8_t;

/// The dtypes that fit a register, in the order of `DType`.
#define BREAKEVEN_INTERPRETED_TYPES(X) \
  X(bool)                              \
  X(int8)                              \
  X(int16)                             \
  X(int32)                             \
  X(int64) X(uint8) X(uint16) X(uint32) X(uint64) X(float16) X(bfloat16) X(float32) X(float64)

enum class Type : uint8_t {
#define BREAKEVEN_TYPE(name) name##_,
  BREAKEVEN_INTERPRETED_TYPES(BREAKEVEN_TYPE)
#undef BREAKEVEN_TYPE
};

/// The ops in the order of `Op`, and then the other things that a step can do.
enum class Action : uint8_t {
#define BREAKEVEN_OP(name, ...) name,
#include "array/all_ops.inc"
#undef BREAKEVEN_OP
  cast,
  input,
  position,
  constant,
};

/// `Reducer`, and then no reduction at all.
enum class Fold : uint8_t {
  sum,
  prod,
  min,
  max,
  argmin,
  argmax,
  none,
  one_op,  ///< None either: a flat loop of one or two reads, and an op that takes them in order.
};

/// One instruction, in one word.
struct Step {
  /// `arguments` is a cell, or up to three registers. A cast has the result's type for its second.
  static constexpr Step make(Action action, Type type, uint32_t target, uint32_t arguments) {
    return {static_cast<uint32_t>(action) | static_cast<uint32_t>(type) << 8 | target << 12 |
            arguments << 17};
  }
  static constexpr uint32_t as_argument(uint32_t value, int place) { return value << 5 * place; }

  [[nodiscard]] constexpr Action action() const { return static_cast<Action>(bits & 0xff); }
  /// That of the last operand, or of what is read.
  [[nodiscard]] constexpr Type type() const { return static_cast<Type>(bits >> 8 & 15); }
  [[nodiscard]] constexpr uint32_t target() const { return bits >> 12 & 31; }
  [[nodiscard]] constexpr uint32_t cell() const { return bits >> 17; }
  [[nodiscard]] constexpr uint32_t argument(int place) const { return cell() >> 5 * place & 31; }

  uint32_t bits;
};

struct Head {
  uint32_t header;
  uint16_t first_step;  ///< In words from the start. The steps last until the command ends.
  uint8_t outer_rank;
  uint8_t inner_rank;
  int64_t inner_count;
  uint8_t result_bytes;  ///< Of what is stored: an element, a total or a state.

  // The rest is for reductions. With no steps, the one input holds states.
  Fold fold;
  Type fold_type;
  uint8_t state_bytes;
  uint8_t width;      ///< Values in a pack.
  uint8_t lane_bits;  ///< Two to this power threads share an output.
  uint8_t slot_bits;  ///< A block takes two to this power outputs at once.
  bool is_along_rows;
  int64_t output_count;
  int64_t pack_count;
  int64_t segment_count;
  double divisor;
};

inline constexpr uint32_t kFirstCell = sizeof(Head) / 8;
/// A state of a reduction takes this many registers.
inline constexpr int kStateRegisters = 2;

}  // namespace breakeven::detail::cuda::interpreter
