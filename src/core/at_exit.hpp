#pragma once

#include <atomic>
#include <cstdlib>

#include "core/system.hpp"

// A library that a background job loads registers its teardown after ours, so that would run first,
// under the job's feet. The destructors of the exiting thread come before any of it.

namespace breakeven::detail {

/// If this is the main thread, has it call `stop` as soon as it exits.
template <void (*stop)()>
void stop_before_teardown() {
  struct Guard {
    Guard() = default;
    Guard(const Guard&) = delete;
    Guard& operator=(const Guard&) = delete;
    ~Guard() {
      if (is_main_thread()) stop();
    }
  };
  thread_local const Guard guard;
}

/// Also has `stop` called among the exit handlers, in case the main thread never comes here.
template <void (*stop)()>
void stop_at_exit() {
  stop_before_teardown<stop>();
  static constinit std::atomic<bool> is_arranged{false};
  if (!is_arranged.exchange(true)) std::atexit(stop);
}

}  // namespace breakeven::detail
