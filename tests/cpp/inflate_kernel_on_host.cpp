#include <cstdlib>
#include <cstring>

#include "inflate_kernel_machine.hpp"

// The kernels need the intrinsics first.
#include "warp_intrinsics.hpp"

#include "bgzf/cuda/decode_tokens.cuh"
#include "bgzf/cuda/expand_tokens.cuh"
#include "bgzf/cuda/find_headers.cuh"
#include "bgzf/cuda/find_lines.cuh"

namespace breakeven::test {
namespace {

namespace kernels = detail::bgzf::cuda;
using emulator::launch;

class EmulatedMachine : public KernelMachine {
 public:
  std::shared_ptr<void> allocate(std::size_t size_bytes) override {
    return {std::malloc(size_bytes), std::free};
  }

  void copy(void* target, const void* source, std::size_t size_bytes) override {
    std::memcpy(target, source, size_bytes);
  }

  void inflate(const std::uint8_t* packed, const Block* blocks, std::int64_t block_count,
               std::uint8_t* plain, std::uint8_t* is_bad) override {
    const auto scratch = allocate(block_count * sizeof(kernels::Tokens));
    std::memset(scratch.get(), 0xa5, block_count * sizeof(kernels::Tokens));
    auto* tokens = static_cast<kernels::Tokens*>(scratch.get());
    launch(block_count, kernels::kDecodeThreads,
           [&] { kernels::decode_tokens(packed, blocks, tokens, is_bad); });
    launch(block_count, kernels::kExpandThreads,
           [&] { kernels::expand_tokens(blocks, tokens, plain, is_bad); });
  }

  void find_headers(const std::uint8_t* packed, std::int64_t size_bytes, Block* found,
                    std::int64_t capacity, std::int64_t* found_count) override {
    *found_count = 0;
    const std::int64_t tile_count = kernels::search_tile_count(size_bytes);
    std::vector<kernels::Sighting> sightings(capacity);
    std::vector<std::int64_t> counts(tile_count + 1, -1);
    search(size_bytes, [&] {
      kernels::find_headers(packed, size_bytes, sightings.data(), capacity, found_count,
                            counts.data());
    });
    launch(1, kernels::kAccumulateThreads,
           [&] { kernels::accumulate_counts(counts.data(), tile_count); });
    launch(kernels::listing_grid_size(capacity), kernels::kSearchThreads, [&] {
      kernels::list_blocks(packed, sightings.data(), counts.data(), found, capacity, found_count);
    });
  }

  void count_lines(const std::uint8_t* text, std::int64_t size_bytes,
                   std::int64_t* counts) override {
    search(size_bytes, [&] { kernels::count_line_feeds(text, size_bytes, counts); });
    launch(1, kernels::kAccumulateThreads,
           [&] { kernels::accumulate_counts(counts, kernels::search_tile_count(size_bytes)); });
  }

  void write_line_offsets(const std::uint8_t* text, std::int64_t size_bytes,
                          const std::int64_t* counts, std::int64_t* offsets) override {
    search(size_bytes, [&] { kernels::write_line_offsets(text, size_bytes, counts, offsets); });
  }

 private:
  static void search(std::int64_t size_bytes, const std::function<void()>& kernel) {
    launch(kernels::search_grid_size(size_bytes), kernels::kSearchThreads, kernel);
  }
};

}  // namespace

std::unique_ptr<KernelMachine> emulated_machine() { return std::make_unique<EmulatedMachine>(); }

}  // namespace breakeven::test
