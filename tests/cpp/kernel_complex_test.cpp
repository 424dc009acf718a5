#include "kernel_support.hpp"

namespace breakeven::detail::cpu::kernel_test {
namespace {

using KernelComplex = WideOracle;

constexpr std::array kComplexes{DType::complex64, DType::complex128};

struct Case {
  Op op;
  Number (*oracle)(Number z);
};

bool is_finite(Number z) { return std::isfinite(z.real()) && std::isfinite(z.imag()); }

/// Near zero, these two use other identities, since adding or subtracting 1 would lose digits.
Number expm1_of(Number z) {
  if (!(std::abs(z.real()) < 0.5)) return std::exp(z) - Real{1};
  return z == Number{} ? z : Real{2} * std::exp(z / Real{2}) * std::sinh(z / Real{2});
}

Number log1p_of(Number z) {
  if (!(std::abs(z) < 0.5)) return std::log(Real{1} + z);
  return z == Number{} ? z : Real{2} * std::atanh(z / (Real{2} + z));
}

#define CASE(name, expression)                              \
  Case {                                                    \
    Op::name, [](Number z) -> Number { return expression; } \
  }
#define STANDARD(name) CASE(name, std::name(z))

constexpr std::array kStandard{STANDARD(abs),   STANDARD(acos), STANDARD(acosh), STANDARD(asin),
                               STANDARD(asinh), STANDARD(atan), STANDARD(atanh), STANDARD(cos),
                               STANDARD(cosh),  STANDARD(exp),  STANDARD(log),   STANDARD(sin),
                               STANDARD(sinh),  STANDARD(sqrt), STANDARD(tan),   STANDARD(tanh)};

constexpr std::array kDerived{
    CASE(expm1, expm1_of(z)), CASE(log1p, log1p_of(z)), CASE(log2, std::log(z) / std::log(2.0L)),
    CASE(log10, std::log(z) / std::log(10.0L)), CASE(sign, z == Number{} ? z : z / std::abs(z))};

constexpr std::array kExact{STANDARD(conj),
                            STANDARD(imag),
                            STANDARD(real),
                            CASE(isfinite, is_finite(z)),
                            CASE(isinf, std::isinf(z.real()) || std::isinf(z.imag())),
                            CASE(isnan, std::isnan(z.real()) || std::isnan(z.imag())),
                            CASE(negative, -z),
                            CASE(positive, z),
                            CASE(round, Number(std::rint(z.real()), std::rint(z.imag())))};

#undef CASE
#undef STANDARD

/// The larger error of the two parts, in units of the spacing around the result's magnitude.
Real complex_error(Number actual, Number exact, DType dtype) {
  const Real scale = is_finite(exact) ? std::abs(exact) : Real{1};
  return std::max(ulp_error(actual.real(), exact.real(), scale, dtype),
                  ulp_error(actual.imag(), exact.imag(), scale, dtype));
}

Number result_of(Op op, DType dtype, Number a, Number b = {}) {
  Values first(dtype, 0);
  Values second(dtype, 0);
  first.push(a);
  second.push(b);
  return run_op(op, first, second)[0];
}

void expect_accurate(const Case& test, const Values& z) {
  const Values out = run_op(test.op, z, z);
  WorstError worst;
  for (std::size_t i = 0; i < z.size(); ++i) {
    if (!is_finite(z[i])) continue;
    const Number exact = test.oracle(z[i]);
    if (std::abs(exact) > format_of(z.dtype).largest()) continue;
    worst.note(complex_error(out[i], exact, z.dtype), z[i], {});
  }
  worst.expect_at_most(4, test.op, z.dtype);
}

TEST_F(KernelComplex, FunctionsAreWithinFourUlpOfTheMagnitude) {
  for (const DType dtype : kComplexes) {
    const Values z = operand_pairs(dtype, sample_count(3000)).first;
    for (const Case& test : kStandard) expect_accurate(test, z);
    for (const Case& test : kDerived) expect_accurate(test, z);
  }
}

/// C leaves some signs open where an operand is NaN, or where an infinite angle has no direction.
bool matches_special(Real actual, Real exact, bool is_sign_open) {
  if (std::isfinite(exact) && exact != 0) return std::isfinite(actual);
  return is_sign_open ? is_same(std::abs(actual), std::abs(exact)) : is_same(actual, exact);
}

bool has_infinite_angle(Op op, Number z) {
  if (op == Op::sin || op == Op::cos || op == Op::tan) return std::isinf(z.real());
  return std::isinf(z.imag()) &&
         (op == Op::exp || op == Op::sinh || op == Op::cosh || op == Op::tanh);
}

TEST_F(KernelComplex, SpecialCasesAndBranchCutsFollowC) {
  const std::vector<Real> sizes{0, 0.5, 1, 2, kInfinity, kNan};
  for (const DType dtype : kComplexes) {
    for (const Case& test : kStandard) {
      for (const Real x : sizes) {
        for (const Real y : sizes) {
          for (const Number z : {Number{x, y}, Number{-x, y}, Number{x, -y}, Number{-x, -y}}) {
            const Number actual = result_of(test.op, dtype, z);
            const Number exact = test.oracle(z);
            const bool is_open = std::isunordered(x, y) || has_infinite_angle(test.op, z);
            EXPECT_TRUE(matches_special(actual.real(), exact.real(), is_open) &&
                        matches_special(actual.imag(), exact.imag(), is_open) &&
                        (is_open || complex_error(actual, exact, dtype) <= 4))
                << row_of(test.op).name << z << " gave " << actual << ", not " << exact;
          }
        }
      }
    }
  }
}

TEST_F(KernelComplex, SpecialCasesThatCLacksFollowNumPy) {
  struct Example {
    Op op;
    Number a, b, result;
  };
  const std::vector<Example> examples{{Op::expm1, {-kInfinity, 1}, {}, {-1, 0}},
                                      {Op::expm1, {kInfinity, 0}, {}, {kInfinity, 0}},
                                      {Op::expm1, {kNan, 0}, {}, {kNan, 0}},
                                      {Op::log1p, {-1, 0}, {}, {-kInfinity, 0}},
                                      {Op::log1p, {kNan, kInfinity}, {}, {kInfinity, kNan}},
                                      {Op::log10, {1000, 0}, {}, {3, 0}},
                                      {Op::sign, {-kInfinity, 2}, {}, {-1, 0}},
                                      {Op::sign, {kInfinity, kInfinity}, {}, {kNan, kNan}},
                                      {Op::sign, {kNan, 0}, {}, {kNan, kNan}},
                                      {Op::divide, {1, -1}, {0, 0}, {kInfinity, -kInfinity}},
                                      {Op::divide, {0x1p100, 0x1p100}, {0x1p100, 0x1p100}, {1, 0}},
                                      {Op::pow, {0, 1}, {2, 0}, {-1, 0}},
                                      {Op::pow, {1, 1}, {-2, 0}, {0, -0.5}},
                                      {Op::pow, {kNan, 1}, {0, 0}, {1, 0}},
                                      {Op::pow, {0, 0}, {2, 1}, {0, 0}},
                                      {Op::pow, {0, 0}, {-1, 0}, {kNan, kNan}},
                                      {Op::equal, {1, 0}, {1, -0.0}, 1},
                                      {Op::equal, {1, 2}, {1, 3}, 0},
                                      {Op::not_equal, {1, kNan}, {1, kNan}, 1},
                                      {Op::not_equal, {1, 2}, {1, 2}, 0}};
  for (const DType dtype : kComplexes) {
    for (const auto& [op, a, b, result] : examples) {
      const Number actual = result_of(op, dtype, a, b);
      EXPECT_TRUE(is_same(actual, result)) << row_of(op).name << a << b << " gave " << actual;
    }
  }
}

TEST_F(KernelComplex, SimpleOpsAreExact) {
  for (const DType dtype : kComplexes) {
    const Values z = operand_pairs(dtype, 500).first;
    for (const Case& test : kExact) {
      const Values out = run_op(test.op, z, z);
      for (std::size_t i = 0; i < z.size(); ++i) {
        ASSERT_TRUE(is_same(out[i], test.oracle(z[i]))) << row_of(test.op).name << z[i];
      }
    }
  }
}

Values ordinary_values(DType dtype, std::size_t count, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  std::normal_distribution<double> normal;
  Values values(dtype, 0);
  while (values.size() < count) values.push({normal(random), normal(random)});
  return values;
}

TEST_F(KernelComplex, ArithmeticIsWithinFourUlpOfTheMagnitude) {
  for (const DType dtype : kComplexes) {
    const Values a = ordinary_values(dtype, sample_count(2000), 1);
    const Values b = ordinary_values(dtype, a.size(), 2);
    const auto check = [&](Op op, Real bound, Number (*oracle)(Number, Number)) {
      const Values out = run_op(op, a, b);
      WorstError worst;
      for (std::size_t i = 0; i < a.size(); ++i) {
        // A power magnifies the rounding of its logarithm.
        const Real condition = op == Op::pow ? 1 + std::abs(b[i] * std::log(a[i])) : 1;
        worst.note(complex_error(out[i], oracle(a[i], b[i]), dtype) / condition, a[i], b[i]);
      }
      worst.expect_at_most(bound, op, dtype);
    };
    check(Op::add, 0.5, [](Number x, Number y) { return x + y; });
    check(Op::subtract, 0.5, [](Number x, Number y) { return x - y; });
    check(Op::multiply, 4, [](Number x, Number y) { return x * y; });
    check(Op::divide, 4, [](Number x, Number y) { return x / y; });
    check(Op::square, 4, [](Number x, Number /*y*/) { return x * x; });
    check(Op::reciprocal, 4, [](Number x, Number /*y*/) { return Real{1} / x; });
    check(Op::pow, 4, [](Number x, Number y) { return std::pow(x, y); });
  }
}

TEST_F(KernelComplex, ProductsAreNotFused) {
  // A fused multiply-add would leave the rounding error of one product in the imaginary part.
  for (const DType dtype : kComplexes) {
    const Values z = ordinary_values(dtype, 100, 1);
    const Values norm = run_op(Op::multiply, z, run_op(Op::conj, z, z));
    for (std::size_t i = 0; i < z.size(); ++i) ASSERT_EQ(norm[i].imag(), 0) << z[i];
  }
}

}  // namespace
}  // namespace breakeven::detail::cpu::kernel_test
