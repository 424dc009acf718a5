#include "core/flushing_mode.hpp"

namespace breakeven::detail {
namespace {

#if defined(__x86_64__)
/// MXCSR: flush results, mask every exception, flush operands.
constexpr std::uint64_t kFlushing = 0x8000 | 0x1f80 | 0x40;

std::uint64_t read_mode() { return __builtin_ia32_stmxcsr(); }
void write_mode(std::uint64_t mode) { __builtin_ia32_ldmxcsr(static_cast<unsigned>(mode)); }
#elif defined(__aarch64__)
/// FPCR's FZ bit.
constexpr std::uint64_t kFlushing = 1 << 24;

std::uint64_t read_mode() {
  std::uint64_t mode = 0;
  asm volatile("mrs %0, fpcr" : "=r"(mode));
  return mode;
}
void write_mode(std::uint64_t mode) { asm volatile("msr fpcr, %0" : : "r"(mode)); }
#elif defined(__wasm__)
// WebAssembly has no such mode, so its diffusion kernels flush by themselves.
constexpr std::uint64_t kFlushing = 0;

std::uint64_t read_mode() { return 0; }
void write_mode(std::uint64_t /*mode*/) {}
#else
#error "breakeven does not know this processor's floating-point control register."
#endif

}  // namespace

FlushingMode::FlushingMode() : outer_mode_(read_mode()) { write_mode(kFlushing); }

FlushingMode::~FlushingMode() { write_mode(outer_mode_); }

}  // namespace breakeven::detail
