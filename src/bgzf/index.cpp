#include "bgzf/index.hpp"

#include "bgzf/batcher.hpp"
#include "core/arithmetic.hpp"
#include "core/fail.hpp"
#include "core/interruption.hpp"

namespace breakeven::detail::bgzf {
namespace {

constexpr std::int64_t kCountBytes = 8;
constexpr std::int64_t kEntryBytes = 16;
constexpr std::int64_t kScanBatchBytes = 4 * kMebibyte;
/// Virtual offsets reach no further.
constexpr std::uint64_t kMostPackedBytes = std::uint64_t{1} << 48;
constexpr std::uint64_t kMostPlainBytes = std::uint64_t{1} << 62;

}  // namespace

BlockIndex BlockIndex::load(InputFile& file) {
  const auto damaged = [&](std::string_view cause) {
    return FormatError(fmt::format(
        "{}: the index {} is damaged, or not a .gzi file: {}. Rebuild it with bgzip --reindex.",
        file.subject().op, file.subject().label(), cause));
  };
  // The count is not trusted with memory, so the entries are read in portions.
  std::vector<std::uint8_t> buffer(4096 * kEntryBytes);
  if (file.read_fully(0, {buffer.data(), kCountBytes}) < kCountBytes) {
    throw damaged("it is shorter than 8 bytes");
  }
  const auto count = load_little_endian<std::uint64_t>(buffer.data());
  const auto wrong_size = [&] {
    return damaged(fmt::format("its size does not fit its count of {} entries", count));
  };
  BlockIndex index;
  std::uint64_t entry_count = 0;
  for (std::int64_t offset = kCountBytes;; offset += std::ssize(buffer)) {
    const std::int64_t size_bytes = file.read_fully(offset, buffer);
    if (size_bytes % kEntryBytes != 0) throw wrong_size();
    for (std::int64_t at = 0; at < size_bytes; at += kEntryBytes) {
      if (++entry_count > count) throw wrong_size();
      const auto packed = load_little_endian<std::uint64_t>(buffer.data() + at);
      const auto plain = load_little_endian<std::uint64_t>(buffer.data() + at + 8);
      const Place place{static_cast<std::int64_t>(packed), static_cast<std::int64_t>(plain)};
      const Place before = index.places_.back();
      if (entry_count == 1 && place == before) continue;
      if (packed >= kMostPackedBytes || plain >= kMostPlainBytes || place.packed <= before.packed ||
          place.plain < before.plain) {
        throw damaged(fmt::format("entry {} is out of order or out of range", entry_count));
      }
      index.places_.push_back(place);
    }
    if (size_bytes < std::ssize(buffer)) break;
  }
  if (entry_count != count) throw wrong_size();
  return index;
}

Place BlockIndex::add_all(InputFile& input, const ReadOptions& options, const Progress& progress) {
  Batcher batcher(input, {});
  Place end;
  while (const std::optional<Batch> batch = batcher.next(kScanBatchBytes)) {
    stop_between_steps();
    if (batch->blocks.empty()) {
      fail<FormatError>(
          "{}: cannot index {}: the member at offset {} is plain gzip, not BGZF. Decompress it and "
          "compress it with bgzip.",
          input.subject().op, input.subject().label(), batch->start.packed);
    }
    for (const Block& block : batch->blocks) {
      if (block.plain_bytes > 0) add({end.packed + block.start(), end.plain + block.plain_offset});
    }
    end = batch->end;
    if (progress) progress(end.packed);
  }
  if (batcher.lacks_eof_block()) warn_of_missing_eof(input.subject(), options);
  return end;
}

std::string BlockIndex::serialize() const {
  const std::span entries = std::span(places_).subspan(1);
  std::string text(kCountBytes + entries.size() * kEntryBytes, '\0');
  auto* bytes = reinterpret_cast<std::uint8_t*>(text.data());
  store_little_endian<std::uint64_t>(bytes, entries.size());
  bytes += kCountBytes;
  for (const Place& place : entries) {
    store_little_endian<std::uint64_t>(bytes, static_cast<std::uint64_t>(place.packed));
    store_little_endian<std::uint64_t>(bytes + 8, static_cast<std::uint64_t>(place.plain));
    bytes += kEntryBytes;
  }
  return text;
}

}  // namespace breakeven::detail::bgzf
