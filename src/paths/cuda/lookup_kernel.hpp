#pragma once

#include <cstdint>

#include "paths/packed_batch.hpp"
#include "paths/tree.hpp"

namespace breakeven::detail::paths::cuda {

inline constexpr int kLookupThreads = 256;

/// What `look_up_paths` works on. Pointers are to device memory.
struct LookupArguments {
  Tree tree;  ///< Its keys are not used: the kernel makes them from `hash_seed`.
  std::uint64_t hash_seed;
  PackedBatch batch;
  std::int64_t first_path;  ///< A multiple of `kTilePaths`.
  std::int64_t last_path;
  bool follows;
  std::int64_t* answers;  ///< For each path of the batch.
  std::uint8_t* faults;   ///< For each tile of the batch.
};

}  // namespace breakeven::detail::paths::cuda
