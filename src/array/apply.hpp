#pragma once

#include <span>

#include "array/op_table.hpp"
#include "array/promotion.hpp"
#include "breakeven/array.hpp"

// Element-wise ops by their table entry, for callers that bind the whole table at once.

namespace breakeven::detail {

/// Returns `op(operands...)`. There must be as many operands as the op's arity.
Array apply(Op op, std::span<const Operand> operands);

/// Returns the cheaper op that NumPy uses for this exponent, such as `square`, or else `pow`.
Op power_op(const Scalar& exponent);

/// Says whether NumPy would have given a scalar in place of `x`. Python's `+=` rebinds those.
bool is_scalar(const Array& x);

/// Computes `target = op(target, other)` in place, for an op of two operands.
void apply_in_place(Op op, Array& target, const Operand& other);

}  // namespace breakeven::detail
