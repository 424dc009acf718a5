#include "bgzf/locator.hpp"

#include <algorithm>

#include "bgzf/index.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"

namespace breakeven::detail::bgzf {

std::optional<Place> HeaderWalker::step(Place start) {
  const WritableSpan header = from(WritableSpan(seam_), 4);
  const bool has_header =
      seam_offset_ == start.packed || input_.read_fully(start.packed, header) == kUsualHeaderBytes;
  seam_offset_ = -1;
  if (!has_header) return {};
  if (const auto size = usual_block_size(header)) {
    const std::int64_t end = start.packed + *size;
    const std::int64_t count = input_.read_fully(end - 4, seam_);
    const std::int64_t plain_bytes = load_little_endian<std::uint32_t>(seam_.data());
    if (count < 4 || plain_bytes > kMostBlockBytes) return {};
    if (count == std::ssize(seam_)) seam_offset_ = end;
    return Place{end, start.plain + plain_bytes};
  }
  std::int64_t remaining_bytes = 0;
  const Member member = member_at(start.packed, remaining_bytes);
  if (member.kind != Member::Kind::block) return {};
  return Place{start.packed + member.block.end(), start.plain + member.block.plain_bytes};
}

Place HeaderWalker::walk(Place start, Place limit) {
  while (start.packed < limit.packed && start.plain < limit.plain) {
    const std::optional<Place> next = step(start);
    if (!next) break;
    start = *next;
  }
  return start;
}

Member HeaderWalker::member_at(std::int64_t offset, std::int64_t& remaining_bytes) {
  // An extra field may be longer than any block.
  std::vector<std::uint8_t> bytes(kMostBlockBytes + kUsualHeaderBytes);
  remaining_bytes = input_.read_fully(offset, bytes);
  return parse_member(between(ByteSpan(bytes), 0, remaining_bytes));
}

void HeaderWalker::check_virtual_offset(std::uint64_t offset) {
  const std::int64_t start = block_offset_of(offset);
  if (const auto end = step({start, 0})) {
    if (offset_in_block_of(offset) <= end->plain) return;
    throw bad_virtual_offset(input_.subject(), offset);
  }
  std::int64_t remaining_bytes = 0;
  const Member member = member_at(start, remaining_bytes);
  if (member.declared_bytes > 0) throw bad_member(input_.subject(), start, member, remaining_bytes);
  std::uint8_t last = 0;
  const bool is_end = remaining_bytes == 0 && offset_in_block_of(offset) == 0 &&
                      (start == 0 || input_.read_fully(start - 1, {&last, 1}) == 1);
  if (!is_end) throw bad_virtual_offset(input_.subject(), offset);
}

Locator::Locator(InputFile& input, const ReadOptions& options)
    : input_(input),
      walker_(input),
      index_path_(options.index),
      is_index_optional_(!options.index) {
  if (!index_path_ && input.has_path()) {
    // The working folder may change before the first seek.
    std::error_code ignored;
    index_path_ = std::filesystem::absolute(input.subject().name + ".gzi", ignored);
  }
}

void Locator::load_index() {
  std::error_code ignored;
  if (!index_path_ || (is_index_optional_ && !is_regular_file(*index_path_, ignored))) {
    places_ = {Place{}};
    return;
  }
  InputFile file(input_.subject().op, *index_path_);
  const BlockIndex index = BlockIndex::load(file);
  frontier_ = index.places().back();
  if (frontier_.packed > input_.size().value_or(kUnlimited)) refuse_index(frontier_.packed);
  places_ = index.places();
  indexed_count_ = places_.size();
}

Place Locator::last_place_up_to(std::int64_t Place::*coordinate, std::int64_t offset) {
  if (offset == 0) return {};
  if (places_.empty()) load_index();
  while (frontier_.*coordinate <= offset) {
    const std::optional<Place> next = walker_.step(frontier_);
    if (!next) break;
    if (frontier_ != places_.back()) places_.push_back(frontier_);
    frontier_ = *next;
  }
  const auto found = std::ranges::upper_bound(places_, offset, {}, coordinate) - 1;
  if (indexed_count_ > 1) {
    check_entry(std::min(static_cast<std::size_t>(found - places_.begin()), indexed_count_ - 1));
  }
  return *found;
}

/// The headers must lead from an entry to the next, or to the last from the one before it.
void Locator::check_entry(std::size_t index) {
  const std::size_t later = std::min(index + 1, indexed_count_ - 1);
  const Place end = places_[later];
  if (walker_.walk(places_[later - 1], {end.packed, kUnlimited}) != end) {
    refuse_index(places_[later - 1].packed);
  }
}

void Locator::refuse_index(std::int64_t offset) const {
  fail<FormatError>(
      "{}: the index {} does not match {} at offset {}: it is stale, or one of them is damaged. "
      "Rebuild it with bgzip --reindex.",
      input_.subject().op, quote_path(index_path_->native()), input_.subject().label(), offset);
}

Place Locator::place_before(std::int64_t plain_offset) {
  return last_place_up_to(&Place::plain, plain_offset);
}

std::int64_t Locator::plain_offset_of(std::int64_t block_offset) {
  const Place place =
      walker_.walk(last_place_up_to(&Place::packed, block_offset), {block_offset, kUnlimited});
  if (place.packed != block_offset) {
    fail<ValueError>(
        "{}: the plain offset of the block at offset {} of {} is unknown, as not all before it is "
        "BGZF.",
        input_.subject().op, block_offset, input_.subject().label());
  }
  return place.plain;
}

}  // namespace breakeven::detail::bgzf
