#pragma once

#include <cstddef>
#include <cstdint>

namespace breakeven::detail::sorting {

/// Unsigned integers of 4 or 8 bytes, and room for as many. A sort may swap the two.
struct Words {
  void* current;
  void* spare;
  std::int64_t count;
  int word_bytes;
};

/// Queues CUB's radix sort, and returns the `cudaError_t`. With no `memory`, it only sets
/// `size_bytes` to what it needs.
int queue_radix_sort(Words& words, int first_bit, int last_bit, void* memory,
                     std::size_t& size_bytes, void* stream);

}  // namespace breakeven::detail::sorting
