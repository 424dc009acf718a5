#include <numbers>

#include "kernel_support.hpp"

namespace breakeven::detail::cpu::kernel_test {
namespace {

using KernelReal = WideOracle;

constexpr std::array kFloats{DType::float32, DType::float64};

struct Case {
  Op op;
  Real (*oracle)(Real a, Real b);
};

#define CASE(name, expression)                                                                    \
  Case {                                                                                          \
    Op::name, []([[maybe_unused]] Real a, [[maybe_unused]] Real b) -> Real { return expression; } \
  }
#define UNARY(name) CASE(name, std::name(a))
#define BINARY(name) CASE(name, std::name(a, b))

constexpr std::array kApproximate{
    UNARY(acos),  UNARY(acosh), UNARY(asin),  UNARY(asinh), UNARY(atan),  BINARY(atan2),
    UNARY(atanh), UNARY(cos),   UNARY(cosh),  UNARY(exp),   UNARY(expm1), BINARY(hypot),
    UNARY(log),   UNARY(log10), UNARY(log1p), UNARY(log2),  BINARY(pow),  UNARY(sin),
    UNARY(sinh),  UNARY(tan),   UNARY(tanh)};

Real remainder_of(Real a, Real b) {
  const Real rest = std::fmod(a, b);
  if (rest == 0) return std::copysign(Real{0}, b);
  return std::signbit(rest) == std::signbit(b) ? rest : rest + b;
}

constexpr std::array kExact{UNARY(abs),
                            UNARY(ceil),
                            BINARY(copysign),
                            UNARY(floor),
                            UNARY(isfinite),
                            UNARY(isinf),
                            UNARY(isnan),
                            UNARY(signbit),
                            UNARY(trunc),
                            CASE(conj, a),
                            CASE(equal, a == b),
                            CASE(greater, a > b),
                            CASE(greater_equal, a >= b),
                            CASE(imag, 0),
                            CASE(less, a < b),
                            CASE(less_equal, a <= b),
                            CASE(maximum, std::isunordered(a, b) ? kNan : std::max(b, a)),
                            CASE(minimum, std::isunordered(a, b) ? kNan : std::min(b, a)),
                            CASE(negative, -a),
                            CASE(not_equal, a != b),
                            CASE(positive, a),
                            CASE(real, a),
                            CASE(round, std::rint(a)),
                            CASE(sign, std::isnan(a) ? a : (a > 0) - (a < 0))};

constexpr std::array kRoundedOnce{CASE(add, a + b),
                                  CASE(divide, a / b),
                                  CASE(multiply, a* b),
                                  CASE(reciprocal, 1 / a),
                                  CASE(remainder, remainder_of(a, b)),
                                  UNARY(sqrt),
                                  CASE(square, a* a),
                                  CASE(subtract, a - b)};

#undef CASE
#undef UNARY
#undef BINARY

Real result_of(Op op, DType dtype, Real a, Real b = 0) {
  Values first(dtype, 0);
  Values second(dtype, 0);
  first.push(a);
  second.push(b);
  return run_op(op, first, second).real(0);
}

/// Adds the places where the vectorised functions change method, overflow or cancel.
void push_hard_inputs(Values& a, Values& b) {
  std::vector<Real> centres{1,      10,     20,  87,     88.72,  89.41, 103.9, 708,
                            709.78, 710.47, 745, 0x1p15, 0x1p30, 1e19,  1e154};
  for (Real turns = 1; turns < 1e10; turns = std::ceil(turns * 1.05L)) {
    centres.push_back(turns * std::numbers::pi_v<Real> / 2);
  }
  for (const Real centre : centres) {
    for (const Real steps : {-9999, -1, 0, 1, 9999}) {
      const Real x = centre + steps * format_of(a.dtype).spacing(centre);
      for (const Real sign : {1, -1}) {
        a.push(sign * x);
        b.push(steps);
      }
    }
  }
}

void expect_within(Real bound, const Case& test, const Values& a, const Values& b) {
  const Values out = run_op(test.op, a, b);
  WorstError worst;
  for (std::size_t i = 0; i < a.size(); ++i) {
    const Real exact = test.oracle(a.real(i), b.real(i));
    const bool is_wrong_zero = exact == 0 && !is_same(out.real(i), exact);
    worst.note(is_wrong_zero ? kInfinity : ulp_error(out.real(i), exact, exact, a.dtype), a[i],
               b[i]);
  }
  worst.expect_at_most(bound, test.op, a.dtype);
}

TEST_F(KernelReal, FunctionsAreWithinFourUlp) {
  for (const DType dtype : kFloats) {
    auto [a, b] = operand_pairs(dtype, sample_count(10'000));
    push_hard_inputs(a, b);
    for (const Case& test : kApproximate) expect_within(4, test, a, b);
  }
}

TEST_F(KernelReal, ArithmeticIsCorrectlyRounded) {
  for (const DType dtype : kFloats) {
    const auto [a, b] = operand_pairs(dtype, 2000);
    for (const Case& test : kRoundedOnce) expect_within(0.5, test, a, b);
  }
}

TEST_F(KernelReal, SimpleOpsAreExact) {
  for (const DType dtype : kFloats) {
    const auto [a, b] = operand_pairs(dtype, 2000);
    for (const Case& test : kExact) {
      const Values out = run_op(test.op, a, b);
      for (std::size_t i = 0; i < a.size(); ++i) {
        ASSERT_TRUE(is_same(out.real(i), test.oracle(a.real(i), b.real(i))))
            << row_of(test.op).name << a[i] << b[i] << " gave " << out[i];
      }
    }
  }
}

TEST_F(KernelReal, FunctionsHitTheirWellKnownValues) {
  for (const DType dtype : kFloats) {
    SCOPED_TRACE(name_of(dtype));
    for (const Op op : {Op::cos, Op::cosh, Op::exp}) EXPECT_EQ(result_of(op, dtype, 0), 1);
    EXPECT_EQ(result_of(Op::sin, dtype, std::numbers::pi / 2), 1);
    EXPECT_EQ(result_of(Op::cos, dtype, std::numbers::pi), -1);
    EXPECT_EQ(result_of(Op::tanh, dtype, 100), 1);
    EXPECT_EQ(result_of(Op::tanh, dtype, -kInfinity), -1);
    EXPECT_EQ(result_of(Op::expm1, dtype, -kInfinity), -1);
    EXPECT_EQ(result_of(Op::hypot, dtype, 3, 4), 5);
    for (int n = 0; n <= 10; ++n) {
      EXPECT_EQ(result_of(Op::log10, dtype, std::pow(10.0L, n)), n);
      EXPECT_EQ(result_of(Op::log2, dtype, std::pow(2.0L, -n)), -n);
      EXPECT_EQ(result_of(Op::pow, dtype, -3, n), std::pow(-3.0L, n));
    }
  }
}

TEST_F(KernelReal, LogAddExpIsAccurateRelativeToItsOperands) {
  for (const DType dtype : kFloats) {
    const auto [a, b] = operand_pairs(dtype, sample_count(5000));
    const Values out = run_op(Op::logaddexp, a, b);
    WorstError worst;
    for (std::size_t i = 0; i < a.size(); ++i) {
      const Real x = a.real(i);
      const Real y = b.real(i);
      const Real exact = std::max(x, y) + std::log1p(std::exp(x == y ? 0 : -std::abs(x - y)));
      worst.note(ulp_error(out.real(i), exact, std::max(std::abs(exact), Real{1}), dtype), x, y);
    }
    worst.expect_at_most(4, Op::logaddexp, dtype);
  }
}

TEST_F(KernelReal, FloorDivideFollowsPython) {
  const std::vector<std::array<Real, 3>> cases{{7, 2, 3},         {-7, 2, -4},
                                               {7, -2, -4},       {-7, -2, 3},
                                               {1, 0.1L, 9},      {6, 3, 2},
                                               {0.0, -1, -0.0},   {-0.0, -1, 0.0},
                                               {1, 0, kInfinity}, {1, -0.0, -kInfinity},
                                               {0, 0, kNan},      {kInfinity, 2, kNan},
                                               {1, kInfinity, 0}, {-1, kInfinity, -1},
                                               {kNan, 1, kNan}};
  for (const DType dtype : kFloats) {
    for (const auto& [a, b, quotient] : cases) {
      EXPECT_TRUE(is_same(result_of(Op::floor_divide, dtype, a, b), quotient)) << a << " // " << b;
    }
  }
}

TEST_F(KernelReal, NextAfterTakesOneStep) {
  for (const DType dtype : {DType::float16, DType::bfloat16, DType::float32, DType::float64}) {
    const auto [a, b] =
        is_half(dtype) ? std::pair(random_values(dtype, 20'000, 1), random_values(dtype, 20'000, 2))
                       : operand_pairs(dtype, 2000);
    const Values out = run_op(Op::nextafter, a, b);
    const FloatFormat format = format_of(dtype);
    for (std::size_t i = 0; i < a.size(); ++i) {
      const Real from = a.real(i);
      const Real toward = b.real(i);
      Real expected = std::isnan(from) ? from : toward;
      if (std::islessgreater(from, toward)) {
        const Real start = std::clamp(from, -format.overflow(), format.overflow());
        const Real step =
            format.spacing(std::nextafter(start, from < toward ? kInfinity : -kInfinity));
        expected = format.round(from < toward ? start + step : start - step);
        if (expected == 0) expected = std::copysign(expected, from);
      }
      ASSERT_TRUE(is_same(out.real(i), expected)) << name_of(dtype) << a[i] << b[i] << out[i];
    }
  }
}

}  // namespace
}  // namespace breakeven::detail::cpu::kernel_test
