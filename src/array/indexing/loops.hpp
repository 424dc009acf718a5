#pragma once

#include <cstdint>

#include "core/host_device.hpp"

namespace breakeven::detail {

/// Nested loops through memory, in a form that a GPU's kernel can take as a parameter.
struct Loops {
  static constexpr int kMostLoops = 64;

  Loops() {
    lengths[0] = 1;
    strides[0] = 0;
  }

  /// Adds an innermost loop, or lengthens the last if this one continues it.
  void add(std::int64_t length, std::int64_t stride) {
    if (length == 1) return;
    if (size > 1 && strides[last] != stride * length) lengths[++last] = 1;
    lengths[last] *= length;
    strides[last] = stride;
    size *= length;
  }

  /// Returns where the `index`-th step lies.
  [[nodiscard]] BREAKEVEN_HOST_DEVICE std::int64_t offset_of(std::int64_t index) const {
    std::int64_t offset = 0;
    for (int loop = last; loop > 0; --loop) {
      const std::int64_t outer = index / lengths[loop];
      offset += (index - outer * lengths[loop]) * strides[loop];
      index = outer;
    }
    return offset + index * strides[0];
  }

  int last = 0;
  std::int64_t size = 1;
  // NOLINTBEGIN(modernize-avoid-c-arrays): a kernel cannot call std::array's functions.
  std::int64_t lengths[kMostLoops];
  std::int64_t strides[kMostLoops];
  // NOLINTEND(modernize-avoid-c-arrays)
};

}  // namespace breakeven::detail
