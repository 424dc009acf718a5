#pragma once

// The element types and the casts between them. The host compiler and NVRTC both compile this
// folder, and NVRTC has no standard library, hence the small traits below.

#ifndef __CUDACC_RTC__
#include <cmath>
#include <cstdint>
#include <cstring>
#endif

namespace breakeven::portable {

struct Float16 {
  unsigned short bits;
};

struct BFloat16 {
  unsigned short bits;
};

template <class T>
struct Complex {
  T re;
  T im;
};

using bool_t = bool;
using int8_t = signed char;
using int16_t = short;
using int32_t = int;
using uint8_t = unsigned char;
using uint16_t = unsigned short;
using uint32_t = unsigned int;
#ifdef __CUDACC_RTC__
using int64_t = long long;
using uint64_t = unsigned long long;
#else
using int64_t = std::int64_t;
using uint64_t = std::uint64_t;
#endif
using float16_t = Float16;
using bfloat16_t = BFloat16;
using float32_t = float;
using float64_t = double;
using complex64_t = Complex<float>;
using complex128_t = Complex<double>;

template <class A, class B>
inline constexpr bool kIsSame = false;
template <class A>
inline constexpr bool kIsSame<A, A> = true;

template <class T>
inline constexpr bool kIsBool = kIsSame<T, bool>;
template <class T>
inline constexpr bool kIsHalf = kIsSame<T, Float16> || kIsSame<T, BFloat16>;
template <class T>
inline constexpr bool kIsFloat = kIsSame<T, float> || kIsSame<T, double>;
template <class T>
inline constexpr bool kIsComplex = kIsSame<T, complex64_t> || kIsSame<T, complex128_t>;
template <class T>
inline constexpr bool kIsSignedInteger =
    kIsSame<T, int8_t> || kIsSame<T, int16_t> || kIsSame<T, int32_t> || kIsSame<T, int64_t>;

template <bool condition, class Then, class Else>
struct Choice {
  using Type = Then;
};
template <class Then, class Else>
struct Choice<false, Then, Else> {
  using Type = Else;
};
template <bool condition, class Then, class Else>
using Choose = typename Choice<condition, Then, Else>::Type;

/// The unsigned integer with the size of `T`.
template <class T>
using Bits = Choose<sizeof(T) <= 2, Choose<sizeof(T) == 1, uint8_t, uint16_t>,
                    Choose<sizeof(T) == 4, uint32_t, uint64_t>>;

template <class T>
inline constexpr Bits<T> kSignBit = static_cast<Bits<T>>(1ULL << (8 * sizeof(T) - 1));

template <class To, class From>
inline To bit_cast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof(To));
  return to;
}

template <class T>
inline Bits<T> bits_of(T x) {
  return portable::bit_cast<Bits<T>>(x);
}

template <class T>
inline constexpr Bits<T> kInfinityBits = static_cast<Bits<T>>(kIsSame<T, Float16>    ? 0x7c00
                                                              : kIsSame<T, BFloat16> ? 0x7f80
                                                              : kIsSame<T, float>    ? 0x7f800000
                                                                                  : 0x7ffULL << 52);

template <class T>
inline T infinity() {
  return portable::bit_cast<T>(kInfinityBits<T>);
}

template <class T>
inline T not_a_number() {
  return portable::bit_cast<T>(static_cast<Bits<T>>(kInfinityBits<T> | kInfinityBits<T> >> 1));
}

template <class T>
inline bool is_nan(T x) {
  return x != x;  // NOLINT(misc-redundant-expression)
}

inline float magnitude(float x) { return ::fabsf(x); }
inline double magnitude(double x) { return ::fabs(x); }

template <class T>
inline bool is_infinite(T x) {
  return magnitude(x) == infinity<T>();
}

template <class T>
inline bool is_finite(T x) {
  return magnitude(x) < infinity<T>();
}

/// The length of the vector (x, y). Built from exactly rounded steps, so it has the same bits on
/// every device, and vectorises.
template <class T>
inline T magnitude(T x, T y) {
  const double a = magnitude(x);
  const double b = magnitude(y);
  double shrink = 1;
  double grow = 1;
  if constexpr (kIsSame<T, double>) {
    const double larger = a > b ? a : b;
    shrink = larger > 0x1p500 ? 0x1p-600 : (larger < 0x1p-400 ? 0x1p600 : 1);
    grow = larger > 0x1p500 ? 0x1p600 : (larger < 0x1p-400 ? 0x1p-600 : 1);
  }
  const double squares = (a * shrink) * (a * shrink) + (b * shrink) * (b * shrink);
  const auto length = static_cast<T>(::sqrt(squares) * grow);
  return is_infinite(x) || is_infinite(y) ? infinity<T>() : length;
}

inline float widen(BFloat16 x) { return bit_cast<float>(static_cast<uint32_t>(x.bits) << 16); }

inline float widen(Float16 x) {
#ifdef __CUDA_ARCH__
  float wide;
  asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(x.bits));
  return wide;
