#include "bgzf/block_cutter.hpp"

#include <algorithm>

#include "core/fail.hpp"

namespace breakeven::detail::bgzf {
namespace {

constexpr std::size_t kSampleBytes = 4096;

bool looks_like_text(ByteSpan sample) {
  return std::ranges::all_of(
      sample, [](std::uint8_t byte) { return byte >= ' ' || (byte >= '\t' && byte <= '\r'); });
}

}  // namespace

BlockCutter::BlockCutter(std::string_view op, const breakeven::bgzf::WriteOptions& options) {
  if (options.binary || options.blocks_from) is_text_ = false;
  if (!options.blocks_from) return;
  InputFile file(op, *options.blocks_from);
  model_subject_ = file.subject();
  model_ = BlockIndex::load(file);
}

std::int64_t BlockCutter::next_size(ByteSpan plain, std::int64_t offset) {
  const std::vector<Place>& places = model_.places();
  while (next_entry_ < places.size() && places[next_entry_].plain <= offset) ++next_entry_;
  if (next_entry_ < places.size()) {
    const std::int64_t size = places[next_entry_].plain - offset;
    if (size > kMostBlockBytes) refuse_block(offset);
    return size <= std::ssize(plain) ? size : 0;
  }
  if (std::ssize(plain) < kFullBlockBytes) return 0;
  if (!is_text_) is_text_ = looks_like_text(plain.first(kSampleBytes));
  if (!*is_text_) return kFullBlockBytes;
  const std::int64_t first = std::max<std::int64_t>(least_end_ - offset - 1, 0);
  const std::size_t found = as_text(between(plain, first, kFullBlockBytes)).rfind('\n');
  if (found == std::string_view::npos) return kFullBlockBytes;
  return first + static_cast<std::int64_t>(found) + 1;
}

void BlockCutter::check_total(std::int64_t size_bytes) const {
  if (const std::int64_t last = model_.places().back().plain; last > size_bytes) {
    fail<FormatError>(
        "{}: the index {} does not match the data: it has a block at plain offset {}, but the data "
        "has {} bytes.",
        model_subject_.op, model_subject_.label(), last, size_bytes);
  }
}

void BlockCutter::refuse_block(std::int64_t offset) const {
  fail<FormatError>(
      "{}: the index {} does not match the data: its block at plain offset {} would exceed {} "
      "bytes.",
      model_subject_.op, model_subject_.label(), offset, kMostBlockBytes);
}

}  // namespace breakeven::detail::bgzf
