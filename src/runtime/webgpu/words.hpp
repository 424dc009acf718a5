#pragma once

#include <algorithm>
#include <cstdint>

#include "runtime/webgpu/launcher.hpp"

// For shaders that bind whole arrays of 4-byte numbers.

namespace breakeven::detail::webgpu {

inline Binding binding_of(const void* words, std::int64_t count) { return {words, 4 * count}; }

/// Returns the index of the first word in the shader's array.
inline std::uint32_t lead_of(const void* words) { return lead_bytes(words) / 4; }

/// @throws Unsupported unless a binding holds `count` words, and 32 bits four times that number.
inline void require_words(Limits limits, std::int64_t count) {
  limits.binding_bytes = std::min(limits.binding_bytes, std::int64_t{1} << 31);
  require_binding(limits, 4 * count);
}

}  // namespace breakeven::detail::webgpu
