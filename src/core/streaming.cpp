#include "core/streaming.hpp"

#include <cstring>

#include "core/arithmetic.hpp"

#ifdef __x86_64__
#include <emmintrin.h>
#endif

namespace breakeven::detail {

#ifdef __x86_64__

bool is_worth_streaming(std::int64_t size_bytes) { return size_bytes >= 64 * kMebibyte; }

void stream_copy(void* target, const void* source, std::int64_t size_bytes) {
  // Streaming a part of a line is slow.
  constexpr std::size_t kLineBytes = 64;
  // The processor's own prefetching stops at the end of a page.
  constexpr std::size_t kAheadBytes = 4096;
  auto* to = static_cast<char*>(target);
  const auto* from = static_cast<const char*>(source);
  const auto size = static_cast<std::size_t>(size_bytes);
  const std::size_t first = std::min(size, -reinterpret_cast<std::uintptr_t>(to) % kLineBytes);
  const std::size_t last = size - (size - first) % kLineBytes;
  std::memcpy(to, from, first);
  for (std::size_t line = first; line < last; line += kLineBytes) {
    if (line + kAheadBytes < size) _mm_prefetch(from + line + kAheadBytes, _MM_HINT_T1);
    for (std::size_t at = line; at < line + kLineBytes; at += sizeof(__m128i)) {
      _mm_stream_si128(reinterpret_cast<__m128i*>(to + at),
                       _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + at)));
    }
  }
  std::memcpy(to + last, from + last, size - last);
}

void finish_streaming() { _mm_sfence(); }

#else  // Arm's cores notice by themselves when whole lines are written.

bool is_worth_streaming(std::int64_t /*size_bytes*/) { return false; }

void stream_copy(void* target, const void* source, std::int64_t size_bytes) {
  std::memcpy(target, source, static_cast<std::size_t>(size_bytes));
}

void finish_streaming() {}

#endif

}  // namespace breakeven::detail
