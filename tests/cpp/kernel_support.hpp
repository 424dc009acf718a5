#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "array/cpu/kernels.hpp"

// Runs of any dtype, and the arithmetic that judges them. Nothing here uses the code under test.

namespace breakeven::detail::cpu::kernel_test {

using Real = long double;
using Number = std::complex<Real>;

inline constexpr Real kInfinity = std::numeric_limits<Real>::infinity();
inline constexpr Real kNan = std::numeric_limits<Real>::quiet_NaN();

/// For tests whose oracle needs more digits than a double or an int64 has.
class WideOracle : public ::testing::Test {
 protected:
  void SetUp() override {
    if (std::numeric_limits<Real>::digits < 64) GTEST_SKIP() << "long double is too narrow";
  }
};

inline std::vector<DType> all_dtypes() {
  std::vector<DType> dtypes;
  for (std::size_t i = 0; i < kDTypeCount; ++i) dtypes.push_back(static_cast<DType>(i));
  return dtypes;
}

inline bool is_inexact(DType dtype) { return kind_of(dtype) >= DTypeKind::real; }
inline bool is_complex(DType dtype) { return kind_of(dtype) == DTypeKind::complex; }
inline std::size_t bytes_of(DType dtype) { return static_cast<std::size_t>(item_size(dtype)); }

struct FloatFormat {
  int digits;
  int largest_exponent;

  /// The distance between neighbouring numbers around `x`.
  [[nodiscard]] Real spacing(Real x) const {
    return std::ldexp(Real{1}, std::max(std::ilogb(x), 1 - largest_exponent) - digits + 1);
  }

  [[nodiscard]] Real overflow() const { return std::ldexp(Real{1}, largest_exponent + 1); }
  [[nodiscard]] Real largest() const { return overflow() - spacing(overflow() / 2); }

  [[nodiscard]] Real round(Real x) const {
    if (!std::isfinite(x)) return x;
    const Real rounded = std::rint(x / spacing(x)) * spacing(x);
    return std::abs(rounded) < overflow() ? rounded : std::copysign(kInfinity, x);
  }

  [[nodiscard]] Real decode_half(int bits) const {
    const int hidden_bit = 1 << (digits - 1);
    const int fraction = bits % hidden_bit;
    const int exponent = (bits & 0x7fff) / hidden_bit;
    Real size = std::ldexp(static_cast<Real>(exponent == 0 ? fraction : hidden_bit + fraction),
                           std::max(exponent, 1) - largest_exponent - digits + 1);
    if (size >= overflow()) size = fraction == 0 ? kInfinity : kNan;
    return bits >= 0x8000 ? -size : size;
  }
};

inline FloatFormat format_of(DType dtype) {
  if (dtype == DType::float16) return {11, 15};
  if (dtype == DType::bfloat16) return {8, 127};
  return real_dtype(dtype) == DType::float32 ? FloatFormat{24, 127} : FloatFormat{53, 1023};
}

/// Equality that tells the zeros apart and takes all NaNs as one.
inline bool is_same(Real a, Real b) {
  return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
}

inline bool is_same(Number a, Number b) {
  return is_same(a.real(), b.real()) && is_same(a.imag(), b.imag());
}

/// Contiguous elements of one dtype.
struct Values {
  DType dtype;
  std::vector<unsigned char> bytes;

  Values(DType element_dtype, std::size_t count)
      : dtype(element_dtype), bytes(count * bytes_of(element_dtype)) {}

  [[nodiscard]] std::size_t size() const { return bytes.size() / bytes_of(dtype); }
  [[nodiscard]] const void* at(std::size_t i) const { return bytes.data() + i * bytes_of(dtype); }
  [[nodiscard]] Real real(std::size_t i) const { return (*this)[i].real(); }

  Number operator[](std::size_t i) const {
    if (is_complex(dtype)) return {part(2 * i), part(2 * i + 1)};
    return part(i);
  }

  /// Appends the low bytes of `bits` as an element, or as half of a complex one.
  void push_bits(std::uint64_t bits) {
    const std::size_t width = bytes_of(real_dtype(dtype));
    bytes.resize(bytes.size() + width);
    std::memcpy(&bytes[bytes.size() - width], &bits, width);
  }

  /// Not for the 16-bit floats. Integers wrap around.
  void push(Number value) {
    push_part(value.real());
    if (is_complex(dtype)) push_part(value.imag());
  }

 private:
  void push_part(Real x) {
    if (real_dtype(dtype) == DType::float32) {
      push_bits(std::bit_cast<std::uint32_t>(static_cast<float>(x)));
    } else if (is_inexact(dtype)) {
      push_bits(std::bit_cast<std::uint64_t>(static_cast<double>(x)));
    } else {
      push_bits(static_cast<std::uint64_t>(static_cast<__int128_t>(x)));
    }
  }

