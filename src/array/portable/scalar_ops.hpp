#pragma once

#include "array/portable/complex_ops.hpp"
#include "array/portable/scalar_types.hpp"

// What each op of the op table means for one element, on every device. The rules are NumPy 2's.
// Simple ops are written without loops or calls, so that the host compiler can vectorise them.

namespace breakeven::portable {

/// The type in which arithmetic on `T` wraps around instead of overflowing.
template <class T>
using Wrapping = Choose<kIsFloat<T>, T, Choose<sizeof(T) == 8, uint64_t, uint32_t>>;

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and operators.
#define BREAKEVEN_C_UNARY(name)                       \
  inline float name(float x) { return ::name##f(x); } \
  inline double name(double x) { return ::name(x); }

#define BREAKEVEN_C_BINARY(name)                                  \
  inline float name(float a, float b) { return ::name##f(a, b); } \
  inline double name(double a, double b) { return ::name(a, b); }

#define BREAKEVEN_ROUNDING(name, c_name)                \
  template <class T>                                    \
  inline T name(T whole) {                              \
    return whole;                                       \
  }                                                     \
  inline float name(float x) { return ::c_name##f(x); } \
  inline double name(double x) { return ::c_name(x); }

#define BREAKEVEN_OPERATOR(name, Result, symbol) \
  template <class T>                             \
  inline Result name(T a, T b) {                 \
    return static_cast<Result>(a symbol b);      \
  }
// NOLINTEND(bugprone-macro-parentheses)

BREAKEVEN_C_UNARY(acos)
BREAKEVEN_C_UNARY(acosh)
BREAKEVEN_C_UNARY(asin)
BREAKEVEN_C_UNARY(asinh)
BREAKEVEN_C_UNARY(atan)
BREAKEVEN_C_UNARY(atanh)
BREAKEVEN_C_UNARY(cos)
BREAKEVEN_C_UNARY(cosh)
BREAKEVEN_C_UNARY(exp)
BREAKEVEN_C_UNARY(expm1)
BREAKEVEN_C_UNARY(log)
BREAKEVEN_C_UNARY(log10)
BREAKEVEN_C_UNARY(log1p)
BREAKEVEN_C_UNARY(log2)
BREAKEVEN_C_UNARY(sin)
BREAKEVEN_C_UNARY(sinh)
BREAKEVEN_C_UNARY(sqrt)
BREAKEVEN_C_UNARY(tan)
BREAKEVEN_C_UNARY(tanh)

BREAKEVEN_C_BINARY(atan2)
BREAKEVEN_C_BINARY(copysign)
BREAKEVEN_C_BINARY(fmod)

BREAKEVEN_ROUNDING(ceil, ceil)
BREAKEVEN_ROUNDING(floor, floor)
BREAKEVEN_ROUNDING(round, rint)
BREAKEVEN_ROUNDING(trunc, trunc)

BREAKEVEN_OPERATOR(bitwise_and, T, &)
BREAKEVEN_OPERATOR(bitwise_or, T, |)
BREAKEVEN_OPERATOR(bitwise_xor, T, ^)
BREAKEVEN_OPERATOR(divide, T, /)
BREAKEVEN_OPERATOR(equal, bool, ==)
BREAKEVEN_OPERATOR(greater, bool, >)
BREAKEVEN_OPERATOR(greater_equal, bool, >=)
BREAKEVEN_OPERATOR(less, bool, <)
BREAKEVEN_OPERATOR(less_equal, bool, <=)
BREAKEVEN_OPERATOR(logical_and, bool, &)
BREAKEVEN_OPERATOR(logical_or, bool, |)
BREAKEVEN_OPERATOR(logical_xor, bool, ^)

#undef BREAKEVEN_C_UNARY
#undef BREAKEVEN_C_BINARY
#undef BREAKEVEN_ROUNDING
#undef BREAKEVEN_OPERATOR

template <class T>
inline bool not_equal(T a, T b) {
  return !portable::equal(a, b);
}

inline bool logical_not(bool x) { return !x; }

inline bool where(bool condition, bool a, bool b) {
  return logical_or(logical_and(condition, a), logical_and(!condition, b));
}

template <class T>
inline T where(bool condition, T a, T b) {
  return condition ? a : b;
}

inline bool add(bool a, bool b) { return logical_or(a, b); }

template <class T>
inline T add(T a, T b) {
  return static_cast<T>(static_cast<Wrapping<T>>(a) + static_cast<Wrapping<T>>(b));
}

template <class T>
inline T subtract(T a, T b) {
  return static_cast<T>(static_cast<Wrapping<T>>(a) - static_cast<Wrapping<T>>(b));
}

inline bool multiply(bool a, bool b) { return logical_and(a, b); }

template <class T>
inline T multiply(T a, T b) {
  return static_cast<T>(static_cast<Wrapping<T>>(a) * static_cast<Wrapping<T>>(b));
}

template <class T>
inline T square(T x) {
  return portable::multiply(x, x);
}

template <class T>
inline T negative(T x) {
  return static_cast<T>(-static_cast<Wrapping<T>>(x));
}

template <class T>
inline T positive(T x) {
  return x;
}

template <class T>
inline T conj(T x) {
  return x;
}

template <class T>
inline T real(T x) {
  return x;
}

template <class T>
inline T imag(T /*x*/) {
  return T{};
}

template <class T>
inline bool is_negative(T x) {
  if constexpr (kIsFloat<T> || kIsSignedInteger<T>) return x < 0;
  return false;
}

template <class T>
inline T abs(T x) {
  if constexpr (kIsFloat<T>) return magnitude(x);
  if constexpr (kIsSignedInteger<T>) return x < 0 ? negative(x) : x;
  return x;
}

template <class T>
inline T sign(T x) {
  const T unless_positive = is_negative(x) ? static_cast<T>(-1) : T{0};
  return is_nan(x) ? x : (x > 0 ? T{1} : unless_positive);
}

template <class T>
inline bool signbit(T x) {
  return (bits_of(x) & kSignBit<T>) != 0;
}

template <class T>
inline bool isnan(T x) {
  return is_nan(x);
}

template <class T>
inline bool isinf(T x) {
  if constexpr (kIsFloat<T>) return is_infinite(x);
  return false;
}

template <class T>
inline bool isfinite(T x) {
  if constexpr (kIsFloat<T>) return is_finite(x);
  return true;
}

template <class T>
inline T maximum(T a, T b) {
  return a > b || is_nan(a) ? a : b;
}

template <class T>
inline T minimum(T a, T b) {
  return a < b || is_nan(a) ? a : b;
}

inline bool bitwise_invert(bool x) { return !x; }

template <class T>
inline T bitwise_invert(T x) {
  return static_cast<T>(~x);
}

/// A negative count acts as a huge one, in both shifts.
template <class T>
inline T bitwise_left_shift(T x, T count) {
  const auto places = static_cast<Bits<T>>(count);
  return places < 8 * sizeof(T) ? static_cast<T>(static_cast<Wrapping<T>>(x) << places) : T{0};
}

template <class T>
inline T bitwise_right_shift(T x, T count) {
  constexpr Bits<T> kLastPlace = 8 * sizeof(T) - 1;
  const auto places = static_cast<Bits<T>>(count);
  if constexpr (kIsSignedInteger<T>) return static_cast<T>(x >> minimum(places, kLastPlace));
  return places <= kLastPlace ? static_cast<T>(x >> places) : T{0};
}

template <class T>
inline T reciprocal(T x) {
  if constexpr (kIsFloat<T>) return 1 / x;
  return abs(x) == 1 ? x : T{0};
}

/// Says whether truncating division by `divisor`, leaving `rest`, rounded upward.
template <class T>
inline bool rounded_up(T rest, T divisor) {
  return rest != 0 && is_negative(rest) != is_negative(divisor);
}

template <class T>
inline T floor_divide(T a, T b) {
  if constexpr (kIsFloat<T>) {
    if (b == 0) return a / b;
    // Python's definition: consistent with `remainder`, which floor(a / b) is not.
    const T rest = portable::fmod(a, b);
    const T nearly_whole = (a - rest) / b - (rounded_up(rest, b) ? T{1} : T{0});
    if (nearly_whole == 0) return portable::copysign(T{0}, a / b);
    const T whole = portable::floor(nearly_whole);
    return nearly_whole - whole > T{0.5} ? whole + 1 : whole;
  } else {
    if (b == 0) return 0;
    if (kIsSignedInteger<T> && b == static_cast<T>(-1)) return negative(a);
    return static_cast<T>(a / b - (rounded_up(static_cast<T>(a % b), b) ? 1 : 0));
  }
}

template <class T>
inline T remainder(T a, T b) {
  if constexpr (kIsFloat<T>) {
    const T rest = portable::fmod(a, b);
    if (rest == 0) return portable::copysign(T{0}, b);
    return rounded_up(rest, b) ? rest + b : rest;
  } else {
    if (b == 0 || (kIsSignedInteger<T> && b == static_cast<T>(-1))) return 0;
    const auto rest = static_cast<T>(a % b);
    return rounded_up(rest, b) ? add(rest, b) : rest;
  }
}

// The C library would return NaN for these ones if the other operand is a signalling NaN.
inline float pow(float a, float b) { return a == 1 || b == 0 ? 1 : ::powf(a, b); }
inline double pow(double a, double b) { return a == 1 || b == 0 ? 1 : ::pow(a, b); }

/// Integer powers wrap around. Callers refuse negative exponents.
template <class T>
inline T pow(T base, T exponent) {
  T power = 1;
  for (auto remaining = static_cast<Bits<T>>(exponent); remaining != 0; remaining /= 2) {
    if (remaining % 2 != 0) power = multiply(power, base);
    base = multiply(base, base);
  }
  return power;
}

template <class T>
inline T hypot(T a, T b) {
  return magnitude(a, b);
}

template <class T>
inline T logaddexp(T a, T b) {
  if (a == b) return a + static_cast<T>(wide::kLogOfTwo);  // Equal infinities have no difference.
  return maximum(a, b) + portable::log1p(portable::exp(-magnitude(a - b)));
}

template <class T>
inline T nextafter(T from, T toward) {
  using Value = Choose<kIsHalf<T>, float, T>;
  const auto start = cast<Value>(from);
  const auto goal = cast<Value>(toward);
  if (is_nan(start)) return from;
  if (is_nan(goal) || start == goal) return toward;
  if (start == 0) return bit_cast<T>(static_cast<Bits<T>>((bits_of(toward) & kSignBit<T>) | 1));
  const bool grows = (start < goal) == (start > 0);
  return bit_cast<T>(static_cast<Bits<T>>(grows ? bits_of(from) + 1 : bits_of(from) - 1));
}

}  // namespace breakeven::portable
