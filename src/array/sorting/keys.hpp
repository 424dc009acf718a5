#pragma once

#include <cstdint>

#include "core/host_device.hpp"
#include "core/item_bits.hpp"

// Every dtype is sorted as unsigned integers. An element's *key* keeps all of its bits, so sorted
// keys can be turned back into elements. Its *rank* is the key with the two zeros made one, and all
// NaNs too. Both put NaN last, whichever way the numbers run.

namespace breakeven::detail::sorting {

/// Maps the bits of a real number to keys and ranks, in a `Word` that is at least as wide.
template <class Word>
struct KeyCode {
  Word mask;         ///< The element's bits.
  Word most;         ///< Larger bits count as this: any byte but 0 is a true bool.
  Word flip;         ///< Sets the top bit of the half that comes second.
  Word first_flip;   ///< Reverses the first half of floats, whose magnitudes fall.
  Word rotation;     ///< Moves the NaNs that this puts first to the end.
  Word first_zero;   ///< The key of the zero that comes first, or `mask` for integers.
  Word last_number;  ///< The keys after it are NaN.

  [[nodiscard]] BREAKEVEN_HOST_DEVICE Word key(Word bits) const {
    return (reverse_first_half((bits < most ? bits : most) ^ flip) - rotation) & mask;
  }
  [[nodiscard]] BREAKEVEN_HOST_DEVICE Word bits(Word key) const {
    return reverse_first_half((key + rotation) & mask) ^ flip;
  }
  [[nodiscard]] BREAKEVEN_HOST_DEVICE Word rank(Word key) const {
    const Word merged = key == first_zero && rotation != 0 ? key + 1 : key;
    return key > last_number ? last_number + 1 : merged;
  }

 private:
  [[nodiscard]] BREAKEVEN_HOST_DEVICE Word reverse_first_half(Word word) const {
    return word <= mask >> 1 ? word ^ first_flip : word;
  }
};

/// The rank of any element. Only complex numbers have a `minor` other than 0.
struct Rank {
  std::uint64_t major;
  std::uint64_t minor;

  /// Says whether this comes before `other`, or is equal to it and `wins_ties`.
  [[nodiscard]] BREAKEVEN_HOST_DEVICE bool precedes(Rank other, bool wins_ties) const {
    if (major != other.major) return major < other.major;
    return minor != other.minor ? minor < other.minor : wins_ties;
  }
};

/// Elements of any dtype, and their order.
struct Keys {
  const void* elements;
  KeyCode<std::uint64_t> code;
  int part_bytes;  ///< Of an element, or of half a complex one.
  int bit_count;   ///< No key or rank has more.
  bool is_complex;

  [[nodiscard]] BREAKEVEN_HOST_DEVICE std::uint64_t key(std::int64_t part) const {
    return code.key(load_bits(elements, part_bytes, part));
  }

  /// Complex numbers have NumPy's order: x + yj, x + nanj, nan + yj, nan + nanj.
  [[nodiscard]] BREAKEVEN_HOST_DEVICE Rank rank(std::int64_t index) const {
    if (!is_complex) return {code.rank(key(index)), 0};
    const std::uint64_t real = code.rank(key(2 * index));
    const std::uint64_t imaginary = code.rank(key(2 * index + 1));
    const std::uint64_t last = code.last_number;
    if (real > last) return {last + 2, imaginary};
    return imaginary > last ? Rank{last + 1, real} : Rank{real, imaginary};
  }
};

/// Rows that follow each other with no gaps.
struct Rows {
  std::int64_t count;
  std::int64_t length;

  [[nodiscard]] BREAKEVEN_HOST_DEVICE std::int64_t size() const { return count * length; }
};

}  // namespace breakeven::detail::sorting
