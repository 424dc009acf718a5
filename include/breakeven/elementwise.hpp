#pragma once

#include <optional>

#include "breakeven/array.hpp"

// The element-wise functions of the Python Array API, and `where`; `detail/op_table.inc` lists
// them. Arguments broadcast and promote as in NumPy 2. Chains of them fuse into one pass.
//
// All throw `ShapeError` if the shapes do not broadcast, `TypeError` if the op is not defined for
// the dtype, and `OverflowError` if an integer scalar does not fit it.

namespace breakeven {

#define BREAKEVEN_PARAMETERS_1 const Operand& x
#define BREAKEVEN_PARAMETERS_2 const Operand &x1, const Operand &x2
#define BREAKEVEN_PARAMETERS_3 const Operand &condition, const Operand &x1, const Operand &x2
#define BREAKEVEN_OP(name, arity, ...) [[nodiscard]] Array name(BREAKEVEN_PARAMETERS_##arity);
#include "breakeven/detail/op_table.inc"
#undef BREAKEVEN_OP
#undef BREAKEVEN_PARAMETERS_1
#undef BREAKEVEN_PARAMETERS_2
#undef BREAKEVEN_PARAMETERS_3

/// Limits `x` to [min, max]. Either bound may be absent.
[[nodiscard]] Array clip(const Array& x, const std::optional<Operand>& min,
                         const std::optional<Operand>& max);

inline Array operator-(const Array& x) { return negative(x); }
inline Array operator+(const Array& x) { return positive(x); }
inline Array operator~(const Array& x) { return bitwise_invert(x); }

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are operator tokens.
#define BREAKEVEN_OPERATOR(symbol, name)                                                    \
  template <std::convertible_to<Operand> First, std::convertible_to<Operand> Second>        \
  requires std::same_as<First, Array> || std::same_as<Second, Array> Array operator symbol( \
      const First& x1, const Second& x2) {                                                  \
    return name(x1, x2);                                                                    \
  }
BREAKEVEN_OPERATOR(==, equal)
BREAKEVEN_OPERATOR(!=, not_equal)
BREAKEVEN_OPERATOR(<, less)
BREAKEVEN_OPERATOR(<=, less_equal)
BREAKEVEN_OPERATOR(>, greater)
BREAKEVEN_OPERATOR(>=, greater_equal)

// The in-place forms write through to every view of `x`. They throw `TypeError` if the result is
// of a later kind than `x`, as when a float is added to integers.
#define BREAKEVEN_OPERATORS(symbol, in_place_symbol, name) \
  BREAKEVEN_OPERATOR(symbol, name)                         \
  Array& operator in_place_symbol(Array& x, const Operand& other);
BREAKEVEN_OPERATORS(+, +=, add)
BREAKEVEN_OPERATORS(-, -=, subtract)
BREAKEVEN_OPERATORS(*, *=, multiply)
BREAKEVEN_OPERATORS(/, /=, divide)
BREAKEVEN_OPERATORS(%, %=, remainder)
BREAKEVEN_OPERATORS(&, &=, bitwise_and)
BREAKEVEN_OPERATORS(|, |=, bitwise_or)
BREAKEVEN_OPERATORS(^, ^=, bitwise_xor)
BREAKEVEN_OPERATORS(<<, <<=, bitwise_left_shift)
BREAKEVEN_OPERATORS(>>, >>=, bitwise_right_shift)
#undef BREAKEVEN_OPERATORS
#undef BREAKEVEN_OPERATOR
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace breakeven
