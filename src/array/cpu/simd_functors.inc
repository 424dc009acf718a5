// The hand-vectorised ops for float32 and float64. simd_kernels.cpp includes this once for each
// instruction set, all of which have FMA.
//
// To vectorise an op, specialise `Simd` with a static `compute`. If a unary one is only right for
// some operands, add `is_special`, which marks the other lanes. Those are computed by `special`,
// or without it by the portable function.

struct NotVectorized {};

template <Op op>
struct Simd : NotVectorized {};

template <class T>
using Vector = hn::Vec<hn::ScalableTag<T>>;

template <class V>
using Constants = MathConstants<hn::TFromV<V>>;

template <class V>
HWY_INLINE V splat(double value) {
  return Set(hn::DFromV<V>(), static_cast<hn::TFromV<V>>(value));
}

template <class V>
HWY_INLINE auto bits_of(V x) {
  return BitCast(hn::RebindToUnsigned<hn::DFromV<V>>(), x);
}

template <class V, class Bits>
HWY_INLINE V from_bits(Bits bits) {
  return BitCast(hn::DFromV<V>(), bits);
}

template <class V>
HWY_INLINE V sign_of(V x) {
  return And(x, SignBit(hn::DFromV<V>()));
}

template <class V, class Coefficients>
HWY_INLINE V polynomial(V x, const Coefficients& coefficients) {
  V sum = splat<V>(coefficients[0]);
  for (std::size_t i = 1; i < coefficients.size(); ++i) {
    sum = MulAdd(sum, x, splat<V>(coefficients[i]));
  }
  return sum;
}

/// x = n * period + rest. The integer n is in the lowest bits of `periods`.
template <class V>
struct Reduced {
  V periods;
  V rest;
};

template <class V, class Parts>
HWY_INLINE Reduced<V> reduce(V x, const Parts& period) {
  const V rounder = splat<V>(Constants<V>::kRounder);
  const V periods = MulAdd(x, splat<V>(1 / (double{period[0]} + period[1])), rounder);
  const V n = Sub(periods, rounder);
  for (const auto part : period) x = NegMulAdd(n, splat<V>(part), x);
  return {periods, x};
}

#if defined(__clang__) && HWY_TARGET != HWY_NEON
// Clang passes wider vectors on the stack unless the whole file is compiled for AVX, while SLEEF
// expects them in registers.
template <class T>
using SleefLanes = decltype(hn::Vec128<T>::raw);
#else
template <class T>
using SleefLanes = decltype(Vector<T>::raw);
#endif

/// Calls one of SLEEF's functions, on parts of the vectors if it takes narrower ones.
template <auto function, class V, class... Others>
HWY_INLINE V call_sleef(V x, Others... others) {
  if constexpr (sizeof(V) == sizeof(SleefLanes<hn::TFromV<V>>)) {
    return V{function(x.raw, others.raw...)};
  } else {
    const hn::Half<hn::DFromV<V>> half;
    return Combine(hn::DFromV<V>(),
                   call_sleef<function>(UpperHalf(half, x), UpperHalf(half, others)...),
                   call_sleef<function>(LowerHalf(half, x), LowerHalf(half, others)...));
  }
}

// SLEEF's header hides the prototypes for instruction sets that the compiler's flags lack. The
// "finz" functions are those whose result in one lane does not depend on the other lanes.
#undef BREAKEVEN_SLEEF_FLOATS
#undef BREAKEVEN_SLEEF_DOUBLES
#if defined(__clang__) && HWY_TARGET != HWY_NEON
#define BREAKEVEN_SLEEF_FLOATS(name, ulp) Sleef_finz_##name##f4_##ulp##avx2128
#define BREAKEVEN_SLEEF_DOUBLES(name, ulp) Sleef_finz_##name##d2_##ulp##avx2128
#elif HWY_TARGET == HWY_AVX3
#define BREAKEVEN_SLEEF_FLOATS(name, ulp) Sleef_finz_##name##f16_##ulp##avx512f
#define BREAKEVEN_SLEEF_DOUBLES(name, ulp) Sleef_finz_##name##d8_##ulp##avx512f
#elif HWY_TARGET == HWY_AVX2
#define BREAKEVEN_SLEEF_FLOATS(name, ulp) Sleef_finz_##name##f8_##ulp##avx2
#define BREAKEVEN_SLEEF_DOUBLES(name, ulp) Sleef_finz_##name##d4_##ulp##avx2
#else
#define BREAKEVEN_SLEEF_FLOATS(name, ulp) Sleef_finz_##name##f4_##ulp##advsimd
#define BREAKEVEN_SLEEF_DOUBLES(name, ulp) Sleef_finz_##name##d2_##ulp##advsimd
#endif

#define BREAKEVEN_SLEEF_UNARY(name, T, symbol)    \
  extern "C" SleefLanes<T> symbol(SleefLanes<T>); \
  HWY_INLINE Vector<T> sleef_##name(Vector<T> x) { return call_sleef<symbol>(x); }

