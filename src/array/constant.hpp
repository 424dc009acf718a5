#pragma once

#include <cstddef>
#include <string_view>

#include "breakeven/scalar.hpp"

namespace breakeven::detail {

/// The bytes of one element of any dtype.
struct Constant {
  alignas(16) std::byte bytes[16] = {};
};

/// Says whether `scalar` is an integer outside the range of `dtype`, an integer dtype.
bool overflows(const Scalar& scalar, DType dtype);

/// Rounds `scalar` to `dtype`, naming `op` in errors.
/// @throws OverflowError, ValueError if it does not fit an integer dtype.
/// @throws TypeError if it is complex and `dtype` is real.
Constant to_constant(std::string_view op, const Scalar& scalar, DType dtype);

Constant convert(const Constant& constant, DType from, DType to);

/// Reads the element of `dtype` at `element`.
Scalar to_scalar(const void* element, DType dtype);

}  // namespace breakeven::detail
