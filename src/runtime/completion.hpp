#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>

#include "core/system.hpp"

namespace breakeven::detail {

/// Tells those who wait that some work in the background has ended.
class Completion {
 public:
  [[nodiscard]] bool is_done() const { return is_done_; }

  /// Says whether this is a child of `fork`, which the thread that had the work did not survive.
  [[nodiscard]] bool is_orphaned() const { return generation_ != fork_generation(); }

  /// Waits for at most `seconds`, and returns `is_done()`.
  [[nodiscard]] bool wait_for(double seconds);

  /// Publishes all that this thread has written.
  void finish();

 private:
  const int generation_ = fork_generation();
  std::atomic<bool> is_done_{false};
  std::mutex mutex_;
  std::condition_variable ended_;
};

}  // namespace breakeven::detail
