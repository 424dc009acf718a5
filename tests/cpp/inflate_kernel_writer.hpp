#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

namespace breakeven::test {

/// Writes DEFLATE data exactly as told, valid or not, and keeps what a lax decoder would make of
/// it.
class DeflateWriter {
 public:
  using Lengths = std::vector<int>;
  /// Symbols of the code in which code lengths are sent, each with the value of its extra bits.
  using LengthSymbols = std::vector<std::pair<int, int>>;

  std::vector<std::uint8_t> packed;
  std::vector<std::uint8_t> plain;

  DeflateWriter& bits(unsigned value, int count) {
    for (int bit = 0; bit < count; ++bit, ++bit_count_) {
      if (bit_count_ % 8 == 0) packed.push_back(0);
      packed.back() |= (value >> bit & 1) << bit_count_ % 8;
    }
    return *this;
  }

  DeflateWriter& stored(bool is_final, const std::vector<std::uint8_t>& bytes,
                        unsigned complement_error = 0) {
    bits(is_final, 3).bits(0, -bit_count_ & 7);
    bits(bytes.size(), 16).bits(~bytes.size() ^ complement_error, 16);
    for (const std::uint8_t byte : bytes) bits(byte, 8);
    plain.insert(plain.end(), bytes.begin(), bytes.end());
    return *this;
  }

  DeflateWriter& fixed(bool is_final) {
    Lengths lengths(288, 8);
    std::fill(&lengths[144], &lengths[256], 9);
    std::fill(&lengths[256], &lengths[280], 7);
    literals_ = Code(lengths);
    distances_ = Code(Lengths(32, 5));
    return bits(is_final, 1).bits(1, 2);
  }

  /// By default the lengths are sent one by one, in a code that has every symbol.
  DeflateWriter& dynamic(bool is_final, const Lengths& literals, const Lengths& distances,
                         LengthSymbols symbols = {},
                         const Lengths& length_lengths = {4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 5,
                                                          5, 5, 5, 5, 5}) {
    literals_ = Code(literals);
    distances_ = Code(distances);
    if (symbols.empty()) {
      for (const int length : literals) symbols.emplace_back(length, 0);
      for (const int length : distances) symbols.emplace_back(length, 0);
    }
    const int order[] = {16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15};
    int sent_count = 19;
    while (sent_count > 4 && length_lengths[order[sent_count - 1]] == 0) --sent_count;
    bits(is_final, 1).bits(2, 2).bits(literals.size() - 257, 5).bits(distances.size() - 1, 5);
    bits(sent_count - 4, 4);
    for (int index = 0; index < sent_count; ++index) bits(length_lengths[order[index]], 3);
    const Code length_code(length_lengths);
    for (const auto& [symbol, extra] : symbols) {
      put(length_code, symbol).bits(extra, symbol < 16 ? 0 : symbol < 18 ? symbol - 14 : 7);
    }
    return *this;
  }

  DeflateWriter& symbol(int value) { return put(literals_, value); }
  DeflateWriter& end() { return symbol(256); }

  DeflateWriter& literal(int value, int count = 1) {
    plain.insert(plain.end(), count, value);
    while (count-- > 0) symbol(value);
    return *this;
  }

  /// Both symbols count from 0. `extra` gives the extra bits of both. Before the start lie zeros.
  DeflateWriter& match(int length_symbol, int distance_symbol, unsigned extra = 0) {
    symbol(257 + length_symbol).bits(extra, length_bits(length_symbol));
    put(distances_, distance_symbol).bits(extra, distance_bits(distance_symbol));
    const std::size_t distance = distance_of(distance_symbol, extra);
    for (int left = length_of(length_symbol, extra); left > 0; --left) {
      plain.push_back(distance <= plain.size() ? plain[plain.size() - distance] : 0);
    }
    return *this;
  }

  static int length_of(int symbol, unsigned extra) {
    return symbol == 28 ? 258 : value_of(3, symbol, extra, length_bits);
  }

  static int distance_of(int symbol, unsigned extra) {
    return value_of(1, symbol, extra, distance_bits);
  }

 private:
  struct Code {
    Lengths lengths;
    std::vector<unsigned> words;

    explicit Code(Lengths given = {}) : lengths(std::move(given)), words(lengths.size()) {
      unsigned next = 0;
      for (int length = 1; length <= 15; ++length, next *= 2) {
        for (std::size_t symbol = 0; symbol < lengths.size(); ++symbol) {
          if (lengths[symbol] == length) words[symbol] = next++;
        }
      }
    }
  };

  static int length_bits(int symbol) { return symbol < 8 || symbol >= 28 ? 0 : symbol / 4 - 1; }
  static int distance_bits(int symbol) { return symbol < 4 || symbol >= 30 ? 0 : symbol / 2 - 1; }

  /// Each symbol's values follow on from those of the one before.
  static int value_of(int first, int symbol, unsigned extra, int (*extra_bits)(int)) {
    for (int earlier = 0; earlier < symbol; ++earlier) first += 1 << extra_bits(earlier);
    return first + static_cast<int>(extra % (1u << extra_bits(symbol)));
  }

  DeflateWriter& put(const Code& code, int symbol) {
    for (int bit = code.lengths[symbol] - 1; bit >= 0; --bit) bits(code.words[symbol] >> bit, 1);
    return *this;
  }

  Code literals_;
  Code distances_;
  int bit_count_ = 0;
};

}  // namespace breakeven::test
