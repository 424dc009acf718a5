#pragma once

#include <cstddef>
#include <cstdint>

#include "paths/entry_view.hpp"

// Matches text against a compiled pattern, on any device. nvcc compiles this too, as C++17.
//
// A pattern is a row of steps, each of which takes one character from a set, with stars between
// them. State i means that i steps have been taken. All states advance at once, as the bits of a
// number, so the time is linear in the text, and a directory's states serve all of its entries.

namespace breakeven::detail::paths::search {

inline constexpr int kLongestPattern = 2048;
/// There is a state before the first step, and a path's pattern may gain a leading slash.
inline constexpr int kMostStateWords = (kLongestPattern + 2 + 63) / 64;

inline constexpr std::uint32_t kAsciiCount = 128;
/// A byte that is part of no UTF-8 character stands for this plus its value, as in Python.
inline constexpr std::uint32_t kStrayBytes = 0xDC00;
inline constexpr std::uint32_t kCharacterCount = 0x110000;

struct Character {
  std::uint32_t code;
  int size_bytes;
};

/// Reads the first of the characters in `length` bytes.
BREAKEVEN_HOST_DEVICE inline Character read_character(const char* text, int length,
                                                      bool is_bytewise) {
  const std::uint32_t lead = static_cast<std::uint8_t>(text[0]);
  if (lead < kAsciiCount) return {lead, 1};
  const Character stray{kStrayBytes + lead, 1};
  const int size_bytes = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
  if (is_bytewise || lead < 0xC2 || lead > 0xF4 || size_bytes > length) return stray;
  std::uint32_t code = lead & 0x7FU >> size_bytes;
  for (int at = 1; at < size_bytes; ++at) {
    const std::uint32_t byte = static_cast<std::uint8_t>(text[at]);
    if ((byte & 0xC0) != 0x80) return stray;
    code = code << 6 | (byte & 0x3F);
  }
  const bool is_overlong = code < (size_bytes == 4 ? 0x10000U : size_bytes == 3 ? 0x800U : 0U);
  const bool is_surrogate = code >= 0xD800 && code < 0xE000;
  if (is_overlong || is_surrogate || code >= kCharacterCount) return stray;
  return {code, size_bytes};
}

/// Returns the index of the last of `count` ascending keys that is at most `key`, or 0.
BREAKEVEN_HOST_DEVICE inline std::size_t find_key(const std::uint64_t* keys, std::size_t count,
                                                  std::uint64_t key) {
  std::size_t first = 0;
  for (; count > 1; count -= count / 2) {
    if (keys[first + count / 2] <= key) first += count / 2;
  }
  return first;
}

BREAKEVEN_HOST_DEVICE inline int highest_bit(std::uint64_t bits) {
#ifdef __CUDA_ARCH__
  return 63 - __clzll(static_cast<long long>(bits));
#else
  return 63 - __builtin_clzll(bits);
#endif
}

/// Bytes that a name has to hold, which are much quicker to look for than the pattern.
struct Literal {
  static constexpr int kMostBytes = 16;

  /// A byte fits if it equals its value in the bits of its mask. Masks are zero past the end.
  std::uint64_t values[2];
  std::uint64_t masks[2];
  int size_bytes;
  bool starts_name;
  bool ends_name;
  int state;         ///< The one before its first step.
  bool is_decisive;  ///< From that state, every name that holds it matches.

  [[nodiscard]] BREAKEVEN_HOST_DEVICE bool is_at(const char* text) const {
    return (load_eight(text) & masks[0]) == values[0] &&
           (size_bytes <= 8 || (load_eight(text + 8) & masks[1]) == values[1]);
  }

  template <class Finder>
  [[nodiscard]] BREAKEVEN_HOST_DEVICE bool is_in(const char* name, int length,
                                                 const Finder& finder) const {
    const int spare_bytes = length - size_bytes;
    if (spare_bytes < 0) return false;
    if (starts_name) return (!ends_name || spare_bytes == 0) && is_at(name);
    return ends_name ? is_at(name + spare_bytes) : finder.finds(name, spare_bytes + 1);
  }
};

/// Looks for a literal four places at a time. A device may have a quicker class like it.
class WordFinder {
 public:
  BREAKEVEN_HOST_DEVICE explicit WordFinder(const Literal& literal) : literal_(literal) {}

