#pragma once

#include <span>

#include "array/op_table.hpp"
#include "breakeven/array.hpp"

namespace breakeven::detail {

/// Returns the dtype that `operands` promote to, with scalars weak.
DType common_dtype(std::span<const Operand> operands);

/// Returns the dtype that `op` casts its operands to, a condition aside.
/// @throws TypeError if the op is not defined for it.
DType operand_dtype(Op op, std::span<const Operand> operands);

}  // namespace breakeven::detail
