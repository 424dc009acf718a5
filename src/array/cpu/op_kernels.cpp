// A kernel for every row of the op table and every dtype that it accepts: the hand-vectorised one
// if there is one, else a loop over the portable function.

#include <array>
#include <type_traits>

#include "array/cpu/element_types.hpp"
#include "array/cpu/instruction_set.hpp"
#include "array/cpu/kernels.hpp"
#include "array/cpu/portable_op.hpp"
#include "array/cpu/simd_kernels.hpp"

namespace breakeven::detail::cpu {
namespace {

template <Op op, DType dtype>
void op_loop(const void* a, [[maybe_unused]] const void* b, [[maybe_unused]] const void* c,
             void* out, std::size_t count) {
  using T = Element<dtype>;
  using First = std::conditional_t<row_of(op).promotion == Promotion::selection, bool, T>;
  using Result = Element<result_dtype(op, dtype)>;
  BREAKEVEN_INDEPENDENT_ITERATIONS
  for (std::size_t i = 0; i < count; ++i) {
    if constexpr (row_of(op).arity == 1) {
      store<Result>(out, i, PortableOp<op>::compute(load<First>(a, i)));
    } else if constexpr (row_of(op).arity == 2) {
      store<Result>(out, i, PortableOp<op>::compute(load<First>(a, i), load<T>(b, i)));
    } else {
      store<Result>(out, i,
                    PortableOp<op>::compute(load<First>(a, i), load<T>(b, i), load<T>(c, i)));
    }
  }
}

/// Loops that call the C library or divide integers gain nothing from a copy per instruction set.
constexpr bool vectorizes(Op op, DType dtype) {
  const CostClass cost = row_of(op).cost_class;
  if (kind_of(dtype) == DTypeKind::complex) return cost == CostClass::simple && op != Op::sign;
  return cost == CostClass::simple || cost == CostClass::division || op == Op::hypot;
}

using KernelRow = std::array<ElementKernel, kDTypeCount>;

template <Op op>
KernelRow kernels_of(InstructionSet set) {
  KernelRow row{};
  for_each_dtype([&]<DType dtype>() {
    if constexpr (accepts(op, dtype) && compute_dtype(op, dtype) == dtype) {
      ElementKernel& kernel = row[static_cast<std::size_t>(dtype)];
      if constexpr (vectorizes(op, dtype)) {
        constexpr bool kIsReal = kind_of(dtype) != DTypeKind::complex;
        kernel = Vectorized<op_loop<op, dtype>>::template choose<kIsReal>(set);
      } else {
        kernel = op_loop<op, dtype>;
      }
      if (const ElementKernel faster = find_simd_kernel(set, op, dtype)) kernel = faster;
    }
  });
  return row;
}

}  // namespace

ElementKernel find_kernel(Op op, DType dtype) {
  static const std::array<KernelRow, kOps.size()> kernels{
#define BREAKEVEN_OP(name, ...) kernels_of<Op::name>(chosen_instruction_set()),
#include "array/all_ops.inc"
#undef BREAKEVEN_OP
  };
  return kernels[static_cast<std::size_t>(op)][static_cast<std::size_t>(dtype)];
}

}  // namespace breakeven::detail::cpu