  [[nodiscard]] Real part(std::size_t i) const {
    const DType type = real_dtype(dtype);
    std::uint64_t bits = 0;
    std::memcpy(&bits, &bytes[i * bytes_of(type)], bytes_of(type));
    if (type == DType::bool_) return bits != 0 ? 1 : 0;
    if (is_half(type)) return format_of(type).decode_half(static_cast<int>(bits));
    if (type == DType::float32) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    if (type == DType::float64) return std::bit_cast<double>(bits);
    if (kind_of(type) == DTypeKind::unsigned_integer) return static_cast<Real>(bits);
    const std::size_t unused_bits = 64 - 8 * bytes_of(type);
    return static_cast<Real>(static_cast<std::int64_t>(bits << unused_bits) >> unused_bits);
  }
};

/// The real values at which rules change, for any dtype but the 16-bit floats.
inline std::vector<Real> edge_values(DType dtype) {
  std::vector<Real> sizes{0, 1, 2, 3, 7};
  if (is_inexact(dtype)) {
    const FloatFormat format = format_of(dtype);
    sizes.insert(sizes.end(), {0.5, 2.5, format.spacing(0), format.largest(), kInfinity, kNan});
  } else {
    const auto width = static_cast<int>(8 * bytes_of(dtype));
    const Real half_range = std::ldexp(Real{1}, width - 1);
    sizes.insert(sizes.end(), {Real(width - 1), Real(width), half_range - 1, half_range});
  }
  std::vector<Real> values;
  for (const Real size : sizes) values.insert(values.end(), {size, -size});
  return values;
}

/// Mixes arbitrary bits, edge values and ordinary sizes. Bools get any byte, as foreign ones may.
inline Values random_values(DType dtype, std::size_t count, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  std::uniform_real_distribution<double> uniform(-1, 1);
  const std::vector<Real> edges = edge_values(dtype);
  Values parts(real_dtype(dtype), 0);
  while (parts.bytes.size() < count * bytes_of(dtype)) {
    const std::uint64_t choice = random() % 8;
    if (choice < 2 || is_half(dtype)) {
      parts.push_bits(random());
    } else if (choice == 2) {
      parts.push(edges[random() % edges.size()]);
    } else {
      const int exponent = static_cast<int>(random() % (choice == 3 ? 64 : 12)) - 1;
      parts.push(std::ldexp(Real{uniform(random)}, choice == 4 ? -2 * exponent : exponent));
    }
  }
  parts.dtype = dtype;
  return parts;
}

/// Returns two runs that hold `count` random pairs, then every pair of edge values.
inline std::pair<Values, Values> operand_pairs(DType dtype, std::size_t count) {
  Values a = random_values(dtype, count, 1);
  Values b = random_values(dtype, count, 2);
  for (const Real x : edge_values(dtype)) {
    for (const Real y : edge_values(dtype)) {
      a.push({x, y});
      b.push({y, x});
    }
  }
  return {a, b};
}

inline Values run_op(Op op, const Values& a, const Values& b) {
  Values out(result_dtype(op, a.dtype), a.size());
  find_kernel(op, a.dtype)(a.at(0), b.at(0), nullptr, out.bytes.data(), a.size());
  return out;
}

/// The error of one part in units of the spacing around `scale`. Infinity counts as the first
/// number too large to hold.
inline Real ulp_error(Real actual, Real exact, Real scale, DType dtype) {
  if (std::isnan(actual) || std::isnan(exact)) return is_same(actual, exact) ? 0 : kInfinity;
  const FloatFormat format = format_of(dtype);
  const auto bounded = [&](Real x) { return std::clamp(x, -format.overflow(), format.overflow()); };
  return std::abs(bounded(actual) - bounded(exact)) /
         format.spacing(std::min(std::abs(scale), format.largest()));
}

/// How many random inputs an accuracy test takes. docs/accuracy.md is measured with more.
inline std::size_t sample_count(std::size_t usual) {
  const char* setting = std::getenv("BREAKEVEN_TEST_SAMPLES");
  return setting != nullptr ? std::stoul(setting) : usual;
}

/// Keeps the largest error of one op, which `--gtest_output=json` then reports.
struct WorstError {
  Real ulp = 0;
  Number a;
  Number b;

  void note(Real error, Number first, Number second) {
    if (error > ulp) *this = {error, first, second};
  }

  void expect_at_most(Real bound, Op op, DType dtype) const {
    const std::string name = std::string(row_of(op).name) + "_" + std::string(name_of(dtype));
    ::testing::Test::RecordProperty(name, std::to_string(ulp));
    EXPECT_LE(ulp, bound) << name << " at " << a << ", " << b;
  }
};

}  // namespace breakeven::detail::cpu::kernel_test
