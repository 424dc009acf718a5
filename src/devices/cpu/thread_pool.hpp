#pragma once

#include <cstdint>

#include "core/arithmetic.hpp"

namespace breakeven::detail {

/// Returns how many threads repay their gathering, for work that takes one `core_seconds`.
int useful_thread_count(double core_seconds);

/// What `parallel_for` calls, without its type.
struct RangeFunction {
  void (*call)(const void* closure, Range range);
  const void* closure;
};

void run_in_parallel(std::int64_t item_count, int width, RangeFunction function);

/// Calls `function(range)` on up to `width` threads, the caller's among them, so that the ranges
/// cover `item_count` items. Rethrows the first exception. While another call has the pool, all
/// of the work runs on the calling thread.
template <class Function>
void parallel_for(std::int64_t item_count, int width, const Function& function) {
  if (width <= 1 || item_count <= 1) {
    if (item_count > 0) function(Range{0, item_count});
    return;
  }
  const auto call = [](const void* closure, Range range) {
    (*static_cast<const Function*>(closure))(range);
  };
  run_in_parallel(item_count, width, {call, &function});
}

/// `memcpy` on as many threads as pay.
void parallel_copy(void* target, const void* source, std::int64_t size_bytes);

}  // namespace breakeven::detail
