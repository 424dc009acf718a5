#pragma once

#include <cstdint>

namespace breakeven::detail::bgzf {

/// The most bytes that a block holds, packed or plain.
inline constexpr std::int64_t kMostBlockBytes = 65536;
/// The CRC and the plain size, which follow the DEFLATE data.
inline constexpr std::int64_t kTrailerBytes = 8;

/// Where one block's DEFLATE data lies, and what it must give. Every device reads this layout.
struct Block {
  std::int64_t packed_offset;  ///< Of the DEFLATE data, which follows the header.
  std::int64_t plain_offset;
  std::uint32_t header_bytes;
  std::uint32_t packed_bytes;  ///< Of the DEFLATE data alone.
  std::uint32_t plain_bytes;
  std::uint32_t crc;

  [[nodiscard]] constexpr std::int64_t start() const { return packed_offset - header_bytes; }
  [[nodiscard]] constexpr std::int64_t end() const {
    return packed_offset + packed_bytes + kTrailerBytes;
  }
};

}  // namespace breakeven::detail::bgzf
