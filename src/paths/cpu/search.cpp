// Highway compiles this file once for each instruction set, by including it from itself.

#include "paths/cpu/search.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "array/cpu/instruction_set.hpp"
#include "devices/cpu/thread_pool.hpp"
#include "paths/cpu/directory_states.hpp"

#ifndef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS (~(HWY_AVX2 | HWY_AVX3 | HWY_NEON | HWY_EMU128 | HWY_SCALAR))
#endif
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "paths/cpu/search.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace breakeven::detail::paths::search::HWY_NAMESPACE {

#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_NEON
namespace hn = hwy::HWY_NAMESPACE;

/// Tries every place in most names at once, by `kProbes` of the literal's bytes.
template <int kProbes>
class Finder {
 public:
  explicit Finder(const Literal& literal)
      : literal_(literal),
        first_(probe_at(0)),
        middle_(probe_at(literal.size_bytes / 2)),
        last_(probe_at(std::max(literal.size_bytes - 1, 0))) {}

  [[nodiscard]] bool finds(const char* text, int place_count) const {
    for (; HWY_UNLIKELY(place_count > kPlaces); text += kPlaces, place_count -= kPlaces) {
      if (finds_among(text, UINT64_MAX)) return true;
    }
    return finds_among(text, kFirstBits[static_cast<std::size_t>(std::max(place_count, 0))]);
  }

 private:
  using Tag = hn::CappedTag<std::uint8_t, 64>;
  static constexpr int kLanes = static_cast<int>(hn::MaxLanes(Tag()));
  /// The zeros after a section allow for 64.
  static constexpr int kPlaces = std::max(kLanes, 32);

  static constexpr auto kFirstBits = [] {
    std::array<std::uint64_t, kPlaces + 1> bits{};
    for (std::size_t count = 1; count <= kPlaces; ++count) bits[count] = 2 * bits[count - 1] + 1;
    return bits;
  }();

  struct Probe {
    hn::Vec<Tag> mask;
    hn::Vec<Tag> value;
    std::ptrdiff_t offset;

    [[nodiscard]] hn::Vec<Tag> differences(const char* text) const {
      const auto* bytes = reinterpret_cast<const std::uint8_t*>(text + offset);
      return hn::Xor(hn::And(hn::LoadU(Tag(), bytes), mask), value);
    }
  };

  [[nodiscard]] Probe probe_at(int offset) const {
    const auto byte_of = [offset](const std::uint64_t* words) {
      return static_cast<std::uint8_t>(words[offset / 8] >> offset % 8 * 8);
    };
    return {hn::Set(Tag(), byte_of(literal_.masks)), hn::Set(Tag(), byte_of(literal_.values)),
            offset};
  }

  [[nodiscard]] bool finds_among(const char* text, std::uint64_t allowed) const {
    std::uint64_t places = 0;
    for (int at = 0; at < kPlaces; at += kLanes) {
      auto differences = first_.differences(text + at);
      if constexpr (kProbes > 1) {
        differences =
            hn::Or3(differences, middle_.differences(text + at), last_.differences(text + at));
      }
      std::uint64_t bits = 0;
      hn::StoreMaskBits(Tag(), hn::Eq(differences, hn::Zero(Tag())),
                        reinterpret_cast<std::uint8_t*>(&bits));
      places |= bits << at;
    }
    places &= allowed;
    if (kProbes == 1 || literal_.size_bytes <= kProbes) return places != 0;
    for (; HWY_UNLIKELY(places != 0); places &= places - 1) {
      if (literal_.is_at(text + std::countr_zero(places))) return true;
    }
    return false;
  }

  const Literal& literal_;
  Probe first_;
  Probe middle_;
  Probe last_;
};
#else
template <int kProbes>
using Finder = WordFinder;
#endif

using TileMarks = std::array<std::uint32_t, kTileMarkWords>;

