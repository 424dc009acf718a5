#pragma once

#include <array>
#include <cstdint>
#include <functional>

// Runs a CUDA kernel's source on the host, with a fiber for each thread.

namespace breakeven::test::emulator {

struct Index {
  unsigned x;
};

inline Index thread_index;
inline Index block_index;
inline Index threads_per_block;
inline Index blocks_per_grid;

using LaneValues = std::array<std::uint64_t, 32>;

/// Waits for the whole warp, and returns what each lane gave.
const LaneValues& exchange_in_warp(std::uint64_t value);

/// Waits for the whole thread block, and returns whether any thread gave true.
bool any_in_block(bool value);

/// Runs `kernel` as each thread of each block. Threads take turns in an order that keeps changing,
/// so that a missing barrier shows. Throws if some wait for others that never come.
void launch(unsigned grid_size, unsigned thread_count, const std::function<void()>& kernel);

}  // namespace breakeven::test::emulator
