#pragma once

#include <cstdint>

#include "core/arithmetic.hpp"

namespace breakeven::detail {

/// Returns how many threads repay their gathering, for work that takes one `core_seconds`.
int useful_thread_count(double core_seconds);

/// How a job is spread over threads.
struct Spread {
  // NOLINTNEXTLINE(google-explicit-constructor): a number of threads is a spread.
  Spread(int width, int parts_per_thread = 8) : width(width), parts_per_thread(parts_per_thread) {}

  int width;
  /// More parts let the others take over from a thread that is late; fewer keep each thread on the
  /// data in its own cache.
  int parts_per_thread;
};

/// Returns the best spread for work that takes one core `core_seconds`.
Spread spread_for(double core_seconds);

/// What `parallel_for` calls, without its type.
struct RangeFunction {
  void (*call)(const void* closure, Range range);
  const void* closure;
};

void run_in_parallel(std::int64_t item_count, Spread spread, RangeFunction function);

/// Calls `function(range)` on up to `spread.width` threads, the caller's among them, so that the
/// ranges cover `item_count` items. Rethrows the first exception. While another call has the pool,
/// all of the work runs on the calling thread.
template <class Function>
void parallel_for(std::int64_t item_count, Spread spread, const Function& function) {
  if (spread.width <= 1 || item_count <= 1) {
    if (item_count > 0) function(Range{0, item_count});
    return;
  }
  const auto call = [](const void* closure, Range range) {
    (*static_cast<const Function*>(closure))(range);
  };
  run_in_parallel(item_count, spread, {call, &function});
}

/// `memcpy` on as many threads as pay.
void parallel_copy(void* target, const void* source, std::int64_t size_bytes);

}  // namespace breakeven::detail