/// Marks the entries whose names hold the literal, in a loop that does nothing else. With no
/// probes, the literal is tied to an end of the name. Returns a report's flags.
template <int kProbes>
[[gnu::flatten, gnu::noinline]] Report sift(const Search& search, Range ids, TileMarks& marks) {
  // No store can change copies, so that they may stay in registers.
  const EntryView entries = search.entries;
  const Literal literal = search.pattern.literal;
  const Finder<std::max(kProbes, 1)> finder(literal);
  std::uint32_t* word = marks.data();
  for (std::int64_t first = ids.first; first < ids.last; first += kMarkBits) {
    const auto size = static_cast<int>(std::min<std::int64_t>(ids.last - first, kMarkBits));
    std::uint32_t bits = 0;
    for (int bit = 0; bit < size; ++bit) {
      RecordView record{};
      if (HWY_UNLIKELY(!entries.find_record(static_cast<std::uint32_t>(first + bit), record))) {
        return kMetBadOffset;
      }
      record.prefetch_later_ones();
      const int length = record.name_length();
      const bool holds = kProbes == 0
                             ? literal.is_in(record.name(), length, finder)
                             : finder.finds(record.name(), length - literal.size_bytes + 1);
      bits |= std::uint32_t{holds} << bit;
    }
    *word++ = bits;
  }
  return 0;
}

/// Sets the marks of some places in a tile.
void mark_all(Range places, TileMarks& marks) {
  for (std::int64_t at = places.first; at < places.last; at = (at | (kMarkBits - 1)) + 1) {
    const std::int64_t count = std::min<std::int64_t>(places.last - at, kMarkBits);
    marks[static_cast<std::size_t>(at / kMarkBits)] |= UINT32_MAX >> (kMarkBits - count)
                                                                         << at % kMarkBits;
  }
}

/// What is known of a tile's entries before the `Matcher` is asked.
struct Candidates {
  TileMarks possible{};
  TileMarks sure{};  ///< Those among them that match the pattern.
  Report flags = 0;
};

Report sift_names(const Search& search, Range ids, TileMarks& marks) {
  const Literal& literal = search.pattern.literal;
  if (literal.starts_name || literal.ends_name) return sift<0>(search, ids, marks);
  return literal.size_bytes == 1 ? sift<1>(search, ids, marks) : sift<3>(search, ids, marks);
}

Candidates candidates_by_name(const Search& search, Range ids) {
  const Literal& literal = search.pattern.literal;
  Candidates found;
  if (literal.size_bytes == 0 || search.pattern.is_for_path) {
    mark_all({0, ids.size()}, found.possible);
    return found;
  }
  found.flags = sift_names(search, ids, found.possible);
  if (literal.is_decisive && literal.state == 0) found.sure = found.possible;
  return found;
}

/// Most directories settle it for all their entries, whose records then need not be read.
Candidates candidates_by_directory(const Search& search, Range ids, DirectoryStates& states) {
  const Pattern& pattern = search.pattern;
  Candidates found;
  TileMarks needing_literal{};
  for (std::int64_t id = ids.first; id < ids.last;) {
    RecordView record{};
    const DirectoryRecord* directory =
        search.entries.find_record(static_cast<std::uint32_t>(id), record)
            ? search.entries.find_directory(record.directory())
            : nullptr;
    if (directory == nullptr) return {.flags = kMetBadOffset};
    record.prefetch_later_ones();
    const std::int64_t end = std::clamp<std::int64_t>(directory->children_end, id + 1, ids.last);
    const Range places{id - ids.first, end - ids.first};
    id = end;
    if (directory->path_length == DirectoryRecord::kPathNotStored) {
      mark_all(places, found.possible);
      continue;
    }
    const int furthest =
        states.furthest_in({reinterpret_cast<const char*>(directory + 1), directory->path_length});
    if (furthest < pattern.first_name_state) continue;
    const bool needs_literal = pattern.literal.size_bytes > 0 && furthest <= pattern.literal.state;
    mark_all(places, needs_literal ? needing_literal : found.possible);
    if (furthest == pattern.final_state && pattern.ends_with_star) mark_all(places, found.sure);
  }
  if (needing_literal == TileMarks{}) return found;
  TileMarks holding{};
  found.flags = sift_names(search, ids, holding);
  for (std::size_t word = 0; word < holding.size(); ++word) {
    found.possible[word] |= holding[word] & needing_literal[word];
  }
  return found;
}

