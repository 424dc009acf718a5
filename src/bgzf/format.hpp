#pragma once

#include <array>
#include <optional>
#include <vector>

#include "bgzf/block.hpp"
#include "bgzf/bytes.hpp"

// The headers of gzip members, of which BGZF blocks are one kind.

namespace breakeven::detail::bgzf {

inline constexpr std::int64_t kUnlimited = INT64_MAX;
inline constexpr std::int64_t kUsualHeaderBytes = 18;

/// An empty block, which marks the end of a file. Its first 16 bytes start every block we write.
inline constexpr std::array<std::uint8_t, 28> kEofBlock{0x1f, 0x8b, 8,   4,   0, 0, 0,  0, 0, 0xff,
                                                        6,    0,    'B', 'C', 2, 0, 27, 0, 3, 0,
                                                        0,    0,    0,   0,   0, 0, 0,  0};

/// A point between two members, in the file and in its plain bytes.
struct Place {
  std::int64_t packed = 0;
  std::int64_t plain = 0;

  friend bool operator==(Place, Place) = default;
};

constexpr std::uint64_t virtual_offset(std::int64_t block_offset, std::int64_t offset_in_block) {
  return static_cast<std::uint64_t>(block_offset) << 16 |
         static_cast<std::uint64_t>(offset_in_block);
}
constexpr std::int64_t block_offset_of(std::uint64_t offset) {
  return static_cast<std::int64_t>(offset >> 16);
}
constexpr std::int64_t offset_in_block_of(std::uint64_t offset) {
  return static_cast<std::int64_t>(offset & 0xffff);
}

/// What some bytes start with.
struct Member {
  enum class Kind : std::uint8_t { block, plain_gzip, incomplete, not_gzip, bad_header, oversized };

  Kind kind = Kind::incomplete;
  Block block = {};                 ///< If it is a block, or oversized. It starts at offset 0.
  std::int64_t declared_bytes = 0;  ///< Zero unless the header gave a size.
  const char* cause = "";           ///< What is wrong with a bad header.
};

Member parse_member(ByteSpan bytes);

/// Returns the size of the block that `bytes` start, if it has the usual header.
std::optional<std::int64_t> usual_block_size(ByteSpan bytes);

/// Returns where `blocks` end.
inline Place end_of(std::span<const Block> blocks) {
  if (blocks.empty()) return {};
  return {blocks.back().end(), blocks.back().plain_offset + blocks.back().plain_bytes};
}

inline bool is_eof_block(const Block& block) {
  return block.plain_bytes == 0 && block.end() - block.start() == std::ssize(kEofBlock);
}

/// Adds to `blocks` those that follow them in `bytes`, until their plain bytes reach
/// `enough_plain_bytes`. Returns the kind of what comes next, or `block` if it did not look.
Member::Kind scan_blocks(ByteSpan bytes, std::vector<Block>& blocks,
                         std::int64_t enough_plain_bytes = kUnlimited);

/// Returns the blocks that `bytes` start with, scanning `part_count` parts in parallel.
std::vector<Block> scan_in_parts(ByteSpan bytes, int part_count);

}  // namespace breakeven::detail::bgzf
