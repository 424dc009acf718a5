#include "bgzf/ranges.hpp"

#include "bgzf/locator.hpp"
#include "core/fail.hpp"

namespace breakeven::detail::bgzf {
namespace {

Demand demand_from(Place start, Range plain) {
  Demand demand{.start = start, .plain = plain};
  // One batch should hold a short range, with all of its last block.
  if (plain.last < kUnlimited - kMostBlockBytes) {
    demand.first_batch_bytes = plain.last - start.plain + kMostBlockBytes;
  }
  return demand;
}

}  // namespace

Demand demand_for(InputFile& input, breakeven::bgzf::PlainRange range, const ReadOptions& options) {
  const Range plain{range.start, range.stop.value_or(kUnlimited)};
  if (plain.first < 0) {
    fail<ValueError>("{}: start is {}, but cannot be negative.", input.subject().op, plain.first);
  }
  if (plain.last < plain.first) {
    fail<ValueError>("{}: stop {} is before start {}.", input.subject().op, plain.last,
                     plain.first);
  }
  const Place start =
      input.can_seek() ? Locator(input, options).place_before(plain.first) : Place{};
  return demand_from(start, plain);
}

Demand demand_for(InputFile& input, breakeven::bgzf::VirtualRange range) {
  const Subject& subject = input.subject();
  if (range.stop && *range.stop < range.start) {
    fail<ValueError>("{}: virtual offset {}, the stop, is before the start {}.", subject.op,
                     *range.stop, range.start);
  }
  HeaderWalker walker(input);
  walker.check_virtual_offset(range.start);
  const Place start{block_offset_of(range.start), 0};
  Range plain{offset_in_block_of(range.start), kUnlimited};
  if (!range.stop) return demand_from(start, plain);

  const std::int64_t last_block = block_offset_of(*range.stop);
  const Place end = walker.walk(start, {last_block, kUnlimited});
  if (end.packed == last_block) {
    if (offset_in_block_of(*range.stop) > 0) walker.check_virtual_offset(*range.stop);
    plain.last = end.plain + offset_in_block_of(*range.stop);
    return demand_from(start, plain);
  }
  std::int64_t remaining_bytes = 0;
  const Member obstacle = walker.member_at(end.packed, remaining_bytes);
  if (end.packed > last_block || remaining_bytes == 0 ||
      obstacle.kind == Member::Kind::plain_gzip) {
    throw bad_virtual_offset(subject, *range.stop);
  }
  // The stream runs into this damage, unless it finds some before.
  return demand_from(start, plain);
}

}  // namespace breakeven::detail::bgzf
