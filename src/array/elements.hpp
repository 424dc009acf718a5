#pragma once

#include <span>

#include "array/constant.hpp"
#include "array/op_table.hpp"
#include "breakeven/array.hpp"

// Single elements on the host, with no allocation, for loops over them. Each function gives the
// same bits as the general path, and returns false for whatever is less simple.

namespace breakeven::detail {

/// What an array without axes holds.
struct Element {
  Constant bits;
  DType dtype = DType::bool_;
  Device device;
};

/// `offset` counts elements of the storage of `x`.
bool try_read_element(const Array& x, std::int64_t offset, Element& element);
bool try_write_element(const Array& x, std::int64_t offset, const Operand& source);

/// Serves numbers and arrays without axes, if no array has to be cast.
bool try_apply_to_elements(Op op, std::span<const Operand> operands, Element& result);

Array to_array(const Element& element);

/// Says whether `x` is a scalar that no one else can see, so that it can hold another element.
bool can_refill(const Array& x);

/// `element` has the dtype of `x`, for which `can_refill` holds.
void refill(Array& x, const Element& element);

}  // namespace breakeven::detail
