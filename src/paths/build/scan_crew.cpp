#include "paths/build/scan_crew.hpp"

#include <chrono>
#include <system_error>

#include "core/blocking.hpp"

namespace breakeven::detail::paths {

void ScanCrew::run(Branch first, const Work& work) {
  work_ = &work;
  serve(0, std::move(first));
  // No thread starts once the work has ended or failed.
  for (std::thread& helper : helpers_) helper.join();
  if (error_) std::rethrow_exception(error_);
  run_callbacks();
}

void ScanCrew::serve(int thread, std::optional<Branch> branch) noexcept {
  try {
    while (branch || (branch = wait_for_branch(thread))) {
      (*work_)(thread, *std::exchange(branch, std::nullopt));
      const std::lock_guard lock(mutex_);
      ++idle_count_;
      if (--unfinished_count_ == 0) changed_.notify_all();
    }
  } catch (...) {
    const std::lock_guard lock(mutex_);
    if (!has_failed_.exchange(true)) error_ = std::current_exception();
    changed_.notify_all();
  }
}

std::optional<Branch> ScanCrew::wait_for_branch(int thread) {
  for (;;) {
    if (thread == 0) run_callbacks();
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, std::chrono::duration<double>(Reporter::kProgressSeconds),
                      [&] { return has_failed_ || unfinished_count_ == 0 || !given_.empty(); });
    if (has_failed_ || unfinished_count_ == 0) return {};
    if (given_.empty()) continue;
    Branch branch = std::move(given_.back());
    given_.pop_back();
    return branch;
  }
}

void ScanCrew::give(Branch branch) {
  const std::lock_guard lock(mutex_);
  if (has_failed_) return;
  given_.push_back(std::move(branch));
  --idle_count_;
  const int started_count = static_cast<int>(helpers_.size()) + 1;
  if (++unfinished_count_ > started_count && started_count < threads_) {
    try {
      helpers_.emplace_back([this, started_count] {
        mark_own_thread();
        serve(started_count, {});
      });
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the others will do it.
    }
  }
  changed_.notify_one();
}

bool ScanCrew::advance(int thread, std::int64_t entry_count) {
  entry_count_ += entry_count;
  if (thread == 0) run_callbacks();
  return !has_failed_;
}

void ScanCrew::report(breakeven::paths::Problem problem) {
  const std::lock_guard lock(mutex_);
  problems_.push_back(std::move(problem));
}

void ScanCrew::run_callbacks() {
  std::unique_lock lock(mutex_);
  const std::vector<breakeven::paths::Problem> problems = std::exchange(problems_, {});
  lock.unlock();
  for (const breakeven::paths::Problem& problem : problems) reporter_.report(problem);
  reporter_.advance(entry_count_);
}

std::uint32_t ScanCrew::number_listing() {
  const std::int64_t number = listing_count_++;
  if (number > kMostEntries) fail_too_many_entries(reporter_.op());
  return static_cast<std::uint32_t>(number);
}

bool ScanCrew::is_loop(const Folder& folder) {
  if (const std::lock_guard lock(mutex_); seen_.insert(folder.identity).second) return false;
  for (const Folder* above = folder.above; above != nullptr; above = above->above) {
    if (above->identity == folder.identity) return true;
  }
  return false;
}

}  // namespace breakeven::detail::paths
