#pragma once

#include <cstdint>

#include "bgzf/block.hpp"

namespace breakeven::detail::bgzf::cuda {

/// One block with its Huffman coding undone, as `decode_tokens` leaves it for `expand_tokens`.
struct alignas(16) Tokens {
  /// A bit for each plain byte at which a token starts. A match lasts until the next one.
  std::uint32_t starts[kMostBlockBytes / 32];
  /// For each token, its literal byte or the negative of its distance.
  std::int16_t values[kMostBlockBytes];
};

}  // namespace breakeven::detail::bgzf::cuda