#define BREAKEVEN_SLEEF_BINARY(name, T, symbol)                  \
  extern "C" SleefLanes<T> symbol(SleefLanes<T>, SleefLanes<T>); \
  HWY_INLINE Vector<T> sleef_##name(Vector<T> a, Vector<T> b) { return call_sleef<symbol>(a, b); }

/// Defines `sleef_<name>` and a functor `Sleef<Op::name>` that calls it.
#define BREAKEVEN_SLEEF(arity, name, ulp)                                    \
  BREAKEVEN_SLEEF_##arity(name, float, BREAKEVEN_SLEEF_FLOATS(name, ulp))    \
  BREAKEVEN_SLEEF_##arity(name, double, BREAKEVEN_SLEEF_DOUBLES(name, ulp))  \
  template <>                                                                \
  struct Sleef<Op::name> {                                                   \
    template <class... V>                                                    \
    static HWY_INLINE auto compute(V... operands) {                          \
      return sleef_##name(operands...);                                      \
    }                                                                        \
  };

template <Op op>
struct Sleef;

// "u35" is good to 3.5 ULP. The slower "u10", to 1 ULP, serves where there is no other, and for
// the logarithms that must be exact at powers of their base.
BREAKEVEN_SLEEF(UNARY, acos, u35)
BREAKEVEN_SLEEF(UNARY, acosh, u10)
BREAKEVEN_SLEEF(UNARY, asin, u35)
BREAKEVEN_SLEEF(UNARY, asinh, u10)
BREAKEVEN_SLEEF(UNARY, atan, u35)
BREAKEVEN_SLEEF(BINARY, atan2, u35)
BREAKEVEN_SLEEF(UNARY, atanh, u10)
BREAKEVEN_SLEEF(UNARY, cos, u35)
BREAKEVEN_SLEEF(UNARY, exp, u10)
BREAKEVEN_SLEEF(UNARY, log, u35)
BREAKEVEN_SLEEF(UNARY, log10, u10)
BREAKEVEN_SLEEF(UNARY, log1p, u10)
BREAKEVEN_SLEEF(UNARY, log2, u10)
BREAKEVEN_SLEEF(BINARY, pow, u10)
BREAKEVEN_SLEEF(UNARY, sin, u35)
BREAKEVEN_SLEEF(UNARY, tan, u35)

#undef BREAKEVEN_SLEEF
#undef BREAKEVEN_SLEEF_UNARY
#undef BREAKEVEN_SLEEF_BINARY

/// For SLEEF's functions that overflow on the way to a finite result.
struct NeedsSquarableOperand {
  template <class V>
  static HWY_INLINE auto is_special(V x) {
    return Gt(Abs(x), splat<V>(Constants<V>::kLargestSquarable));
  }
};

// clang-format off
template <> struct Simd<Op::acos> : Sleef<Op::acos> {};
template <> struct Simd<Op::acosh> : Sleef<Op::acosh>, NeedsSquarableOperand {};
template <> struct Simd<Op::asin> : Sleef<Op::asin> {};
template <> struct Simd<Op::asinh> : Sleef<Op::asinh>, NeedsSquarableOperand {};
template <> struct Simd<Op::atan> : Sleef<Op::atan> {};
template <> struct Simd<Op::atan2> : Sleef<Op::atan2> {};
template <> struct Simd<Op::atanh> : Sleef<Op::atanh> {};
template <> struct Simd<Op::log> : Sleef<Op::log> {};
template <> struct Simd<Op::log10> : Sleef<Op::log10> {};
template <> struct Simd<Op::log1p> : Sleef<Op::log1p>, NeedsSquarableOperand {};
template <> struct Simd<Op::log2> : Sleef<Op::log2> {};
// clang-format on

/// SLEEF overflows a little before the largest number, so its infinities are checked.
template <>
struct Simd<Op::pow> {
  template <class V>
  static HWY_INLINE V compute(V base, V exponent) {
    using T = hn::TFromV<V>;
    const hn::DFromV<V> tag;
    const V power = Sleef<Op::pow>::compute(base, exponent);
    if (HWY_LIKELY(AllFalse(tag, IsInf(power)))) return power;
    std::array<std::array<T, MaxLanes(tag)>, 2> lanes;
    StoreU(base, tag, lanes[0].data());
    StoreU(exponent, tag, lanes[1].data());
    for (std::size_t lane = 0; lane < MaxLanes(tag); ++lane) {
      lanes[0][lane] = portable::pow(lanes[0][lane], lanes[1][lane]);
    }
    return IfThenElse(IsInf(power), LoadU(tag, lanes[0].data()), power);
  }
};