  /// Says whether the literal starts at one of the first `place_count` bytes of `text`.
  [[nodiscard]] BREAKEVEN_HOST_DEVICE bool finds(const char* text, int place_count) const {
    const auto mask = static_cast<std::uint32_t>(literal_.masks[0]);
    const auto value = static_cast<std::uint32_t>(literal_.values[0]);
    // Aligned words cost a GPU one load each.
    int at = -static_cast<int>(reinterpret_cast<std::uintptr_t>(text) % 4);
    std::uint64_t window = std::uint64_t{load_word(text + at)} << 32;
    // With one way out of the loop, a warp's lanes go on together.
    bool is_found = false;
    for (; at < place_count; at += 4) {
      window = window >> 32 | std::uint64_t{load_word(text + at + 4)} << 32;
      const auto begins_at = [&](int skew) {
        return (static_cast<std::uint32_t>(window >> 8 * skew) & mask) == value;
      };
      if (!begins_at(0) && !begins_at(1) && !begins_at(2) && !begins_at(3)) continue;
      for (int skew = 0; skew < 4; ++skew) {
        is_found |= begins_at(skew) && at + skew >= 0 && at + skew < place_count &&
                    (literal_.size_bytes <= 4 || literal_.is_at(text + at + skew));
      }
    }
    return is_found;
  }

 private:
  const Literal& literal_;
};

struct Pattern {
  /// In order: the states that a star follows; for each ASCII character and then each interval of
  /// others, the states that it can lead to; each interval's first character; the offsets in
  /// `texts`, over 4, of the directories whose paths are not stored; the states in each of those.
  const std::uint64_t* tables;
  int word_count;  ///< Of a set of states.
  std::uint32_t interval_count;
  std::uint32_t deep_directory_count;

  int final_state;
  int first_name_state;  ///< From an earlier one, a slash has yet to come.
  bool ends_with_star;
  bool is_bytewise;
  bool is_for_path;
  Literal literal;

  [[nodiscard]] BREAKEVEN_HOST_DEVICE const std::uint64_t* intervals() const {
    return tables + std::size_t{1 + kAsciiCount + interval_count} * word_count;
  }
};

/// `kWords` is 1, which keeps the set in a register, or `kMostStateWords`.
template <int kWords>
struct States {
  std::uint64_t words[kWords];

  BREAKEVEN_HOST_DEVICE static int word_count(const Pattern& pattern) {
    return kWords == 1 ? 1 : pattern.word_count;
  }

  BREAKEVEN_HOST_DEVICE void start(const Pattern& pattern) {
    words[0] = 1;
    for (int word = 1; word < word_count(pattern); ++word) words[word] = 0;
  }

  BREAKEVEN_HOST_DEVICE void assign(const Pattern& pattern, const std::uint64_t* source) {
    for (int word = 0; word < word_count(pattern); ++word) words[word] = source[word];
  }

  /// Takes an ASCII character, or one from the interval `row - kAsciiCount`.
  BREAKEVEN_HOST_DEVICE void take(const Pattern& pattern, std::size_t row) {
    const std::uint64_t* reachable = pattern.tables + (1 + row) * word_count(pattern);
    std::uint64_t carry = 0;
    for (int word = 0; word < word_count(pattern); ++word) {
      const std::uint64_t old = words[word];
      words[word] = ((old << 1 | carry) & reachable[word]) | (old & pattern.tables[word]);
      carry = old >> 63;
    }
  }

  BREAKEVEN_HOST_DEVICE void take(const Pattern& pattern, const char* text, int length) {
    for (const char* end = text + length; text < end; ++text) {
      std::size_t row = static_cast<std::uint8_t>(*text);
      if (row >= kAsciiCount) {
        const Character character =
            read_character(text, static_cast<int>(end - text), pattern.is_bytewise);
        row = kAsciiCount + find_key(pattern.intervals(), pattern.interval_count, character.code);
        text += character.size_bytes - 1;
      }
      take(pattern, row);
    }
  }

  /// Takes "/", and then a directory's stored path and another slash, unless it is the root.
  BREAKEVEN_HOST_DEVICE void start_in(const Pattern& pattern, const char* path, int length) {
    start(pattern);
    take(pattern, '/');
    take(pattern, path, length);
    if (length > 0) take(pattern, '/');
  }

  /// Returns the furthest state, or -1 if there is none.
  [[nodiscard]] BREAKEVEN_HOST_DEVICE int furthest(const Pattern& pattern) const {
    int state = -1;
    for (int word = 0; word < word_count(pattern); ++word) {
      if (words[word] != 0) state = 64 * word + highest_bit(words[word]);
    }
    return state;
  }
};

}  // namespace breakeven::detail::paths::search
