#include "runtime/completion.hpp"

#include <algorithm>
#include <chrono>

#include "core/blocking.hpp"

namespace breakeven::detail {

bool Completion::wait_for(double seconds) {
  if (is_done_) return true;
  if (!(seconds > 0)) return false;
  constexpr double kLongestSeconds = 1e9;
  const BlockingScope blocking;
  std::unique_lock lock(mutex_);
  return ended_.wait_for(lock, std::chrono::duration<double>(std::min(seconds, kLongestSeconds)),
                         [&] { return is_done_.load(); });
}

void Completion::finish() {
  is_done_ = true;
  // A fork may have left the mutex held, and nobody waits in the child.
  if (is_orphaned()) return;
  const std::lock_guard lock(mutex_);
  ended_.notify_all();
}

}  // namespace breakeven::detail
