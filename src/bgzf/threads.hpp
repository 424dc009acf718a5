#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "core/arithmetic.hpp"

// Threads for the stages of a stream. These run side by side, while the pool serves one at a time.

namespace breakeven::detail::bgzf {

/// Returns how many threads an option allows. @throws ValueError naming `op` if it is negative.
int allowed_threads(std::string_view op, int option);

/// Calls `job(index)` for each index below `count`, on new threads but for one. Rethrows an error.
/// Their stacks have no guard, so the job must neither recurse nor call the user's code.
void run_on_new_threads(int count, const std::function<void(int)>& job);

/// Covers `size_bytes` with calls of `copy`, on as many new threads as moving them repays.
void copy_in_parallel(std::int64_t size_bytes, const std::function<void(Range)>& copy);

/// A thread that does one job at a time. It starts with the first.
class Background {
 public:
  Background();
  /// Waits for the job.
  ~Background();

  /// Says whether there is a job that `finish` has yet to collect.
  [[nodiscard]] bool has_job() const { return has_job_; }

  /// Says whether the thread was left behind by a fork. What its job uses must then be let be.
  [[nodiscard]] bool is_lost() const;

  /// Does the job at once if no thread can be had.
  void start(std::function<void()> job);

  /// Waits for the job, if there is one, and throws what it threw.
  void finish();

 private:
  struct Shared;
  std::unique_ptr<Shared> shared_;
  bool has_job_ = false;
};

/// Keeps the process from exiting while a background job uses the devices.
class ExitDelay {
 public:
  /// @throws OSError if it is too late.
  ExitDelay();
  ~ExitDelay();
  ExitDelay(const ExitDelay&) = delete;
  ExitDelay& operator=(const ExitDelay&) = delete;
};

}  // namespace breakeven::detail::bgzf
