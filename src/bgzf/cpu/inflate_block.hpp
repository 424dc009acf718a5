#pragma once

#include "bgzf/block.hpp"

namespace breakeven::detail::bgzf {

enum class Fault : std::uint8_t { none, invalid_data, wrong_size, wrong_crc };

/// Inflates one block, whose DEFLATE data is at `packed`, into `block.plain_bytes` at `plain`, and
/// checks its size and CRC. The data must end in its last byte. Any thread may call it.
Fault inflate_block(const Block& block, const std::uint8_t* packed, std::uint8_t* plain);

}  // namespace breakeven::detail::bgzf
