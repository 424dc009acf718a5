#pragma once

#include <cstdint>

#include "core/host_device.hpp"

// A batch of paths as a device sees it. nvcc compiles this too, as C++17.

namespace breakeven::detail::paths {

/// A batch is shared out in tiles of this many paths, each with one byte of faults.
inline constexpr int kTilePaths = 32;
inline constexpr std::uint8_t kBadOffsetsFault = 1;
inline constexpr std::uint8_t kDamageFault = 2;
/// A path was too much work for a GPU that has a watchdog.
inline constexpr std::uint8_t kUnfinishedFault = 4;

struct PackedBatch {
  const char* bytes;
  std::int64_t size_bytes;
  const void* offsets;  ///< One more than the paths.
  bool has_wide_offsets;

  [[nodiscard]] BREAKEVEN_HOST_DEVICE std::int64_t offset(std::int64_t path) const {
    return has_wide_offsets ? static_cast<const std::int64_t*>(offsets)[path]
                            : static_cast<const std::int32_t*>(offsets)[path];
  }

  [[nodiscard]] BREAKEVEN_HOST_DEVICE bool holds(std::int64_t first, std::int64_t last) const {
    return 0 <= first && first <= last && last <= size_bytes;
  }
};

}  // namespace breakeven::detail::paths
