#pragma once

#include "core/arithmetic.hpp"
#include "runtime/pool.hpp"

namespace breakeven::detail::bgzf {

/// The working memory of a GPU's launches, which take turns with it.
struct Scratch {
  detail::Block memory;
  std::int64_t blocks_per_launch = 0;  ///< Zero if there is no room for even one.
};

/// Shares the blocks evenly among the fewest launches, and halves those until they fit.
inline Scratch allocate_scratch(Backend& backend, std::int64_t block_count,
                                std::int64_t most_blocks_per_launch, std::int64_t bytes_per_block) {
  const std::int64_t launch_count = divide_up(block_count, most_blocks_per_launch);
  for (std::int64_t count = divide_up(block_count, launch_count); count > 0; count /= 2) {
    detail::Block memory = detail::Block::try_allocate(backend, count * bytes_per_block);
    if (memory.handle() != nullptr) return {std::move(memory), count};
  }
  return {};
}

}  // namespace breakeven::detail::bgzf
