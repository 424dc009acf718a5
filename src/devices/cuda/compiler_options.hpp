#pragma once

#include <array>

namespace breakeven::detail::cuda {

/// What NVRTC is given. Without `-fmad=false`, a * b + c would round differently than on the CPU.
inline constexpr std::array kCompilerOptions{"-std=c++17", "-default-device", "-fmad=false"};

}  // namespace breakeven::detail::cuda
