#pragma once

#include <cstdint>
#include <memory>

#include "bgzf/block.hpp"

namespace breakeven::test {

/// Somewhere to run what bgzf/cuda/kernels.hpp declares. Each call has finished when it returns.
class KernelMachine {
 public:
  using Block = detail::bgzf::Block;

  virtual ~KernelMachine() = default;

  virtual std::shared_ptr<void> allocate(std::size_t size_bytes) = 0;
  virtual void copy(void* target, const void* source, std::size_t size_bytes) = 0;

  virtual void inflate(const std::uint8_t* packed, const Block* blocks, std::int64_t block_count,
                       std::uint8_t* plain, std::uint8_t* is_bad) = 0;
  virtual void find_headers(const std::uint8_t* packed, std::int64_t size_bytes, Block* found,
                            std::int64_t capacity, std::int64_t* found_count) = 0;
  virtual void count_lines(const std::uint8_t* text, std::int64_t size_bytes,
                           std::int64_t* counts) = 0;
  virtual void write_line_offsets(const std::uint8_t* text, std::int64_t size_bytes,
                                  const std::int64_t* counts, std::int64_t* offsets) = 0;

  /// Says whether it may mark a valid block as bad if that is very much work.
  [[nodiscard]] virtual bool gives_up_early() const { return false; }
};

std::unique_ptr<KernelMachine> emulated_machine();

/// Null without a GPU that can run the kernels.
std::unique_ptr<KernelMachine> cuda_machine();

/// Null without an adapter.
std::unique_ptr<KernelMachine> webgpu_machine();

}  // namespace breakeven::test
