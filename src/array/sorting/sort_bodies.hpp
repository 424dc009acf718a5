#pragma once

#include <cstdint>

#include "array/sorting/keys.hpp"
#include "core/host_device.hpp"
#include "core/item_bits.hpp"

// The steps of a sort around the radix sort of words. Each is called once for each element, and
// neighbouring calls take neighbouring elements.

namespace breakeven::detail::sorting {

struct WriteKeys {
  Keys keys;
  void* words;
  int word_bytes;

  BREAKEVEN_HOST_DEVICE void operator()(std::int64_t index) const {
    store_bits(words, word_bytes, index, keys.key(index));
  }
};

/// Turns sorted keys back into elements, and tells if equal ones differ in their bits.
struct WriteElements {
  Keys keys;
  const void* words;
  int word_bytes;
  void* sorted;
  int* has_unlike_ties;  ///< May be null. All that write it write 1.

  BREAKEVEN_HOST_DEVICE void operator()(std::int64_t index) const {
    const std::uint64_t key = load_bits(words, word_bytes, index);
    store_bits(sorted, keys.part_bytes, index, keys.code.bits(key));
    if (has_unlike_ties == nullptr || index == 0) return;
    const std::uint64_t before = load_bits(words, word_bytes, index - 1);
    if (before != key && keys.code.rank(before) == keys.code.rank(key)) *has_unlike_ties = 1;
  }
};

/// What elements are ordered by, from the least significant.
enum class Field : std::uint8_t { minor, major, row };

/// Puts a field, from `first_bit` up, above the position that is in each word's low bits.
struct PackWords {
  Keys keys;
  std::int64_t row_length;
  std::uint64_t* words;
  int position_bit_count;
  Field field;
  int first_bit;
  bool is_first;  ///< The words hold nothing yet.

  BREAKEVEN_HOST_DEVICE void operator()(std::int64_t index) const {
    const std::uint64_t mask = (std::uint64_t{1} << position_bit_count) - 1;
    const auto position = is_first ? index : static_cast<std::int64_t>(words[index] & mask);
    std::uint64_t value = 0;
    if (field == Field::row) {
      value = static_cast<std::uint64_t>(position / row_length);
    } else {
      const Rank rank = keys.rank(position);
      value = field == Field::major ? rank.major : rank.minor;
    }
    words[index] = value >> first_bit << position_bit_count | static_cast<std::uint64_t>(position);
  }
};

struct UnpackPositions {
  const std::uint64_t* words;
  int position_bit_count;
  Rows rows;
  std::int64_t* positions;  ///< May be `words`.

  BREAKEVEN_HOST_DEVICE void operator()(std::int64_t index) const {
    const std::uint64_t mask = (std::uint64_t{1} << position_bit_count) - 1;
    const auto position = static_cast<std::int64_t>(words[index] & mask);
    positions[index] = rows.count == 1 ? position : position % rows.length;
  }
};

struct WriteRanks {
  Keys keys;
  std::uint64_t* ranks;

  BREAKEVEN_HOST_DEVICE void operator()(std::int64_t index) const {
    ranks[index] = keys.rank(index).major;
  }
};

/// Sorts short rows in one pass: an element's place is the number of those that precede it. The
/// threads of a row read the same ranks at the same time, from cache.
struct PlaceByCounting {
  const std::uint64_t* ranks;
  int row_length;
  std::int64_t* positions;

  BREAKEVEN_HOST_DEVICE void operator()(std::int64_t index) const {
    const auto own = static_cast<int>(index % row_length);
    const std::uint64_t* row = ranks + (index - own);
    const std::uint64_t rank = row[own];
    int place = 0;
    for (int other = 0; other < row_length; ++other) {
      place += (other < own ? row[other] <= rank : row[other] < rank) ? 1 : 0;
    }
    positions[index - own + place] = own;
  }
};

/// Takes the elements of each row in the order of `positions`.
struct TakeInOrder {
  Keys keys;
  Rows rows;
  const std::int64_t* positions;
  void* sorted;

  BREAKEVEN_HOST_DEVICE void operator()(std::int64_t index) const {
    const std::int64_t row_start = rows.count == 1 ? 0 : index - index % rows.length;
    const std::int64_t source = row_start + positions[index];
    const int part_count = keys.is_complex ? 2 : 1;
    for (int part = 0; part < part_count; ++part) {
      store_bits(sorted, keys.part_bytes, index * part_count + part,
                 load_bits(keys.elements, keys.part_bytes, source * part_count + part));
    }
  }
};

}  // namespace breakeven::detail::sorting
