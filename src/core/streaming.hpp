#pragma once

#include <cstdint>

// An ordinary store first reads its line of memory into the cache. Streaming stores do not, which
// saves a third of a copy's traffic, but leave nothing there for the next reader.

namespace breakeven::detail {

/// Says whether this processor has such stores, and a result of this size would not stay in cache.
bool is_worth_streaming(std::int64_t size_bytes);

/// As `memcpy`, but other threads may not see the bytes until this one calls `finish_streaming`.
void stream_copy(void* target, const void* source, std::int64_t size_bytes);
void finish_streaming();

}  // namespace breakeven::detail
