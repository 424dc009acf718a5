#pragma once

#include "array/op_table.hpp"
#include "array/portable/random_ops.hpp"
#include "array/portable/scalar_ops.hpp"

namespace breakeven::detail::cpu {

/// Leads from an op to its portable function.
template <Op op>
struct PortableOp;

#define BREAKEVEN_OP(name, ...)                 \
  template <>                                   \
  struct PortableOp<Op::name> {                 \
    template <class... Operands>                \
    static auto compute(Operands... operands) { \
      return portable::name(operands...);       \
    }                                           \
  };
#include "array/all_ops.inc"
#undef BREAKEVEN_OP

}  // namespace breakeven::detail::cpu
