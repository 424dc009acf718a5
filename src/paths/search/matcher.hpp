#pragma once

#include <cstddef>
#include <cstdint>

#include "paths/entry_view.hpp"
#include "paths/search/pattern.hpp"

// Decides which entries meet a query, on any device. nvcc compiles this too, as C++17.
//
// A search marks each match with a bit, and reports on each tile of entries. The host adds up the
// reports, and a second stage turns the marks into ids.

namespace breakeven::detail::paths::search {

inline constexpr int kMarkBits = 32;
inline constexpr int kTileEntries = 512;
inline constexpr int kTileMarkWords = kTileEntries / kMarkBits;

/// A tile's report is the number of its matches, and these flags.
using Report = std::uint16_t;
inline constexpr Report kMetBadOffset = 0x8000;
/// The search has to be repeated with the states in the directories whose paths are not stored.
inline constexpr Report kMetDeepDirectory = 0x4000;

/// A field has to be known, and to lie between two values, inclusive.
struct Bound {
  Field field;
  FieldView view;
  std::int64_t least;
  std::int64_t most;
};

struct Search {
  static constexpr int kMostBounds = 4;
  static constexpr unsigned kAllTypes = 0xFF;

  std::int64_t first_id;
  std::int64_t last_id;  ///< Exclusive.
  EntryView entries;
  unsigned types;  ///< A bit for each `Type` that matches.
  int bound_count;
  Bound bounds[kMostBounds];
  bool has_pattern;
  Pattern pattern;

  [[nodiscard]] BREAKEVEN_HOST_DEVICE bool reads_records() const {
    return has_pattern || types != kAllTypes;
  }
  [[nodiscard]] BREAKEVEN_HOST_DEVICE std::int64_t tile_count() const {
    return (last_id - first_id + kTileEntries - 1) / kTileEntries;
  }
};

/// What the first stage reads and writes.
struct Marking {
  Search search;
  Report* reports;
  std::uint32_t* marks;  ///< Null if only the number of matches is wanted.
};

/// What the second stage reads and writes.
struct Listing {
  std::int64_t first_id;
  std::int64_t tile_count;
  const std::uint32_t* marks;
  const std::uint32_t* starts;  ///< For each tile, the number of matches before it.
  std::int64_t* ids;
};

/// Tests entries one by one, and remembers what it found out about the last one's directory.
template <int kWords, class Finder = WordFinder>
class Matcher {
 public:
  BREAKEVEN_HOST_DEVICE explicit Matcher(const Search& search)
      : search_(search), finder_(search.pattern.literal) {
    in_directory_.start(search.pattern);
  }

  BREAKEVEN_HOST_DEVICE bool matches(std::uint32_t id) {
    for (int index = 0; index < search_.bound_count; ++index) {
      const Bound& bound = search_.bounds[index];
      const std::uint64_t code = bound.view.code_of(id);
      const std::int64_t value = bound.view.value_of(code);
      if (code == 0 || value < bound.least || value > bound.most) return false;
    }
    if (!search_.reads_records()) return true;
    RecordView record{};
    if (!search_.entries.find_record(id, record)) return refuse(kMetBadOffset);
#ifndef __CUDA_ARCH__
    record.prefetch_later_ones();
#endif
    if ((search_.types >> (record.kind() & kTypeMask) & 1) == 0) return false;
    if (!search_.has_pattern) return true;
    if (search_.pattern.is_for_path && record.directory() != directory_text_) {
      directory_text_ = record.directory();
      furthest_ = enter(record.directory()) ? in_directory_.furthest(search_.pattern) : -1;
    }
    return matches_name(record.name(), record.name_length());
  }

  /// The flags of a report, for all entries so far.
  [[nodiscard]] BREAKEVEN_HOST_DEVICE Report flags() const { return flags_; }

 private:
  BREAKEVEN_HOST_DEVICE bool refuse(Report flag) {
    flags_ |= flag;
    return false;
  }

  BREAKEVEN_HOST_DEVICE bool enter(std::uint32_t text) {
    const Pattern& pattern = search_.pattern;
    const DirectoryRecord* directory = search_.entries.find_directory(text);
    if (directory == nullptr) return refuse(kMetBadOffset);
    if (directory->path_length != DirectoryRecord::kPathNotStored) {
      in_directory_.start_in(pattern, reinterpret_cast<const char*>(directory + 1),
                             static_cast<int>(directory->path_length));
      return true;
    }
    const std::uint64_t* texts = pattern.intervals() + pattern.interval_count;
    const std::size_t count = pattern.deep_directory_count;
    const std::size_t index = find_key(texts, count, text);
    if (count == 0 || texts[index] != text) return refuse(kMetDeepDirectory);
    in_directory_.assign(pattern, texts + count + index * pattern.word_count);
    return true;
  }

  BREAKEVEN_HOST_DEVICE bool matches_name(const char* name, int length) const {
    const Pattern& pattern = search_.pattern;
    if (furthest_ < pattern.first_name_state) return false;
    if (furthest_ == pattern.final_state && pattern.ends_with_star) return true;
    if (pattern.literal.size_bytes > 0 && furthest_ <= pattern.literal.state) {
      if (!pattern.literal.is_in(name, length, finder_)) return false;
      if (pattern.literal.is_decisive && furthest_ == pattern.literal.state) return true;
    }
    States<kWords> states;
    states.assign(pattern, in_directory_.words);
    states.take(pattern, name, length);
    return states.furthest(pattern) == pattern.final_state;
  }

  const Search& search_;
  Finder finder_;
  std::int64_t directory_text_ = -1;
  States<kWords> in_directory_;
  int furthest_ = 0;
  Report flags_ = 0;
};

}  // namespace breakeven::detail::paths::search