template <int kWords>
[[gnu::flatten]] void mark_with(const Marking& marking, Range tiles) {
  const Search search = marking.search;
  const bool has_only_pattern = search.bound_count == 0 && search.types == Search::kAllTypes;
  Matcher<kWords, Finder<3>> matcher(search);
  std::optional<DirectoryStates> states;
  if (kWords == 1 && search.pattern.is_for_path) states.emplace(search.pattern);
  for (std::int64_t tile = tiles.first; tile < tiles.last; ++tile) {
    std::int64_t first = search.first_id + tile * kTileEntries;
    const Range ids{first, std::min(first + kTileEntries, search.last_id)};
    auto [marks, sure, flags] =
        states ? candidates_by_directory(search, ids, *states) : candidates_by_name(search, ids);
    int count = 0;
    for (std::size_t word = 0; word < marks.size(); ++word, first += kMarkBits) {
      const std::uint32_t settled = has_only_pattern ? sure[word] : 0;
      for (std::uint32_t left = marks[word] & ~settled; left != 0; left &= left - 1) {
        const int bit = std::countr_zero(left);
        marks[word] ^= std::uint32_t{!matcher.matches(static_cast<std::uint32_t>(first + bit))}
                       << bit;
      }
      count += std::popcount(marks[word]);
    }
    if (marking.marks != nullptr) std::ranges::copy(marks, marking.marks + tile * kTileMarkWords);
    marking.reports[tile] = static_cast<Report>(count | flags | matcher.flags());
  }
}

void mark_tiles(const Marking& marking, Range tiles) {
  if (marking.search.pattern.word_count > 1) return mark_with<kMostStateWords>(marking, tiles);
  mark_with<1>(marking, tiles);
}

}  // namespace breakeven::detail::paths::search::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace breakeven::detail::paths::search {
namespace {

constexpr double kListTileSeconds = 100e-9;

using MarkFunction = void (*)(const Marking& marking, Range tiles);

/// Returns null for an instruction set that was not compiled.
MarkFunction mark_function_for(detail::cpu::InstructionSet set) {
  switch (set) {
    case detail::cpu::InstructionSet::neon:
      return HWY_CHOOSE_NEON(mark_tiles);
    case detail::cpu::InstructionSet::avx2:
      return HWY_CHOOSE_AVX2(mark_tiles);
    case detail::cpu::InstructionSet::avx512:
      return HWY_CHOOSE_AVX3(mark_tiles);
    case detail::cpu::InstructionSet::baseline:
      break;
  }
  return nullptr;
}

}  // namespace

void mark_on_cpu(const Marking& marking, double core_seconds) {
  MarkFunction mark = mark_function_for(detail::cpu::chosen_instruction_set());
  if (mark == nullptr) mark = &HWY_STATIC_DISPATCH(mark_tiles);
  parallel_for(marking.search.tile_count(), spread_for(core_seconds),
               [&](Range tiles) { mark(marking, tiles); });
}

void list_on_cpu(const Listing& listing) {
  const Spread spread = spread_for(kListTileSeconds * static_cast<double>(listing.tile_count));
  parallel_for(listing.tile_count, spread, [&](Range tiles) {
    std::int64_t* next = listing.ids + listing.starts[tiles.first];
    for (auto word = tiles.first * kTileMarkWords; word < tiles.last * kTileMarkWords; ++word) {
      const std::int64_t first = listing.first_id + word * kMarkBits;
      for (std::uint32_t marks = listing.marks[word]; marks != 0; marks &= marks - 1) {
        *next++ = first + std::countr_zero(marks);
      }
    }
  });
}

}  // namespace breakeven::detail::paths::search
#endif
