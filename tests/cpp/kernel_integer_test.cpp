#include "kernel_support.hpp"

namespace breakeven::detail::cpu::kernel_test {
namespace {

using KernelInteger = WideOracle;
using Integer = __int128_t;

Integer floor_quotient(Integer a, Integer b) { return (a - ((a % b) + b) % b) / b; }

Integer wrapped_product(Integer a, Integer b) {
  return static_cast<std::uint64_t>(a) * static_cast<std::uint64_t>(b);
}

Integer wrapped_power(Integer base, Integer exponent) {
  if (exponent == 0) return 1;
  const Integer root = wrapped_power(base, exponent / 2);
  return wrapped_product(wrapped_product(root, root), exponent % 2 == 0 ? 1 : base);
}

/// The result in unbounded integers, or one that equals it modulo 2^64.
Integer oracle(Op op, Integer a, Integer b) {
  const int places = b < 0 || b > 64 ? 64 : static_cast<int>(b);
  // clang-format off
  switch (op) {
    case Op::abs: return a < 0 ? -a : a;
    case Op::add: return a + b;
    case Op::bitwise_and: case Op::logical_and: return a & b;
    case Op::bitwise_invert: return ~a;
    case Op::bitwise_left_shift: return wrapped_product(a, Integer{1} << places);
    case Op::bitwise_or: case Op::logical_or: return a | b;
    case Op::bitwise_right_shift: return floor_quotient(a, Integer{1} << places);
    case Op::bitwise_xor: case Op::logical_xor: return a ^ b;
    case Op::ceil: case Op::conj: case Op::floor: case Op::positive: return a;
    case Op::real: case Op::round: case Op::trunc: return a;
    case Op::equal: return a == b;
    case Op::floor_divide: return b == 0 ? 0 : floor_quotient(a, b);
    case Op::greater: return a > b;
    case Op::greater_equal: return a >= b;
    case Op::imag: case Op::isinf: case Op::isnan: return 0;
    case Op::isfinite: return 1;
    case Op::less: return a < b;
    case Op::less_equal: return a <= b;
    case Op::logical_not: return a == 0;
    case Op::maximum: return std::max(a, b);
    case Op::minimum: return std::min(a, b);
    case Op::multiply: return wrapped_product(a, b);
    case Op::negative: return -a;
    case Op::not_equal: return a != b;
    case Op::pow: return wrapped_power(a, b);
    case Op::reciprocal: return a == 0 ? 0 : 1 / a;
    case Op::remainder: return b == 0 ? 0 : a - b * floor_quotient(a, b);
    case Op::sign: return (a > 0) - (a < 0);
    case Op::square: return wrapped_product(a, a);
    case Op::subtract: return a - b;
    default: ADD_FAILURE() << "no oracle for " << row_of(op).name; return 0;
  }
  // clang-format on
}

void expect_exact(Op op, const Values& a, const Values& b) {
  const Values out = run_op(op, a, b);
  Values expected(out.dtype, 0);
  for (std::size_t i = 0; i < a.size(); ++i) {
    Integer exact = oracle(op, static_cast<Integer>(a.real(i)), static_cast<Integer>(b.real(i)));
    if (a.dtype == DType::bool_) exact = op == Op::bitwise_invert ? exact & 1 : exact != 0;
    expected.push_bits(static_cast<std::uint64_t>(exact));
    if (op == Op::pow && b.real(i) < 0) continue;
    ASSERT_EQ(std::memcmp(out.at(i), expected.at(i), bytes_of(out.dtype)), 0)
        << row_of(op).name << " of " << name_of(a.dtype) << a[i] << b[i] << " gave " << out[i];
  }
}

TEST_F(KernelInteger, EveryOpIsExactAndWrapsAround) {
  for (const DType dtype : all_dtypes()) {
    if (is_inexact(dtype)) continue;
    const auto [a, b] = operand_pairs(dtype, 1000);
    for (std::size_t row = 0; row < kOps.size(); ++row) {
      const auto op = static_cast<Op>(row);
      if (accepts(op, dtype) && row_of(op).arity < 3) expect_exact(op, a, b);
    }
  }
}

}  // namespace
}  // namespace breakeven::detail::cpu::kernel_test
