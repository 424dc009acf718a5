#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <optional>
#include <set>
#include <thread>
#include <utility>
#include <vector>

#include "core/files.hpp"
#include "paths/build/raw_tree.hpp"
#include "paths/build/reporter.hpp"

namespace breakeven::detail::paths {

/// A device and an inode.
using Identity = std::pair<std::uint64_t, std::uint64_t>;

/// A directory that a scan has found.
struct Folder {
  const Folder* above;
  Node* node;
  Identity identity;
};

/// A directory that has been read, and those in it that have not.
struct Branch {
  const Folder* folder;
  OpenFile file;
  std::vector<const Folder*> unread;
};

/// The threads of one scan, and all that they share. The caller's is number 0, and the others start
/// when there is work for them. They are not the pool's, since they may wait long for a disk.
class ScanCrew {
 public:
  using Work = std::function<void(int thread, Branch branch)>;

  ScanCrew(Reporter& reporter, int threads)
      : reporter_(reporter), threads_(threads), idle_count_(threads - 1) {}

  /// Calls `work` for `first` and for every branch that is given, and throws the first error.
  void run(Branch first, const Work& work);

  /// How many threads could take a branch now.
  [[nodiscard]] int idle_count() const { return idle_count_.load(std::memory_order_relaxed); }
  void give(Branch branch);

  /// Counts entries, and on thread 0 runs the callbacks. Returns false if the scan has failed.
  bool advance(int thread, std::int64_t entry_count);
  void report(breakeven::paths::Problem problem);

  std::uint32_t number_listing();
  /// Says whether a directory is one of those above it, which mounts can bring about.
  bool is_loop(const Folder& folder);

 private:
  void serve(int thread, std::optional<Branch> branch) noexcept;
  std::optional<Branch> wait_for_branch(int thread);
  void run_callbacks();

  Reporter& reporter_;
  const int threads_;
  const Work* work_ = nullptr;
  std::atomic<int> idle_count_;
  std::atomic<bool> has_failed_{false};
  std::atomic<std::int64_t> entry_count_{1};
  std::atomic<std::int64_t> listing_count_{Node::kNothingBelow + 1};

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<std::thread> helpers_;
  std::vector<Branch> given_;
  int unfinished_count_ = 1;
  std::exception_ptr error_;
  std::vector<breakeven::paths::Problem> problems_;
  std::set<Identity> seen_;
};

}  // namespace breakeven::detail::paths
