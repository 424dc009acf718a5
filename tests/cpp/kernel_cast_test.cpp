#include <optional>

#include "kernel_support.hpp"

namespace breakeven::detail::cpu::kernel_test {
namespace {

using KernelCast = WideOracle;

/// Returns nothing for a float that an integer dtype cannot hold.
std::optional<Number> expected_cast(Number x, DType from, DType to) {
  if (to == DType::bool_) return x != Number{} ? 1 : 0;
  if (is_inexact(to)) {
    const FloatFormat format = format_of(to);
    return Number{format.round(x.real()), is_complex(to) ? format.round(x.imag()) : 0};
  }
  if (!(std::abs(x.real()) < 0x1p64L)) return std::nullopt;
  Values wrapped(to, 0);
  wrapped.push(x);
  if (is_inexact(from) && wrapped.real(0) != std::trunc(x.real())) return std::nullopt;
  return wrapped[0];
}

void expect_cast(const Values& source, DType to) {
  Values out(to, source.size());
  find_cast(source.dtype, to)(source.at(0), nullptr, nullptr, out.bytes.data(), source.size());
  for (std::size_t i = 0; i < source.size(); ++i) {
    const std::optional<Number> expected = expected_cast(source[i], source.dtype, to);
    ASSERT_TRUE(!expected || is_same(out[i], *expected))
        << name_of(source.dtype) << source[i] << " became " << name_of(to) << out[i];
  }
}

TEST_F(KernelCast, EveryPairRoundsOnce) {
  for (const DType from : all_dtypes()) {
    const Values source = random_values(from, 2000, 1);
    for (const DType to : all_dtypes()) expect_cast(source, to);
  }
}

TEST_F(KernelCast, EveryHalfWidensExactly) {
  for (const DType half : {DType::float16, DType::bfloat16}) {
    Values source(half, 0);
    for (std::uint64_t bits = 0; bits < 0x10000; ++bits) source.push_bits(bits);
    expect_cast(source, DType::float32);
    expect_cast(source, DType::float64);
  }
}

TEST_F(KernelCast, ValuesBesideATieRoundAwayFromIt) {
  for (const DType half : {DType::float16, DType::bfloat16}) {
    const FloatFormat format = format_of(half);
    for (const DType from :
         {DType::float32, DType::float64, DType::int32, DType::int64, DType::uint64}) {
      Values source(from, 0);
      const Real limit = is_inexact(from) ? kInfinity : Real{0x1p64};
      // From the top in odd strides, to meet the overflow threshold and both parities.
      for (int bits = half == DType::float16 ? 0x7bff : 0x7f7f; bits >= 0; bits -= 13) {
        const Real below = format.decode_half(bits);
        const Real tie = below + format.spacing(below) / 2;
        const Real step = is_inexact(from) ? format_of(from).spacing(tie) : 1;
        if (tie >= limit) continue;
        for (const Real x : {tie - step, tie, tie + step}) {
          source.push(x);
          source.push(-x);
        }
      }
      expect_cast(source, half);
    }
  }
}

}  // namespace
}  // namespace breakeven::detail::cpu::kernel_test
