#include "array/cpu/simd_kernels.hpp"

namespace breakeven::detail::cpu {

ElementKernel find_simd_kernel(InstructionSet, Op, DType) { return nullptr; }

ElementKernel find_simd_cast(InstructionSet, DType, DType) { return nullptr; }

}  // namespace breakeven::detail::cpu