#else
  const uint32_t sign = (x.bits & 0x8000U) << 16;
  const uint32_t rest = x.bits & 0x7fffU;
  const uint32_t rebias = rest >= 0x7c00 ? 224U << 23 : 112U << 23;
  const float subnormal = static_cast<float>(static_cast<int32_t>(rest)) * 0x1p-24F;
  return bit_cast<float>(sign | (rest < 0x400 ? bits_of(subnormal) : (rest << 13) + rebias));
#endif
}

inline Float16 round_to_float16(float x) {
#ifdef __CUDA_ARCH__
  Float16 narrow;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(narrow.bits) : "f"(x));
  return narrow;
#else
  const uint32_t rest = bits_of(x) & 0x7fffffffU;
  // Floats near 0.5 are 2^-24 apart, as subnormal halves are, so the addition does the rounding.
  const uint32_t subnormal = bits_of(magnitude(x) + 0.5F) - bits_of(0.5F);
  const uint32_t normal = (rest - (112U << 23) + 0xfff + (rest >> 13 & 1)) >> 13;
  const uint32_t finite = magnitude(x) < 0x1p-14F ? subnormal : normal;
  const uint32_t special = is_nan(x) ? 0x7e00 : 0x7c00;
  const uint32_t sign = bits_of(x) >> 16 & 0x8000;
  return {static_cast<uint16_t>(sign | (magnitude(x) < 0x1p16F ? finite : special))};
#endif
}

inline BFloat16 round_to_bfloat16(float x) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  BFloat16 narrow;
  asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(narrow.bits) : "f"(x));
  return narrow;
#else
  const uint32_t bits = bits_of(x);
  const uint32_t rounded = is_nan(x) ? bits | 0x400000 : bits + 0x7fff + (bits >> 16 & 1);
  return {static_cast<uint16_t>(rounded >> 16)};
#endif
}

/// Truncates to a float and sets the last bit if anything was lost. Rounding that float to 16 bits
/// then equals rounding `x` directly.
template <class T>
inline float round_to_odd(T x) {
  if constexpr (kIsSame<T, double>) {
    const auto nearest = static_cast<float>(x);
    const uint32_t overshot = magnitude(static_cast<double>(nearest)) > magnitude(x) ? 1 : 0;
    const uint32_t inexact = static_cast<double>(nearest) != x ? 1 : 0;
    return bit_cast<float>((bits_of(nearest) - overshot) | inexact);
  } else if constexpr (sizeof(T) == 8) {
    // The same trick one level up: a double holds 53 of the 64 bits.
    const bool fits = x < (T{1} << 53) && (x > 0 || static_cast<int64_t>(x) > -(1LL << 53));
    const T sticky = (x & 0x7ff) != 0 ? (x & ~T{0x7ff}) | 0x800 : x;
    return round_to_odd(static_cast<double>(fits ? x : sticky));
  } else if constexpr (sizeof(T) == 4 && !kIsFloat<T>) {
    return round_to_odd(static_cast<double>(x));
  } else {
    return static_cast<float>(x);
  }
}

/// Rounds toward zero. Values that `To` cannot hold give an unspecified integer.
template <class To, class From>
inline To truncate_to_integer(From x) {
  if constexpr (kIsSame<To, uint64_t>) {
    const bool is_high = x >= From{0x1p63};
    const auto low = truncate_to_integer<int64_t>(is_high ? x - From{0x1p63} : x);
    return static_cast<To>(low) ^ (is_high ? kSignBit<To> : 0);
  } else {
    using Wide = Choose<sizeof(To) == 8 || kIsSame<To, uint32_t>, int64_t, int32_t>;
    constexpr auto kLimit = static_cast<From>(kSignBit<Wide>);
    return static_cast<To>(static_cast<Wide>(magnitude(x) < kLimit ? x : -kLimit));
  }
}

/// Converts as NumPy's `astype` does, with at most one rounding.
template <class To, class From>
inline To cast(From x) {
  if constexpr (kIsSame<To, From>) {
    return x;
  } else if constexpr (kIsHalf<From>) {
    return cast<To>(widen(x));
  } else if constexpr (kIsComplex<From> && kIsComplex<To>) {
    return {cast<decltype(To::re)>(x.re), cast<decltype(To::re)>(x.im)};
  } else if constexpr (kIsComplex<From> && kIsBool<To>) {
    return x.re != 0 || x.im != 0;
  } else if constexpr (kIsComplex<From>) {
    return cast<To>(x.re);
  } else if constexpr (kIsComplex<To>) {
    return {cast<decltype(To::re)>(x), 0};
  } else if constexpr (kIsBool<To>) {
    return x != 0;
  } else if constexpr (kIsSame<To, Float16>) {
    return round_to_float16(round_to_odd(x));
  } else if constexpr (kIsSame<To, BFloat16>) {
    return round_to_bfloat16(round_to_odd(x));
  } else if constexpr (kIsFloat<From> && !kIsFloat<To>) {
    return truncate_to_integer<To>(x);
  } else {
    return static_cast<To>(x);
  }
}

}  // namespace breakeven::portable
