#pragma once

#include <string>

#include "array/program.hpp"

// Prints fused programs as WGSL.

namespace breakeven::detail::webgpu {

/// @throws Unsupported if the library lacks one of the ops.
void require_ops(const Expression& expression);

/// Returns the name that the library's functions for `dtype` end in.
std::string_view held_as(DType dtype);

// These take and return expressions.
std::string print_cast(const std::string& value, DType from, DType to);
std::string print_from_words(const std::string& words, DType dtype);
std::string print_to_words(const std::string& value, DType dtype);

/// Returns `compute(at: Offsets)`, which gives the words of `width` results along the last axis.
std::string print_program(const Expression& expression, int width);

}  // namespace breakeven::detail::webgpu
