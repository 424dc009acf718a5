#pragma once

#include "array/cpu/instruction_set.hpp"
#include "array/cpu/kernels.hpp"

// The hand-vectorised kernels. Each function returns null where the portable loop is to be used.

namespace breakeven::detail::cpu {

ElementKernel find_simd_kernel(InstructionSet set, Op op, DType dtype);

ElementKernel find_simd_cast(InstructionSet set, DType from, DType to);

}  // namespace breakeven::detail::cpu