/// sin, cos and tan, from the sine and cosine of the angle's distance to a multiple of pi / 2.
template <Op op>
struct Circular {
  template <class V>
  static HWY_INLINE V compute(V x) {
    constexpr int kBitCount = 8 * sizeof(hn::TFromV<V>);
    const auto [periods, rest] = reduce(Abs(x), Constants<V>::kHalfPi);
    const V square = Mul(rest, rest);
    const V sine = MulAdd(polynomial(square, Constants<V>::kSine), Mul(square, rest), rest);
    const V cosine = MulAdd(polynomial(square, Constants<V>::kCosine), square, splat<V>(1));
    const auto quadrant = bits_of(op == Op::cos ? Add(periods, splat<V>(1)) : periods);
    const V odd_sign = from_bits<V>(hn::ShiftLeft<kBitCount - 1>(quadrant));
    const V numerator = IfNegativeThenElse(odd_sign, cosine, sine);
    if constexpr (op == Op::tan) {
      const V denominator = IfNegativeThenElse(odd_sign, Neg(sine), cosine);
      return Xor(Div(numerator, denominator), sign_of(x));
    } else {
      const V half_turns = from_bits<V>(hn::ShiftLeft<kBitCount - 2>(quadrant));
      return Xor(numerator, sign_of(op == Op::cos ? half_turns : Xor(half_turns, x)));
    }
  }

  template <class V>
  static HWY_INLINE auto is_special(V x) {
    return Gt(Abs(x), splat<V>(Constants<V>::kLargestAngle));
  }

  template <class V>
  static HWY_INLINE V special(V x) {
    return Sleef<op>::compute(x);
  }
};

// clang-format off
template <> struct Simd<Op::cos> : Circular<Op::cos> {};
template <> struct Simd<Op::sin> : Circular<Op::sin> {};
template <> struct Simd<Op::tan> : Circular<Op::tan> {};
// clang-format on

/// exp(x) = scale + scale * excess, where `scale` is a power of two. NaN shows in `excess`.
template <class V>
struct Exponential {
  V scale;
  V excess;
};

template <class V>
HWY_INLINE Exponential<V> split_exponential(V x) {
  const auto [periods, rest] = reduce(x, Constants<V>::kLogOfTwo);
  const auto exponent = hn::ShiftLeft<Constants<V>::kFractionBits>(bits_of(periods));
  return {from_bits<V>(Add(exponent, bits_of(splat<V>(1)))),
          MulAdd(polynomial(rest, Constants<V>::kExponential), Mul(rest, rest), rest)};
}

struct NeedsNormalExponential {
  template <class V>
  static HWY_INLINE auto is_special(V x) {
    return Gt(Abs(x), splat<V>(Constants<V>::kLargestExponent));
  }
};

template <>
struct Simd<Op::exp> : NeedsNormalExponential {
  template <class V>
  static HWY_INLINE V compute(V x) {
    const auto [scale, excess] = split_exponential(x);
    return MulAdd(scale, excess, scale);
  }

  template <class V>
  static HWY_INLINE V special(V x) {
    return sleef_exp(x);
  }
};

template <class V>
HWY_INLINE V exp_minus_one(V x) {
  const auto [scale, excess] = split_exponential(x);
  return MulAdd(scale, excess, Sub(scale, splat<V>(1)));
}

template <>
struct Simd<Op::expm1> : NeedsNormalExponential {
  template <class V>
  static HWY_INLINE V compute(V x) {
    return Or(exp_minus_one(x), sign_of(x));
  }

  template <class V>
  static HWY_INLINE V special(V x) {
    return Sub(sleef_exp(x), splat<V>(1));
  }
};

template <>
struct Simd<Op::tanh> {
  template <class V>
  static HWY_INLINE V compute(V x) {
    const V limit = splat<V>(Constants<V>::kTanhSaturation);
    const V bounded = IfThenElse(Gt(Abs(x), limit), limit, Abs(x));
    const V growth = exp_minus_one(Add(bounded, bounded));
    return Or(Div(growth, Add(growth, splat<V>(2))), sign_of(x));
  }
};

template <>
struct Simd<Op::sinh> : NeedsNormalExponential {
  template <class V>
  static HWY_INLINE V compute(V x) {
    const V growth = exp_minus_one(Abs(x));
    const V twice = Add(growth, Div(growth, Add(growth, splat<V>(1))));
    return Or(Mul(twice, splat<V>(0.5)), sign_of(x));
  }
};

template <>
struct Simd<Op::cosh> : NeedsNormalExponential {
  template <class V>
  static HWY_INLINE V compute(V x) {
    const V power = Simd<Op::exp>::compute(Abs(x));
    return MulAdd(power, splat<V>(0.5), Div(splat<V>(0.5), power));
  }
};

template <>
struct Simd<Op::logaddexp> {
  template <class V>
  static HWY_INLINE V compute(V a, V b) {
    // Equal infinities have no difference.
    const V gap = IfThenZeroElse(Eq(a, b), Abs(Sub(a, b)));
    return Add(Max(a, b), sleef_log1p(sleef_exp(Neg(gap))));
  }
};
