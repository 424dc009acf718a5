#include "array/fft/cpu/workspace.hpp"

#include <memory>

#include "core/arithmetic.hpp"

namespace breakeven::detail::fft::cpu {
namespace {

/// Only the pages that are touched take memory.
constexpr std::int64_t kStackBytes = 8 * kMebibyte;
constexpr std::int64_t kAlignmentBytes = 64;
/// Keeps neighbours whose sizes are powers of two out of each other's cache sets.
constexpr std::int64_t kGapBytes = 5 * kAlignmentBytes;

struct alignas(kAlignmentBytes) Stack {
  std::int64_t used_bytes = 0;
  alignas(kAlignmentBytes) char bytes[kStackBytes];
};

Stack& own_stack() {
  thread_local const std::unique_ptr<Stack> kStack(new Stack);
  return *kStack;
}

}  // namespace

Workspace::Workspace(std::int64_t size_bytes) {
  Stack& stack = own_stack();
  const std::int64_t needed_bytes = round_up(size_bytes, kAlignmentBytes) + kGapBytes;
  if (needed_bytes > kStackBytes - stack.used_bytes) {
    block_ = Block::on_host(size_bytes);
    memory_ = block_.handle();
    return;
  }
  memory_ = stack.bytes + stack.used_bytes;
  stacked_bytes_ = needed_bytes;
  stack.used_bytes += needed_bytes;
}

Workspace::~Workspace() { own_stack().used_bytes -= stacked_bytes_; }

}  // namespace breakeven::detail::fft::cpu
