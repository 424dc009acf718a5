// Highway compiles this file once for each instruction set, by including it from itself.

#include "paths/cpu/search.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>

#include "array/cpu/instruction_set.hpp"
#include "devices/cpu/thread_pool.hpp"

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

/// Tries every place in most names at once, by three of the literal's bytes.
class Finder {
 public:
  explicit Finder(const Literal& literal)
      : literal_(literal),
        first_(probe_at(0)),
        middle_(probe_at(literal.size_bytes / 2)),
        last_(probe_at(std::max(literal.size_bytes - 1, 0))) {}

  [[nodiscard]] bool finds(const char* text, int place_count) const {
    for (;; text += kPlaces, place_count -= kPlaces) {
      std::uint64_t places = likely_places(reinterpret_cast<const std::uint8_t*>(text));
      places &= UINT64_MAX >> (64 - std::min(place_count, kPlaces));
      if (literal_.size_bytes > 3) {
        while (places != 0 && !literal_.is_at(text + std::countr_zero(places))) {
          places &= places - 1;
        }
      }
      if (place_count <= kPlaces) return places != 0;
      if (places != 0) return true;
    }
  }

 private:
  using Tag = hn::CappedTag<std::uint8_t, 64>;
  static constexpr int kLanes = static_cast<int>(hn::MaxLanes(Tag()));
  /// The zeros after a section allow for 64.
  static constexpr int kPlaces = std::max(kLanes, 32);

  struct Probe {
    hn::Vec<Tag> mask;
    hn::Vec<Tag> value;
    int offset;

    [[nodiscard]] hn::Vec<Tag> differences(const std::uint8_t* text) const {
      return hn::Xor(hn::And(hn::LoadU(Tag(), text + offset), mask), value);
    }
  };

  [[nodiscard]] Probe probe_at(int offset) const {
    return {hn::Set(Tag(), reinterpret_cast<const std::uint8_t*>(literal_.masks)[offset]),
            hn::Set(Tag(), reinterpret_cast<const std::uint8_t*>(literal_.values)[offset]), offset};
  }

  [[nodiscard]] std::uint64_t likely_places(const std::uint8_t* text) const {
    std::uint64_t places = 0;
    for (int at = 0; at < kPlaces; at += kLanes) {
      const auto differences =
          hn::Or3(first_.differences(text + at), middle_.differences(text + at),
                  last_.differences(text + at));
      std::uint64_t bits = 0;
      hn::StoreMaskBits(Tag(), hn::Eq(differences, hn::Zero(Tag())),
                        reinterpret_cast<std::uint8_t*>(&bits));
      places |= bits << at;
    }
    return places;
  }

  const Literal& literal_;
  Probe first_;
  Probe middle_;
  Probe last_;
};
#else
using Finder = WordFinder;
#endif

template <int kWords>
[[gnu::flatten]] void mark_with(const Marking& arguments, Range tiles) {
  // No store can change a copy, so that its members may stay in registers.
  const Search search = arguments.search;
  Matcher<kWords, Finder> matcher(search);
  for (std::int64_t tile = tiles.first; tile < tiles.last; ++tile) {
    int count = 0;
    for (std::int64_t word = tile * kTileMarkWords; word < (tile + 1) * kTileMarkWords; ++word) {
      const std::int64_t first = search.first_id + word * kMarkBits;
      const std::int64_t size = std::min<std::int64_t>(search.last_id - first, kMarkBits);
      std::uint32_t marks = 0;
      for (int bit = 0; bit < size; ++bit) {
        marks |= std::uint32_t{matcher.matches(static_cast<std::uint32_t>(first + bit))} << bit;
      }
      count += std::popcount(marks);
      if (arguments.marks != nullptr) arguments.marks[word] = marks;
    }
    arguments.reports[tile] = static_cast<Report>(count | matcher.flags());
  }
}

void mark_tiles(const Marking& arguments, Range tiles) {
  if (arguments.search.pattern.word_count > 1) return mark_with<kMostStateWords>(arguments, tiles);
  mark_with<1>(arguments, tiles);
}

}  // namespace breakeven::detail::paths::search::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace breakeven::detail::paths::search {
namespace {

constexpr double kListTileSeconds = 100e-9;

using MarkFunction = void (*)(const Marking& arguments, Range tiles);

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

void mark_on_cpu(const Marking& arguments, double core_seconds) {
  MarkFunction mark = mark_function_for(detail::cpu::chosen_instruction_set());
  if (mark == nullptr) mark = &HWY_STATIC_DISPATCH(mark_tiles);
  parallel_for(arguments.search.tile_count(), spread_for(core_seconds),
               [&](Range tiles) { mark(arguments, tiles); });
}

void list_on_cpu(const Listing& arguments) {
  const Spread spread = spread_for(kListTileSeconds * static_cast<double>(arguments.tile_count));
  parallel_for(arguments.tile_count, spread, [&](Range tiles) {
    std::int64_t* next = arguments.ids + arguments.starts[tiles.first];
    for (auto word = tiles.first * kTileMarkWords; word < tiles.last * kTileMarkWords; ++word) {
      const std::int64_t first = arguments.first_id + word * kMarkBits;
      for (std::uint32_t marks = arguments.marks[word]; marks != 0; marks &= marks - 1) {
        *next++ = first + std::countr_zero(marks);
      }
    }
  });
}

}  // namespace breakeven::detail::paths::search
#endif
