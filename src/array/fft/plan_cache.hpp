#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

namespace breakeven::detail::fft {

/// The plans that were used last. One that is dropped lives on for as long as it is in use.
template <class Key, class Plan>
class PlanCache {
 public:
  /// The newest plan is kept whatever its `size_bytes()`.
  PlanCache(std::size_t most_plans, std::int64_t most_bytes)
      : most_plans_(most_plans), most_bytes_(most_bytes) {}

  /// Calls `make` if the plan is missing, with no lock held.
  template <class Make>
  std::shared_ptr<const Plan> get(const Key& key, const Make& make) {
    if (auto plan = find(key)) return plan;
    std::shared_ptr<const Plan> plan = make();
    const std::lock_guard lock(mutex_);
    entries_.insert(entries_.begin(), {key, plan});
    std::size_t kept_count = 1;
    for (std::int64_t size_bytes = plan->size_bytes();
         kept_count < std::min(entries_.size(), most_plans_); ++kept_count) {
      size_bytes += entries_[kept_count].plan->size_bytes();
      if (size_bytes > most_bytes_) break;
    }
    entries_.resize(kept_count);
    return plan;
  }

  void clear() {
    const std::lock_guard lock(mutex_);
    entries_.clear();
  }

 private:
  struct Entry {
    Key key;
    std::shared_ptr<const Plan> plan;
  };

  std::shared_ptr<const Plan> find(const Key& key) {
    const std::lock_guard lock(mutex_);
    const auto found = std::ranges::find(entries_, key, &Entry::key);
    if (found == entries_.end()) return nullptr;
    std::rotate(entries_.begin(), found, found + 1);
    return entries_.front().plan;
  }

  std::size_t most_plans_;
  std::int64_t most_bytes_;
  std::mutex mutex_;
  std::vector<Entry> entries_;  ///< Newest first.
};

}  // namespace breakeven::detail::fft
