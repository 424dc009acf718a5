// Highway compiles this file once for each instruction set, by including it from itself.

#include "array/cpu/simd_kernels.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <tuple>
#include <type_traits>

#include "array/cpu/portable_op.hpp"
#include "array/cpu/simd_constants.hpp"

#ifndef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS (~(HWY_AVX2 | HWY_AVX3 | HWY_NEON | HWY_EMU128 | HWY_SCALAR))
#endif
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "array/cpu/simd_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_NEON
HWY_BEFORE_NAMESPACE();
namespace breakeven::detail::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

#include "array/cpu/simd_functors.inc"
#include "array/cpu/simd_random.inc"
// The loops use both of the above.
#include "array/cpu/simd_loops.inc"

}  // namespace breakeven::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#if HWY_ONCE
namespace breakeven::detail::cpu {
namespace {

/// Both are null for an instruction set that was not compiled.
struct Finders {
  ElementKernel (*kernel)(Op op, DType dtype);
  ElementKernel (*cast)(DType from, DType to);
};

Finders finders_for(InstructionSet set) {
  switch (set) {
    case InstructionSet::neon:
      return {HWY_CHOOSE_NEON(find_kernel), HWY_CHOOSE_NEON(find_cast)};
    case InstructionSet::avx2:
      return {HWY_CHOOSE_AVX2(find_kernel), HWY_CHOOSE_AVX2(find_cast)};
    case InstructionSet::avx512:
      return {HWY_CHOOSE_AVX3(find_kernel), HWY_CHOOSE_AVX3(find_cast)};
    case InstructionSet::baseline:
      break;
  }
  return {};
}

}  // namespace

ElementKernel find_simd_kernel(InstructionSet set, Op op, DType dtype) {
  const auto find = finders_for(set).kernel;
  return find != nullptr ? find(op, dtype) : nullptr;
}

ElementKernel find_simd_cast(InstructionSet set, DType from, DType to) {
  const auto find = finders_for(set).cast;
  return find != nullptr ? find(from, to) : nullptr;
}

}  // namespace breakeven::detail::cpu
#endif
