#pragma once

#include "bgzf/block.hpp"
#include "bgzf/cuda/collectives.cuh"

namespace breakeven::detail::bgzf::cuda {

inline constexpr int kUnitBits = 64;

/// A block's DEFLATE data in device memory, read in aligned units. Bits count from the first unit,
/// which may begin in the block's header, as the last may end in its trailer.
struct BitStream {
  const uint2* units;
  int first_bit;
  int end_bit;

  __device__ static BitStream of(const std::uint8_t* packed, const Block& block) {
    const std::uint8_t* data = packed + block.packed_offset;
    const int skipped = static_cast<int>(reinterpret_cast<std::uintptr_t>(data) % sizeof(uint2));
    return {reinterpret_cast<const uint2*>(data - skipped), 8 * skipped,
            8 * (skipped + static_cast<int>(block.packed_bytes))};
  }

  /// Zero past the end, so a decoder need only check its position once it has finished.
  __device__ uint2 unit(int index) const {
    return index * kUnitBits < end_bit ? __ldg(units + index) : uint2{0, 0};
  }

  __device__ std::uint8_t byte(int index) const {
    return __ldg(reinterpret_cast<const std::uint8_t*>(units) + index);
  }
};

}  // namespace breakeven::detail::bgzf::cuda
