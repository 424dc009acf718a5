#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace breakeven::test {

/// DEFLATE data, and what its block declares. A bad case declares what a lax decoder would give, so
/// that the CRC does not hide a missing check.
struct InflateCase {
  std::string name;
  std::vector<std::uint8_t> packed;
  std::vector<std::uint8_t> plain;
  bool is_valid = true;
  std::uint32_t crc_error = 0;
};

/// What zlib makes of `packed`, if that is one whole stream that fits a block.
std::optional<std::vector<std::uint8_t>> inflate_with_zlib(const std::vector<std::uint8_t>& packed);

/// The edges of the format, from both sides.
std::vector<InflateCase> edge_cases();
/// Valid blocks that are as much work as can be.
std::vector<InflateCase> laborious_cases();
/// Several kinds of data through zlib's strategies and libdeflate's levels.
std::vector<InflateCase> compressed_cases();
/// Valid blocks of random tokens in random codes.
std::vector<InflateCase> random_cases(unsigned seed, int count);
/// Damaged copies of random and compressed blocks, of which zlib still accepts some.
std::vector<InflateCase> mutated_cases(unsigned seed, int count);

}  // namespace breakeven::test
