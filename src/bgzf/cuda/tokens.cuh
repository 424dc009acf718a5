#pragma once

#include <cstdint>

#include "bgzf/block.hpp"

namespace breakeven::detail::bgzf::cuda {

/// A token is a literal byte, or a match's distance plus this.
inline constexpr int kLastLiteral = 255;

/// One block with its Huffman coding undone, as `decode_tokens` leaves it for `expand_tokens`.
struct alignas(16) Tokens {
  /// A bit for each plain byte at which a token starts. A match lasts until the next one.
  std::uint32_t starts[kMostBlockBytes / 32];
  std::uint16_t values[kMostBlockBytes];
};

}  // namespace breakeven::detail::bgzf::cuda
