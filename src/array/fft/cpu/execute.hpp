#pragma once

#include "array/fft/transform.hpp"

namespace breakeven::detail::fft::cpu {

/// Leaves the source unchanged, unless it is the target too, which complex stages allow.
void execute(const Stage& stage, const void* source, void* target, double scale);

}  // namespace breakeven::detail::fft::cpu
