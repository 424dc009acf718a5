#pragma once

#include <cstdint>

#if defined(__SANITIZE_ADDRESS__)
#define BREAKEVEN_ADDRESS_SANITIZER
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define BREAKEVEN_ADDRESS_SANITIZER
#endif
#endif

#if defined(BREAKEVEN_ADDRESS_SANITIZER)
#include <sanitizer/asan_interface.h>
#endif

namespace breakeven::detail {

/// Tells AddressSanitizer, which cannot see into our own allocators, that only the first
/// `usable_bytes` of a block may be touched. It does nothing in other builds.
inline void mark_usable([[maybe_unused]] void* block, [[maybe_unused]] std::int64_t usable_bytes,
                        [[maybe_unused]] std::int64_t capacity_bytes) {
#if defined(BREAKEVEN_ADDRESS_SANITIZER)
  ASAN_UNPOISON_MEMORY_REGION(block, static_cast<std::size_t>(usable_bytes));
  ASAN_POISON_MEMORY_REGION(static_cast<char*>(block) + usable_bytes,
                            static_cast<std::size_t>(capacity_bytes - usable_bytes));
#endif
}

}  // namespace breakeven::detail
