#include "bgzf/cpu/deflate_block.hpp"

#include <libdeflate.h>

#include <algorithm>
#include <new>

#include "bgzf/format.hpp"

namespace breakeven::detail::bgzf {
namespace {

/// libdeflate's levels go up to 12. With these, the blocks are those that bgzip writes.
constexpr std::array<int, 10> kLibdeflateLevels{0, 1, 2, 3, 5, 6, 7, 8, 10, 12};
constexpr std::size_t kStoredHeaderBytes = 5;

std::size_t store(ByteSpan plain, WritableSpan room) {
  if (plain.size() + kStoredHeaderBytes > room.size()) return 0;
  room[0] = 1;  // The last DEFLATE block, of the stored type.
  store_little_endian<std::uint16_t>(&room[1], plain.size());
  store_little_endian<std::uint16_t>(&room[3], ~plain.size());
  std::ranges::copy(plain, room.data() + kStoredHeaderBytes);
  return plain.size() + kStoredHeaderBytes;
}

}  // namespace

void BlockCompressor::Free::operator()(libdeflate_compressor* compressor) const {
  libdeflate_free_compressor(compressor);
}

std::int64_t BlockCompressor::room_for(std::int64_t plain_bytes) {
  return std::min(plain_bytes + plain_bytes / 64 + 64, kMostBlockBytes);
}

std::size_t BlockCompressor::deflate(ByteSpan plain, WritableSpan room) {
  if (level_ == 0) return 0;
  if (!state_) {
    state_.reset(libdeflate_alloc_compressor(kLibdeflateLevels[static_cast<std::size_t>(level_)]));
    if (!state_) throw std::bad_alloc();
  }
  return libdeflate_deflate_compress(state_.get(), plain.data(), plain.size(), room.data(),
                                     room.size());
}

std::int64_t BlockCompressor::compress(ByteSpan plain, WritableSpan room) {
  const WritableSpan data = between(room, kUsualHeaderBytes, std::ssize(room) - kTrailerBytes);
  std::size_t data_bytes = deflate(plain, data);
  if (data_bytes == 0) data_bytes = store(plain, data);
  if (data_bytes == 0) return 0;
  const std::size_t size = kUsualHeaderBytes + data_bytes + kTrailerBytes;
  std::copy_n(kEofBlock.begin(), kUsualHeaderBytes - 2, room.begin());
  store_little_endian<std::uint16_t>(&room[kUsualHeaderBytes - 2], size - 1);
  store_little_endian<std::uint32_t>(&room[size - 8],
                                     libdeflate_crc32(0, plain.data(), plain.size()));
  store_little_endian<std::uint32_t>(&room[size - 4], plain.size());
  return static_cast<std::int64_t>(size);
}

}  // namespace breakeven::detail::bgzf
