// The library's own vector functions need FMA and SLEEF, so WebAssembly uses Highway's.

#include "array/cpu/simd_kernels.hpp"

#include <hwy/highway.h>
// This needs the header above.
#include <hwy/contrib/math/math-inl.h>

#include <algorithm>
#include <array>
#include <limits>

#include "array/cpu/portable_op.hpp"

namespace breakeven::detail::cpu {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> kTag{};
constexpr std::size_t kLaneCount = hn::MaxLanes(kTag);
using Floats = hn::Vec<hn::ScalableTag<float>>;

/// `compute` is accurate from `kLeast` to `kMost`.
template <Op op>
struct Simd;

struct ModestAngles {
  static constexpr float kLeast = -39000;
  static constexpr float kMost = 39000;
};

template <>
struct Simd<Op::sin> : ModestAngles {
  static Floats compute(Floats x) { return Sin(kTag, x); }
};

template <>
struct Simd<Op::cos> : ModestAngles {
  static Floats compute(Floats x) { return Cos(kTag, x); }
};

template <>
struct Simd<Op::exp> {
  static constexpr float kLeast = -87;
  static constexpr float kMost = 87;
  static Floats compute(Floats x) { return Exp(kTag, x); }
};

template <>
struct Simd<Op::log> {
  static constexpr float kLeast = std::numeric_limits<float>::min();
  static constexpr float kMost = std::numeric_limits<float>::max();
  static Floats compute(Floats x) { return Log(kTag, x); }
};

template <>
struct Simd<Op::tanh> {
  static constexpr float kLeast = -40;
  static constexpr float kMost = 40;
  static Floats compute(Floats x) { return Tanh(kTag, x); }
};

/// Lanes out of range, NaN among them, go to the portable function.
template <Op op>
HWY_INLINE void compute_vector(const float* operands, float* results) {
  const Floats x = LoadU(kTag, operands);
  const auto is_usual = And(x >= Set(kTag, Simd<op>::kLeast), x <= Set(kTag, Simd<op>::kMost));
  Floats y = Simd<op>::compute(x);
  if (HWY_UNLIKELY(!AllTrue(kTag, is_usual))) {
    std::array<float, kLaneCount> others{};
    std::transform(operands, operands + kLaneCount, others.begin(),
                   PortableOp<op>::template compute<float>);
    y = IfThenElse(is_usual, y, LoadU(kTag, others.data()));
  }
  StoreU(y, kTag, results);
}

template <Op op>
void run(const void* a, const void* /*b*/, const void* /*c*/, void* out, std::size_t count) {
  const auto* operands = static_cast<const float*>(a);
  auto* results = static_cast<float*>(out);
  const std::size_t whole_count = count - count % kLaneCount;
  for (std::size_t start = 0; start < whole_count; start += kLaneCount) {
    compute_vector<op>(operands + start, results + start);
  }
  if (whole_count == count) return;
  std::array<float, kLaneCount> rest{};
  std::copy(operands + whole_count, operands + count, rest.begin());
  compute_vector<op>(rest.data(), rest.data());
  std::copy_n(rest.begin(), count - whole_count, results + whole_count);
}

}  // namespace

ElementKernel find_simd_kernel(InstructionSet /*set*/, Op op, DType dtype) {
  if (dtype != DType::float32) return nullptr;
  switch (op) {
    case Op::cos:
      return run<Op::cos>;
    case Op::exp:
      return run<Op::exp>;
    case Op::log:
      return run<Op::log>;
    case Op::sin:
      return run<Op::sin>;
    case Op::tanh:
      return run<Op::tanh>;
    default:
      return nullptr;
  }
}

ElementKernel find_simd_cast(InstructionSet /*set*/, DType /*from*/, DType /*to*/) {
  return nullptr;
}

}  // namespace breakeven::detail::cpu
