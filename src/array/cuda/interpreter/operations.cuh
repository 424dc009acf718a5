#pragma once

#include "array/cuda/interpreter/command.hpp"
#include "array/portable/random_ops.hpp"
#include "array/portable/scalar_ops.hpp"

// Ops and casts on registers. They call the functions that generated kernels call, so the bits are
// the same.

namespace breakeven::detail::cuda::interpreter {

/// Holds a value in its low bytes, and zeros above.
using Register = uint64_t;

template <class T>
__forceinline__ T value_in(Register bits) {
  if constexpr (portable::kIsBool<T>) {
    return static_cast<uint8_t>(bits) != 0;
  } else {
    return portable::bit_cast<T>(static_cast<portable::Bits<T>>(bits));
  }
}

template <class T>
__forceinline__ Register register_of(T value) {
  return portable::bits_of(value);
}

/// Calls `function` with a value of the type that `type` names.
template <class Function>
__forceinline__ auto with_type(Type type, const Function& function) {
  switch (type) {
#define BREAKEVEN_TYPE(name) \
  case Type::name##_:        \
    return function(portable::name##_t{});
    BREAKEVEN_INTERPRETED_TYPES(BREAKEVEN_TYPE)
#undef BREAKEVEN_TYPE
  }
  __builtin_unreachable();
}

/// Says whether an op ever works in `T`: `accepts` and `compute_dtype`, for a row of the table.
template <class T>
constexpr bool works_in(Action op, const char* kinds) {
  if (portable::kIsHalf<T>) return op == Action::nextafter || op == Action::where;
  const char letter = portable::kIsBool<T> ? 'b' : portable::kIsFloat<T> ? 'f' : 'i';
  for (; *kinds != 0; ++kinds) {
    if (*kinds == letter || (*kinds == 'w' && portable::kIsSame<T, uint64_t>)) return true;
  }
  return false;
}

template <class T>
__forceinline__ Register apply(Action op, Register a, Register b, Register c) {
#define BREAKEVEN_OPERANDS_1 value_in<First>(a)
#define BREAKEVEN_OPERANDS_2 BREAKEVEN_OPERANDS_1, value_in<T>(b)
#define BREAKEVEN_OPERANDS_3 BREAKEVEN_OPERANDS_2, value_in<T>(c)
#define BREAKEVEN_OP(name, arity, promotion, result, kinds, ...)              \
  case Action::name:                                                          \
    if constexpr (works_in<T>(Action::name, kinds)) {                         \
      using First = portable::Choose<Action::name == Action::where, bool, T>; \
      return register_of(portable::name(BREAKEVEN_OPERANDS_##arity));         \
    }                                                                         \
    break;
  switch (op) {
#include "array/all_ops.inc"
    default:
      break;
  }
#undef BREAKEVEN_OP
#undef BREAKEVEN_OPERANDS_1
#undef BREAKEVEN_OPERANDS_2
#undef BREAKEVEN_OPERANDS_3
  return 0;
}

__noinline__ inline Register apply_any(Action op, Type type, Register a, Register b, Register c) {
  return with_type(type, [&](auto sample) { return apply<decltype(sample)>(op, a, b, c); });
}

template <class T>
__forceinline__ Register apply_arithmetic(Action op, Register a, Register b) {
  const Register sum = apply<T>(Action::add, a, b, 0);
  const Register difference = apply<T>(Action::subtract, a, b, 0);
  const Register product = apply<T>(Action::multiply, a, b, 0);
  return op == Action::add ? sum : op == Action::subtract ? difference : product;
}

/// The commonest ops skip a call and two jumps through tables, which take far longer than they do.
__forceinline__ Register apply(Action op, Type type, Register a, Register b, Register c) {
  if (op == Action::add || op == Action::subtract || op == Action::multiply) {
    if (type == Type::float32_) return apply_arithmetic<float>(op, a, b);
    if (type == Type::float64_) return apply_arithmetic<double>(op, a, b);
  }
  return apply_any(op, type, a, b, c);
}

__forceinline__ Register convert(Register bits, Type from, Type to) {
  return with_type(from, [&](auto source) {
    const auto value = value_in<decltype(source)>(bits);
    return with_type(
        to, [&](auto sample) { return register_of(portable::cast<decltype(sample)>(value)); });
  });
}

}  // namespace breakeven::detail::cuda::interpreter
