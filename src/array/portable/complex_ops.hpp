#pragma once

#include "array/portable/scalar_types.hpp"

// The ops on complex numbers. Arithmetic works in the operands' own precision, as NumPy's does.
// The other functions work in double precision, with the special cases of the Array API.

namespace breakeven::portable {

template <class T>
inline Complex<T> add(Complex<T> a, Complex<T> b) {
  return {a.re + b.re, a.im + b.im};
}

template <class T>
inline Complex<T> subtract(Complex<T> a, Complex<T> b) {
  return {a.re - b.re, a.im - b.im};
}

template <class T>
inline Complex<T> multiply(Complex<T> a, Complex<T> b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

/// Smith's method, which never squares the divisor.
template <class T>
inline Complex<T> divide(Complex<T> a, Complex<T> b) {
  if (b.re == 0 && b.im == 0) return {a.re / magnitude(b.re), a.im / magnitude(b.re)};
  if (magnitude(b.re) >= magnitude(b.im)) {
    const T ratio = b.im / b.re;
    const T divisor = b.re + b.im * ratio;
    return {(a.re + a.im * ratio) / divisor, (a.im - a.re * ratio) / divisor};
  }
  const T ratio = b.re / b.im;
  const T divisor = b.im + b.re * ratio;
  return {(a.re * ratio + a.im) / divisor, (a.im * ratio - a.re) / divisor};
}

template <class T>
inline Complex<T> reciprocal(Complex<T> z) {
  if (magnitude(z.re) >= magnitude(z.im)) {
    const T ratio = z.im / z.re;
    const T divisor = z.re + z.im * ratio;
    return {1 / divisor, -ratio / divisor};
  }
  const T ratio = z.re / z.im;
  const T divisor = z.im + z.re * ratio;
  return {ratio / divisor, -1 / divisor};
}

template <class T>
inline Complex<T> negative(Complex<T> z) {
  return {-z.re, -z.im};
}

template <class T>
inline Complex<T> conj(Complex<T> z) {
  return {z.re, -z.im};
}

template <class T>
inline T real(Complex<T> z) {
  return z.re;
}

template <class T>
inline T imag(Complex<T> z) {
  return z.im;
}

template <class T>
inline T abs(Complex<T> z) {
  return magnitude(z.re, z.im);
}

template <class T>
inline bool equal(Complex<T> a, Complex<T> b) {
  return a.re == b.re && a.im == b.im;
}

template <class T>
inline bool isnan(Complex<T> z) {
  return is_nan(z.re) || is_nan(z.im);
}

template <class T>
inline bool isinf(Complex<T> z) {
  return is_infinite(z.re) || is_infinite(z.im);
}

template <class T>
inline bool isfinite(Complex<T> z) {
  return is_finite(z.re) && is_finite(z.im);
}

template <class T>
inline Complex<T> round(Complex<T> z) {
  return {static_cast<T>(::rint(z.re)), static_cast<T>(::rint(z.im))};
}

namespace wide {

using Number = Complex<double>;

inline constexpr double kHalfPi = 1.5707963267948966;
inline constexpr double kLogOfTwo = 0.6931471805599453;
inline constexpr double kLogOfTen = 2.302585092994046;
inline constexpr double kLog10OfE = 0.43429448190325182765;

/// Mirrors in the diagonal, which turns an odd hyperbolic function into its circular twin.
inline Number swapped(Number z) { return {z.im, z.re}; }

inline double larger_part(Number z) { return ::fmax(::fabs(z.re), ::fabs(z.im)); }

inline Number scaled(Number z, double factor) { return {z.re * factor, z.im * factor}; }

inline Number sign(Number z) {
  if (is_infinite(z.re) && is_infinite(z.im)) return scaled(z, 0);
  if (is_infinite(z.re)) return {::copysign(1.0, z.re), 0};
  if (is_infinite(z.im)) return {0, ::copysign(1.0, z.im)};
  if (z.re == 0 && z.im == 0) return {0, 0};
  const double larger = larger_part(z);
  z = scaled(z, larger > 0x1p1000 ? 0.25 : (larger < 0x1p-1000 ? 0x1p100 : 1));
  const double length = abs(z);
  return {z.re / length, z.im / length};
}

inline Number sqrt(Number z) {
  if (is_infinite(z.im)) return {infinity<double>(), z.im};
  if (z.re == 0 && z.im == 0) return {0, z.im};
  const double larger = larger_part(z);
  const double root_scale = larger > 0x1p1000 ? 0.5 : (larger < 0x1p-1000 ? 0x1p50 : 1);
  const Number safe = scaled(z, root_scale * root_scale);
  const double major = ::sqrt((::fabs(safe.re) + abs(safe)) / 2) / root_scale;
  const double minor = ::fabs(z.im) / (2 * major);
  if (z.re >= 0) return {major, ::copysign(minor, z.im)};
  return {minor, ::copysign(major, z.im)};
}

/// Returns `exp(x) * z`, which may be finite where `exp(x)` is not.
inline Number times_exp(Number z, double x) {
  if (!(x > 709)) return scaled(z, ::exp(x));
  const double root = ::exp(x / 2);
  return scaled(scaled(z, root), root);
}

inline Number exp(Number z) {
  if (z.im == 0) return {::exp(z.re), z.im};
  if (is_infinite(z.re) && !is_finite(z.im)) {
    return z.re < 0 ? Number{0, ::copysign(0.0, z.im)} : Number{z.re, not_a_number<double>()};
  }
  return times_exp({::cos(z.im), ::sin(z.im)}, z.re);
}

inline Number expm1(Number z) {
  if (z.im == 0) return {::expm1(z.re), z.im};
  if (!(::fabs(z.re) < 1)) return subtract(exp(z), Number{1, 0});
  const double half_sine = ::sin(z.im / 2);
  return {::expm1(z.re) * ::cos(z.im) - 2 * half_sine * half_sine, ::exp(z.re) * ::sin(z.im)};
}

inline double log_of_length(Number z) {
  const double larger = larger_part(z);
  if (larger > 0x1p1000) return ::log(abs(scaled(z, 0.5))) + kLogOfTwo;
  if (larger < 0x1p-1000) return ::log(abs(scaled(z, 0x1p64))) - 64 * kLogOfTwo;
  if (isnan(z) || larger < 0.5 || larger > 2) return ::log(abs(z));
  const double smaller = ::fmin(::fabs(z.re), ::fabs(z.im));
  return ::log1p((larger - 1) * (larger + 1) + smaller * smaller) / 2;
}

inline Number log(Number z) { return {log_of_length(z), ::atan2(z.im, z.re)}; }

inline Number log2(Number z) {
  const Number natural = log(z);
  return {z.im == 0 ? ::log2(::fabs(z.re)) : natural.re / kLogOfTwo, natural.im / kLogOfTwo};
}

inline Number log10(Number z) {
  const Number natural = log(z);
  return {z.im == 0 ? ::log10(::fabs(z.re)) : natural.re / kLogOfTen, natural.im * kLog10OfE};
}

inline Number log1p(Number z) {
  if (!(z.re > -0.5 && larger_part(z) < 1)) return log({1 + z.re, z.im});
  return {::log1p(z.re * (2 + z.re) + z.im * z.im) / 2, ::atan2(z.im, 1 + z.re)};
}

inline Number sinh(Number z) {
  if (z.im == 0) return {::sinh(z.re), z.im};
  if (!is_finite(z.im) && (z.re == 0 || is_infinite(z.re))) return {z.re, not_a_number<double>()};
  const double cosine = ::cos(z.im);
  const double sine = ::sin(z.im);
  if (!(::fabs(z.re) > 709)) return {::sinh(z.re) * cosine, ::cosh(z.re) * sine};
  const double root = ::exp(::fabs(z.re) / 2);
  return {::copysign(root / 2, z.re) * cosine * root, root / 2 * sine * root};
}

inline Number cosh(Number z) {
  if (z.im == 0) return {::cosh(z.re), ::copysign(0.0, z.re) * z.im};
  if (!is_finite(z.im) && z.re == 0) return {not_a_number<double>(), 0};
  if (!is_finite(z.im) && is_infinite(z.re)) return {infinity<double>(), not_a_number<double>()};
  const double cosine = ::cos(z.im);
  const double sine = ::sin(z.im);
  if (!(::fabs(z.re) > 709)) return {::cosh(z.re) * cosine, ::sinh(z.re) * sine};
  const double root = ::exp(::fabs(z.re) / 2);
  return {root / 2 * cosine * root, ::copysign(root / 2, z.re) * sine * root};
}

inline Number tanh(Number z) {
  if (z.im == 0) return {::tanh(z.re), z.im};
  if (z.re == 0) return {z.re, ::tan(z.im)};
  if (is_infinite(z.re) && !is_finite(z.im)) return {::copysign(1.0, z.re), ::copysign(0.0, z.im)};
  const double tangent = ::tan(z.im);
  const double secant_squared = 1 + tangent * tangent;
  if (::fabs(z.re) > 22 && is_finite(z.im)) {
    return {::copysign(1.0, z.re), 4 * tangent / secant_squared * ::exp(-2 * ::fabs(z.re))};
  }
  // Kahan's formula, with sinh and cosh taken from one exponential, whose error largely cancels.
  const double growth = ::expm1(2 * ::fabs(z.re));
  const double decay = growth / (growth + 1);
  const double weighted_growth = secant_squared * growth;
  const double divisor = 4 + weighted_growth * decay;
  return {::copysign((weighted_growth + secant_squared * decay) / divisor, z.re),
          4 * tangent / divisor};
}

inline Number sin(Number z) { return swapped(sinh(swapped(z))); }
inline Number cos(Number z) { return cosh({-z.im, z.re}); }
inline Number tan(Number z) { return swapped(tanh(swapped(z))); }

// The inverse sine and cosine use Kahan's products of sqrt(1 - z) and sqrt(1 + z), which cancel
// nothing and follow the sign of zero across the branch cuts. Far out, they are logarithms.

inline Number asin(Number z) {
  if (z.re == 0) return {z.re, ::asinh(z.im)};
  if (larger_part(z) > 0x1p28) {
    return {::atan2(z.re, ::fabs(z.im)), ::copysign(log_of_length(z) + kLogOfTwo, z.im)};
  }
  const Number below = sqrt({1 - z.re, -z.im});
  const Number above = sqrt({1 + z.re, z.im});
  return {::atan2(z.re, below.re * above.re - below.im * above.im),
          ::asinh(below.re * above.im - below.im * above.re)};
}

inline Number acos(Number z) {
  if (z.re == 0) return {kHalfPi, -::asinh(z.im)};
  if (larger_part(z) > 0x1p28) {
    return {::atan2(::fabs(z.im), z.re), -::copysign(log_of_length(z) + kLogOfTwo, z.im)};
  }
  const Number below = sqrt({1 - z.re, -z.im});
  const Number above = sqrt({1 + z.re, z.im});
  return {2 * ::atan2(below.re, above.re), ::asinh(above.re * below.im - above.im * below.re)};
}

inline Number asinh(Number z) { return swapped(asin(swapped(z))); }

inline Number acosh(Number z) {
  const Number angle = acos(z);
  return {::fabs(angle.im), ::copysign(angle.re, z.im)};
}

inline Number atanh(Number z) {
  if (z.re == 0) return {z.re, ::atan(z.im)};
  if (larger_part(z) > 0x1p500) {
    const double half_length = abs(scaled(z, 0.5));
    return {isinf(z) ? ::copysign(0.0, z.re) : z.re / 4 / half_length / half_length,
            is_nan(z.im) ? z.im : ::copysign(kHalfPi, z.im)};
  }
  const double x = ::fabs(z.re);
  const double y = z.im;
  const bool is_at_pole = x == 1 && ::fabs(y) < 0x1p-500;
  const double re = is_at_pole ? (kLogOfTwo - ::log(::fabs(y))) / 2
                               : ::log1p(4 * x / ((1 - x) * (1 - x) + y * y)) / 4;
  return {::copysign(re, z.re), ::atan2(2 * y, (1 - x) * (1 + x) - y * y) / 2};
}

inline Number atan(Number z) { return swapped(atanh(swapped(z))); }

inline Number pow(Number base, Number exponent) {
  if (exponent.re == 0 && exponent.im == 0) return {1, 0};
  if (base.re == 0 && base.im == 0) {
    return exponent.re > 0 ? Number{0, 0} : Number{not_a_number<double>(), not_a_number<double>()};
  }
  if (exponent.im != 0 || !(::fabs(exponent.re) < 100) || exponent.re != ::rint(exponent.re)) {
    return exp(multiply(exponent, log(base)));
  }
  // Small whole powers multiply, as in NumPy, so that 1j ** 2 is exactly -1.
  auto remaining = static_cast<int>(::fabs(exponent.re));
  for (; remaining % 2 == 0; remaining /= 2) base = multiply(base, base);
  Number power = base;
  for (remaining /= 2; remaining != 0; remaining /= 2) {
    base = multiply(base, base);
    if (remaining % 2 != 0) power = multiply(power, base);
  }
  return exponent.re < 0 ? divide(Number{1, 0}, power) : power;
}

}  // namespace wide

#define BREAKEVEN_WIDENED(name)                                 \
  template <class T>                                            \
  inline Complex<T> name(Complex<T> z) {                        \
    return cast<Complex<T>>(wide::name(cast<wide::Number>(z))); \
  }

BREAKEVEN_WIDENED(acos)
BREAKEVEN_WIDENED(acosh)
BREAKEVEN_WIDENED(asin)
BREAKEVEN_WIDENED(asinh)
BREAKEVEN_WIDENED(atan)
BREAKEVEN_WIDENED(atanh)
BREAKEVEN_WIDENED(cos)
BREAKEVEN_WIDENED(cosh)
BREAKEVEN_WIDENED(exp)
BREAKEVEN_WIDENED(expm1)
BREAKEVEN_WIDENED(log)
BREAKEVEN_WIDENED(log10)
BREAKEVEN_WIDENED(log1p)
BREAKEVEN_WIDENED(log2)
BREAKEVEN_WIDENED(sign)
BREAKEVEN_WIDENED(sin)
BREAKEVEN_WIDENED(sinh)
BREAKEVEN_WIDENED(sqrt)
BREAKEVEN_WIDENED(tan)
BREAKEVEN_WIDENED(tanh)

#undef BREAKEVEN_WIDENED

template <class T>
inline Complex<T> pow(Complex<T> base, Complex<T> exponent) {
  return cast<Complex<T>>(wide::pow(cast<wide::Number>(base), cast<wide::Number>(exponent)));
}

}  // namespace breakeven::portable
