#include "bgzf/format.hpp"

#include <libdeflate.h>

#include <algorithm>

#include "devices/cpu/thread_pool.hpp"

namespace breakeven::detail::bgzf {
namespace {

using Kind = Member::Kind;

constexpr std::uint8_t kHasHeaderCrc = 2;
constexpr std::uint8_t kHasExtraField = 4;
constexpr std::uint8_t kHasName = 8;
constexpr std::uint8_t kHasComment = 16;
constexpr std::uint8_t kReservedFlags = 0xe0;
constexpr std::int64_t kExtraFieldOffset = 12;

std::int64_t load_16(ByteSpan bytes, std::int64_t offset) {
  return load_little_endian<std::uint16_t>(bytes.data() + offset);
}

Member bad_header(const char* cause) { return {.kind = Kind::bad_header, .cause = cause}; }

/// Returns the block's size, if the extra field has a BC subfield.
std::optional<std::int64_t> find_declared_size(ByteSpan extra) {
  while (extra.size() >= 4) {
    const std::int64_t length = load_16(extra, 2);
    if (4 + length > std::ssize(extra)) break;
    if (extra[0] == 'B' && extra[1] == 'C' && length == 2) return load_16(extra, 4) + 1;
    extra = from(extra, 4 + length);
  }
  return {};
}

/// Parses the rest of a block that is all there.
Member parse_block(ByteSpan bytes, std::int64_t header_bytes) {
  const std::uint8_t flags = bytes[3];
  const ByteSpan body = bytes.first(bytes.size() - kTrailerBytes);
  for (const std::uint8_t flag : {kHasName, kHasComment}) {
    if ((flags & flag) == 0) continue;
    const auto end = std::find(body.begin() + header_bytes, body.end(), 0);
    if (end == body.end()) return bad_header("its name or comment has no end");
    header_bytes = end + 1 - body.begin();
  }
  if ((flags & kHasHeaderCrc) != 0) {
    const std::uint32_t crc =
        libdeflate_crc32(0, body.data(), static_cast<std::size_t>(header_bytes));
    if (header_bytes + 2 > std::ssize(body) || load_16(body, header_bytes) != (crc & 0xffff)) {
      return bad_header("its own CRC is wrong");
    }
    header_bytes += 2;
  }
  const Block block{.packed_offset = header_bytes,
                    .plain_offset = 0,
                    .header_bytes = static_cast<std::uint32_t>(header_bytes),
                    .packed_bytes = static_cast<std::uint32_t>(std::ssize(body) - header_bytes),
                    .plain_bytes = load_little_endian<std::uint32_t>(&bytes[body.size() + 4]),
                    .crc = load_little_endian<std::uint32_t>(&bytes[body.size()])};
  return {block.plain_bytes > kMostBlockBytes ? Kind::oversized : Kind::block, block,
          std::ssize(bytes)};
}

void append(std::vector<Block>& blocks, Block block) {
  const Place end = end_of(blocks);
  block.packed_offset = end.packed + block.header_bytes;
  block.plain_offset = end.plain;
  blocks.push_back(block);
}

/// Blocks that follow each other from a guessed start.
struct Chain {
  std::int64_t start = 0;
  std::vector<Block> blocks;
};

Chain guess_chain(ByteSpan bytes, Range part) {
  Chain chain{part.first, {}};
  const std::int64_t last_start = std::min(part.last, part.first + kMostBlockBytes);
  while (chain.start < last_start &&
         (bytes[static_cast<std::size_t>(chain.start)] != kEofBlock[0] ||
          !usual_block_size(from(bytes, chain.start)))) {
    ++chain.start;
  }
  // The last block may reach into the next part.
  const std::int64_t end = std::min(part.last + kMostBlockBytes, std::ssize(bytes));
  scan_blocks(between(bytes, chain.start, end), chain.blocks);
  return chain;
}

}  // namespace

Member parse_member(ByteSpan bytes) {
  const std::size_t magic_bytes = std::min<std::size_t>(bytes.size(), 2);
  if (!std::equal(kEofBlock.begin(), kEofBlock.begin() + magic_bytes, bytes.begin())) {
    return {Kind::not_gzip};
  }
  if (std::ssize(bytes) < kExtraFieldOffset) return {Kind::incomplete};
  if (bytes[2] != kEofBlock[2]) return bad_header("its method is not DEFLATE");
  if ((bytes[3] & kReservedFlags) != 0) return bad_header("it sets reserved flags");
  if ((bytes[3] & kHasExtraField) == 0) return {Kind::plain_gzip};
  const std::int64_t extra_end = kExtraFieldOffset + load_16(bytes, kExtraFieldOffset - 2);
  if (std::ssize(bytes) < extra_end) return {Kind::incomplete};
  const auto size = find_declared_size(between(bytes, kExtraFieldOffset, extra_end));
  if (!size) return {Kind::plain_gzip};
  if (*size < extra_end + kTrailerBytes) return bad_header("it declares too small a size");
  if (std::ssize(bytes) < *size) return {.kind = Kind::incomplete, .declared_bytes = *size};
  return parse_block(between(bytes, 0, *size), extra_end);
}

std::optional<std::int64_t> usual_block_size(ByteSpan bytes) {
  // The time and the system, in between, may be anything.
  const auto matches = [&](std::int64_t first, std::int64_t last) {
    return std::equal(kEofBlock.begin() + first, kEofBlock.begin() + last, bytes.begin() + first);
  };
  if (std::ssize(bytes) < kUsualHeaderBytes || !matches(0, 4) || !matches(10, 16)) return {};
  const std::int64_t size = load_16(bytes, 16) + 1;
  if (size < kUsualHeaderBytes + kTrailerBytes) return {};
  return size;
}

Kind scan_blocks(ByteSpan bytes, std::vector<Block>& blocks, std::int64_t enough_plain_bytes) {
  for (Place end = end_of(blocks); end.plain < enough_plain_bytes; end = end_of(blocks)) {
    const Member member = parse_member(from(bytes, end.packed));
    if (member.kind != Kind::block) return member.kind;
    append(blocks, member.block);
  }
  return Kind::block;
}

// Each header gives the place of the next, so one scan is a series of cache misses. Here each part
// starts from whatever looks like a header, and counts from where the blocks before it lead into
// it.
std::vector<Block> scan_in_parts(ByteSpan bytes, int part_count) {
  std::vector<Chain> chains(static_cast<std::size_t>(part_count));
  parallel_for(part_count, part_count, [&](Range parts) {
    for (std::int64_t part = parts.first; part < parts.last; ++part) {
      chains[static_cast<std::size_t>(part)] =
          guess_chain(bytes, part_of(std::ssize(bytes), part_count, part));
    }
  });
  std::vector<Block> blocks;
  blocks.reserve(chains.size() * (chains[0].blocks.size() + chains[0].blocks.size() / 8));
  for (const Chain& chain : chains) {
    if (end_of(blocks).packed < chain.start) scan_blocks(between(bytes, 0, chain.start), blocks);
    for (const Block& block : chain.blocks) {
      if (chain.start + block.start() == end_of(blocks).packed) append(blocks, block);
    }
  }
  scan_blocks(bytes, blocks);
  return blocks;
}

}  // namespace breakeven::detail::bgzf
