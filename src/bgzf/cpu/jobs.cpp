#include <algorithm>
#include <cstring>
#include <numeric>

#include "bgzf/cpu/inflate_block.hpp"
#include "bgzf/kernel_task.hpp"
#include "devices/cpu/thread_pool.hpp"

namespace breakeven::detail::bgzf::cpu {
namespace {

using Text = std::span<const std::uint8_t>;

void inflate(const std::uint8_t* packed, Memory memory, Range items, Spread spread) {
  const auto* blocks = static_cast<const Block*>(memory[1]);
  auto* plain = static_cast<std::uint8_t*>(memory[2]);
  auto* is_bad = static_cast<bool*>(memory[3]);
  parallel_for(items.size(), spread, [&](Range part) {
    for (auto index = items.first + part.first; index < items.first + part.last; ++index) {
      const Block& block = blocks[index];
      is_bad[index] = inflate_block(block, packed + block.packed_offset,
                                    plain + block.plain_offset) != Fault::none;
    }
  });
}

std::uint32_t read_number(Text bytes) {
  return std::accumulate(
      bytes.rbegin(), bytes.rend(), 0U,
      [](std::uint32_t number, std::uint8_t byte) { return number << 8 | byte; });
}

/// The host follows the chain of headers instead, so this serves only the simulated device.
void find_headers(Text packed, Block* found, std::int64_t capacity, std::int64_t& count) {
  constexpr std::uint32_t kHeaderBytes = 18;
  constexpr std::uint32_t kFrameBytes = kHeaderBytes + kTrailerBytes;
  count = 0;
  for (std::size_t at = 0; at + kFrameBytes <= packed.size(); ++at) {
    const Text rest = packed.subspan(at);
    if (std::memcmp(rest.data(), "\x1f\x8b\x08\x04", 4) != 0 ||
        std::memcmp(&rest[10], "\6\0BC\2\0", 6) != 0) {
      continue;
    }
    const std::uint32_t size = read_number(rest.subspan(16, 2)) + 1;
    if (size < kFrameBytes || size > rest.size() || count++ >= capacity) continue;
    found[count - 1] = {static_cast<std::int64_t>(at + kHeaderBytes),
                        0,
                        kHeaderBytes,
                        size - kFrameBytes,
                        read_number(rest.subspan(size - 4, 4)),
                        read_number(rest.subspan(size - 8, 4))};
  }
}

/// Calls `function(tile, bytes)` for each tile of `text`.
template <class Function>
void for_each_tile(Text text, Spread spread, const Function& function) {
  parallel_for(divide_up(std::ssize(text), kTextTileBytes), spread, [&](Range tiles) {
    for (std::int64_t tile = tiles.first; tile < tiles.last; ++tile) {
      const Text rest = text.subspan(static_cast<std::size_t>(tile * kTextTileBytes));
      function(tile, rest.first(std::min<std::size_t>(rest.size(), kTextTileBytes)));
    }
  });
}

void count_lines(Text text, std::int64_t* counts, Spread spread) {
  counts[0] = 0;
  for_each_tile(text, spread, [&](std::int64_t tile, Text bytes) {
    // A narrow counter lets the loop compare whole vectors.
    std::uint16_t count = 0;
    for (const std::uint8_t byte : bytes) count += byte == '\n' ? 1 : 0;
    counts[tile + 1] = count;
  });
  std::partial_sum(counts, counts + divide_up(std::ssize(text), kTextTileBytes) + 1, counts);
}

void write_line_offsets(Text text, const std::int64_t* counts, std::int64_t* offsets,
                        Spread spread) {
  offsets[0] = 0;
  for_each_tile(text, spread, [&](std::int64_t tile, Text bytes) {
    const std::uint8_t* next = bytes.data();
    const std::uint8_t* end = next + bytes.size();
    for (std::int64_t line = counts[tile]; line < counts[tile + 1]; ++line) {
      // Shared text may have changed since it was counted.
      const void* found = std::memchr(next, '\n', static_cast<std::size_t>(end - next));
      next = found == nullptr ? end : static_cast<const std::uint8_t*>(found) + 1;
      offsets[line + 1] = next - text.data();
    }
  });
}

void write_line_numbers(Text text, const std::int64_t* counts, std::int64_t* numbers,
                        Spread spread) {
  for_each_tile(text, spread, [&](std::int64_t tile, Text bytes) {
    std::int64_t* number = numbers + tile * kTextTileBytes;
    std::int64_t count = counts[tile];
    for (const std::uint8_t byte : bytes) {
      *number++ = count;
      count += byte == '\n' ? 1 : 0;
    }
  });
}

}  // namespace

void run(const Job& job, Memory memory, Range items, double core_seconds) {
  Spread spread = spread_for(core_seconds);
  if (job.most_threads > 0) spread.width = std::min(spread.width, job.most_threads);
  const Text input(static_cast<const std::uint8_t*>(memory[0]) + job.bytes.first,
                   static_cast<std::size_t>(job.bytes.size()));
  const auto integers = [&](std::size_t port) { return static_cast<std::int64_t*>(memory[port]); };
  switch (job.kernel) {
    case Kernel::inflate:
      return inflate(input.data(), memory, items, spread);
    case Kernel::find_headers:
      return find_headers(input, static_cast<Block*>(memory[1]), job.capacity, *integers(2));
    case Kernel::count_lines:
      return count_lines(input, integers(1), spread);
    case Kernel::line_offsets:
      // Where the last line has its line feed, this entry is written again.
      integers(2)[job.capacity - 1] = job.bytes.size();
      return write_line_offsets(input, integers(1), integers(2), spread);
    case Kernel::line_numbers:
      return write_line_numbers(input, integers(1), integers(2), spread);
  }
}

}  // namespace breakeven::detail::bgzf::cpu
