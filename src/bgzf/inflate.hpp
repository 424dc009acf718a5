#pragma once

#include <optional>
#include <span>
#include <vector>

#include "bgzf/block.hpp"
#include "breakeven/array.hpp"

// Hands blocks to the runtime. `packed` is a contiguous uint8 array of one axis, on any device; it
// may share foreign memory.

namespace breakeven::detail::bgzf {

struct InflateOptions {
  Device device;
  /// The plain bytes are about to be read on the host, so devices may share the work.
  bool is_read_on_host = false;
  /// Limits the CPU's threads; zero means `thread_count()`.
  int most_threads = 0;
};

struct Inflated {
  Array plain;  ///< uint8. The bytes of the first bad block, and of all after it, are unspecified.
  std::optional<std::size_t> first_bad_block;  ///< The CPU rejects it too, and can say why.
};

/// Inflates and verifies `blocks`, which lie inside `packed` in order, and whose plain bytes follow
/// each other from offset 0. None is larger than `kMostBlockBytes`.
Inflated inflate(const Array& packed, std::span<const Block> blocks, const InflateOptions& options);

/// Finds the blocks of an array that a GPU holds, without bringing it to the host. Returns nothing
/// unless all of it is well-formed blocks with the usual 18-byte header; the host must then look.
std::optional<std::vector<Block>> find_blocks_on_device(const Array& packed);

}  // namespace breakeven::detail::bgzf
