#pragma once

#include <optional>

#include "array/value.hpp"

// The commonest small calls, done with one kernel and no node, so that they keep up with NumPy.
// Each gives the same bits as the general path, and declines whatever is less simple.

namespace breakeven::detail {

/// Says whether work of this size, which belongs to `device`, may skip the runtime.
bool may_go_directly(Device device, std::int64_t element_count, double weight = 1);

/// `dtype` is the op's operand dtype, and `shape` the result's.
std::optional<Array> apply_directly(Op op, std::span<const Operand> operands, DType dtype,
                                    const Shape& shape, Device device);

/// Reduces all of `x`, in its own dtype, to an array of `shape`.
std::optional<Array> reduce_directly(Reducer reducer, const Array& x, double divisor,
                                     const Shape& shape, Device device);

/// Returns whether it wrote `source` to `target`.
bool assign_directly(const Array& target, const Operand& source, Device device);

}  // namespace breakeven::detail
