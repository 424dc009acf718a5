#pragma once

#include <cstdint>

#include "core/host_device.hpp"

// Items of 1, 2, 4 or 8 bytes, for code that is compiled once for all of those sizes.

namespace breakeven::detail {

BREAKEVEN_HOST_DEVICE inline std::uint64_t load_bits(const void* items, int item_bytes,
                                                     std::int64_t index) {
  if (item_bytes == 8) return static_cast<const std::uint64_t*>(items)[index];
  if (item_bytes == 4) return static_cast<const std::uint32_t*>(items)[index];
  if (item_bytes == 2) return static_cast<const std::uint16_t*>(items)[index];
  return static_cast<const std::uint8_t*>(items)[index];
}

BREAKEVEN_HOST_DEVICE inline void store_bits(void* items, int item_bytes, std::int64_t index,
                                             std::uint64_t bits) {
  if (item_bytes == 8) {
    static_cast<std::uint64_t*>(items)[index] = bits;
  } else if (item_bytes == 4) {
    static_cast<std::uint32_t*>(items)[index] = static_cast<std::uint32_t>(bits);
  } else if (item_bytes == 2) {
    static_cast<std::uint16_t*>(items)[index] = static_cast<std::uint16_t>(bits);
  } else {
    static_cast<std::uint8_t*>(items)[index] = static_cast<std::uint8_t>(bits);
  }
}

}  // namespace breakeven::detail
