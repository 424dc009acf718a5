// Highway compiles this file once for each instruction set, by including it from itself.

#include "grid/cpu/row_kernels.hpp"

#include <algorithm>

#include "array/cpu/instruction_set.hpp"
#include "grid/cpu/one_lane.hpp"

#ifndef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS (~(HWY_AVX2 | HWY_AVX3 | HWY_NEON | HWY_EMU128 | HWY_SCALAR))
#endif
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "grid/cpu/row_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_NEON
HWY_BEFORE_NAMESPACE();
namespace breakeven::detail::grid::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
struct Lanes {
  static constexpr hn::ScalableTag<T> kTag{};
  static constexpr int kCount = hn::MaxLanes(kTag);
  /// As many as the registers hold.
  static constexpr int kRowsAtOnce = HWY_TARGET == HWY_AVX2 ? 2 : 4;
  using Vector = hn::Vec<hn::ScalableTag<T>>;

  static HWY_INLINE Vector repeat(T value) { return Set(kTag, value); }
  static HWY_INLINE Vector load(const T* from) { return LoadU(kTag, from); }
  static HWY_INLINE void store(Vector x, T* to) { StoreU(x, kTag, to); }
  static HWY_INLINE Vector fma(Vector a, Vector b, Vector c) { return MulAdd(a, b, c); }
  static HWY_INLINE Vector evens(Vector low, Vector high) { return ConcatEven(kTag, high, low); }
  static HWY_INLINE Vector odds(Vector low, Vector high) { return ConcatOdd(kTag, high, low); }

  static HWY_INLINE Vector clamp(Vector x) {
    return Min(IfThenElseZero(x > Zero(kTag), x), repeat(1));
  }

  /// Gives each lane the value of the one `distance` further on.
  static HWY_INLINE Vector rotate(Vector x, int distance) {
    const hn::RebindToSigned<hn::ScalableTag<T>> integers;
    const auto sources = And(Iota(integers, distance), Set(integers, kCount - 1));
    return TableLookupLanes(x, IndicesFromVec(kTag, sources));
  }

  static HWY_INLINE Vector round_to_half(Vector x) {
    return PromoteTo(kTag, DemoteTo(hn::Rebind<hwy::float16_t, hn::ScalableTag<T>>(), x));
  }
};

#include "grid/cpu/row_loops.inc"

}  // namespace breakeven::detail::grid::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#if HWY_ONCE
namespace breakeven::detail::grid::cpu {
namespace baseline {

template <class T>
using Lanes = OneLane<T>;

#include "grid/cpu/row_loops.inc"

}  // namespace baseline

RowKernels find_row_kernels(const Stencil& stencil) {
  using detail::cpu::InstructionSet;
  RowKernels (*find)(const Stencil&) = nullptr;
  const InstructionSet set = detail::cpu::chosen_instruction_set();
  if (set == InstructionSet::neon) find = HWY_CHOOSE_NEON(find_kernels);
  if (set == InstructionSet::avx2) find = HWY_CHOOSE_AVX2(find_kernels);
  if (set == InstructionSet::avx512) find = HWY_CHOOSE_AVX3(find_kernels);
  return find != nullptr ? find(stencil) : baseline::find_kernels(stencil);
}

}  // namespace breakeven::detail::grid::cpu
#endif
