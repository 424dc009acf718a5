#pragma once

#include <cuda_runtime_api.h>

#include "bgzf/block.hpp"

// The CUDA kernels for BGZF. Pointers are to device memory and may have any alignment that their
// type allows. Each call queues its work on `stream`, on the current device, and returns at once.

namespace breakeven::detail::bgzf::cuda {

/// Loads the kernels and their tables on the current device. Call it before the others; any thread
/// may. It fails on a GPU that cannot run them.
cudaError_t prepare_kernels();

/// The scratch memory that `launch_inflate` needs for each block, a multiple of 256 or zero.
std::int64_t scratch_bytes_per_block();

/// Inflates and verifies `block_count` blocks. Sets each one's `is_bad` to 0, or to 1 if zlib would
/// reject its data, the data does not end in its last byte, or the size or CRC is wrong. A block
/// reads only its own header, data and trailer, and writes only its own plain bytes.
cudaError_t launch_inflate(const std::uint8_t* packed, const Block* blocks,
                           std::int64_t block_count, std::uint8_t* plain, std::uint8_t* is_bad,
                           void* scratch, cudaStream_t stream);

/// The scratch memory that `launch_find_headers` needs.
std::int64_t scratch_bytes_to_find(std::int64_t size_bytes, std::int64_t capacity);

/// Finds, in order, each place where the usual 18-byte header starts a block that ends within
/// `size_bytes`. `plain_offset` is left zero. `*found_count` gets their number. None is stored if
/// that exceeds `capacity`.
cudaError_t launch_find_headers(const std::uint8_t* packed, std::int64_t size_bytes, Block* found,
                                std::int64_t capacity, std::int64_t* found_count, void* scratch,
                                cudaStream_t stream);

/// Text is searched for line feeds in tiles of this size.
inline constexpr std::int64_t kLineTileBytes = 16384;

/// Sets `counts[i]` to the number of line feeds before tile `i`, for every tile and one more.
cudaError_t launch_count_lines(const std::uint8_t* text, std::int64_t size_bytes,
                               std::int64_t* counts, cudaStream_t stream);

/// Writes 0, then the position after each line feed, and last `size_bytes` if the text does not end
/// with one.
cudaError_t launch_write_line_offsets(const std::uint8_t* text, std::int64_t size_bytes,
                                      const std::int64_t* counts, std::int64_t* offsets,
                                      cudaStream_t stream);

/// Writes the number of line feeds before each byte.
cudaError_t launch_write_line_numbers(const std::uint8_t* text, std::int64_t size_bytes,
                                      const std::int64_t* counts, std::int64_t* numbers,
                                      cudaStream_t stream);

}  // namespace breakeven::detail::bgzf::cuda
