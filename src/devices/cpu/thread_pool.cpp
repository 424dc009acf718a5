#include "devices/cpu/thread_pool.hpp"

#include <atomic>
#include <cstring>
#include <exception>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "breakeven/machine.hpp"
#include "core/blocking.hpp"
#include "core/interruption.hpp"
#include "core/streaming.hpp"
#include "core/system.hpp"
#include "devices/cpu/cpu_device.hpp"

namespace breakeven::detail {
namespace {

constexpr double kLeastSecondsPerThread = 4e-6;

/// Waking a thread takes tens of microseconds, so one stays awake across the gaps in a loop.
constexpr double kSpinSeconds = 300e-6;

constexpr double kLeastSecondsPerPart = 25e-6;
constexpr double kMostPartsPerThread = 16;
/// Work can be interrupted between parts.
constexpr double kMostSecondsPerPart = 0.05;
constexpr double kMostPartsOfLongWork = 1 << 16;

/// Spins until `is_done()` or for `kSpinSeconds`, and returns which.
template <class Predicate>
bool spin_until(const Predicate& is_done) {
  const double deadline = now_seconds() + kSpinSeconds;
  do {
    for (int round = 0; round < 32; ++round) {
      if (is_done()) return true;
      relax();
    }
  } while (now_seconds() < deadline);
  return false;
}

/// Each thread starts on the same share of every job, so that it finds its data in its own cache.
/// A job never waits for a thread that has not claimed a part of it.
class ThreadPool {
 public:
  explicit ThreadPool(int size) : shares_(static_cast<std::size_t>(size)) {}

  [[nodiscard]] bool survived_forks() const { return generation_ == fork_generation(); }

  bool try_run(std::int64_t item_count, Spread spread, RangeFunction function) {
    if (busy_.exchange(true)) return false;
    const int width = grow_to(
        static_cast<int>(std::min<std::int64_t>({spread.width, item_count, std::ssize(shares_)})));
    function_ = function;
    stop_ = heed().amid_step;
    item_count_ = item_count;
    part_count_ = std::min<std::int64_t>(item_count, width * spread.parts_per_thread);
    unfinished_ = static_cast<int>(part_count_);
    width_ = width;
    for (int thread = 0; thread < width; ++thread) {
      Share& share = shares_[static_cast<std::size_t>(thread)];
      const Range parts = part_of(part_count_, width, thread);
      share.end = parts.last;
      share.unclaimed = static_cast<int>(parts.size());
    }
    wake_helpers_of(0);
    take_parts(0);
    if (!spin_until([&] { return unfinished_.load() == 0; })) {
      while (const int left = unfinished_.load()) unfinished_.wait(left);
    }
    const std::exception_ptr error = std::exchange(error_, nullptr);
    failed_ = false;
    busy_ = false;
    if (error) std::rethrow_exception(error);
    return true;
  }

 private:
  struct alignas(128) Share {
    std::atomic<int> unclaimed{0};
    std::int64_t end = 0;
    std::atomic<bool> is_asleep{false};
  };

  /// Returns the width that could be had.
  int grow_to(int width) {
    try {
      for (; started_count_ < width; ++started_count_) {
        std::thread([this, index = started_count_] { serve(index); }).detach();
      }
    } catch (const std::system_error&) {
      return started_count_;
    }
    return width;
  }

  /// Waking costs the waker microseconds, so each thread wakes only two more.
  void wake_helpers_of(int thread) {
    for (int helper = 2 * thread + 1; helper <= 2 * thread + 2 && helper < width_; ++helper) {
      std::atomic<bool>& is_asleep = shares_[static_cast<std::size_t>(helper)].is_asleep;
      if (is_asleep.load() && is_asleep.exchange(false)) is_asleep.notify_one();
    }
  }

  [[noreturn]] void serve(int index) {
    mark_own_thread();
    Share& share = shares_[static_cast<std::size_t>(index)];
    for (;;) {
      if (!spin_until([&] { return share.unclaimed.load() > 0; })) {
        share.is_asleep = true;
        if (share.unclaimed.load() == 0) share.is_asleep.wait(true);
        share.is_asleep = false;
      }
      wake_helpers_of(index);
      take_parts(index);
    }
  }

  void take_parts(int thread) {
    const int width = width_.load();
    int done_count = 0;
    for (int step = 0; step < width; ++step) {
      Share& share = shares_[static_cast<std::size_t>((thread + step) % width)];
      // The job is read only after a claim, which keeps it from ending.
      for (int left = share.unclaimed.load(); left > 0; left = share.unclaimed.load()) {
        if (!share.unclaimed.compare_exchange_weak(left, left - 1)) continue;
        run_part(share.end - left);
        ++done_count;
      }
    }
    if (done_count > 0 && unfinished_.fetch_sub(done_count) == done_count) unfinished_.notify_one();
  }

  void run_part(std::int64_t part) {
    try {
      if (failed_.load(std::memory_order_relaxed) && is_raised(stop_)) return;
      const HeedScope callers({stop_, stop_});
      stop_amid_step();
      function_.call(function_.closure, part_of(item_count_, part_count_, part));
    } catch (...) {
      if (!failed_.exchange(true)) error_ = std::current_exception();
    }
  }

  const int generation_ = fork_generation();
  std::vector<Share> shares_;
  int started_count_ = 1;
  std::atomic<bool> busy_{false};

  RangeFunction function_{};
  Signal stop_ = Signal::none;
  std::int64_t item_count_ = 0;
  std::int64_t part_count_ = 0;
  std::atomic<bool> failed_{false};
  std::exception_ptr error_;

  std::atomic<int> width_{0};
  alignas(128) std::atomic<int> unfinished_{0};
};

ThreadPool& thread_pool() {
  static constinit std::atomic<ThreadPool*> current{nullptr};
  ThreadPool* pool = current.load();
  if (pool != nullptr && pool->survived_forks()) return *pool;
  auto fresh = std::make_unique<ThreadPool>(thread_count());
  return current.compare_exchange_strong(pool, fresh.get()) ? *fresh.release() : *pool;
}

}  // namespace

int useful_thread_count(double core_seconds) {
  if (core_seconds < 2 * kLeastSecondsPerThread) return 1;
  return static_cast<int>(std::min<double>(core_seconds / kLeastSecondsPerThread, thread_count()));
}

Spread spread_for(double core_seconds) {
  const int width = useful_thread_count(core_seconds);
  if (const double parts = core_seconds / width / kMostSecondsPerPart;
      parts > kMostPartsPerThread) {
    // A width of 1 would not be cut at all. The pool never uses more threads than it may.
    return {std::max(width, 2), static_cast<int>(std::min(parts, kMostPartsOfLongWork))};
  }
  const double part_count = core_seconds / width / kLeastSecondsPerPart;
  return {width, static_cast<int>(std::clamp(part_count, 1.0, kMostPartsPerThread))};
}

void run_in_parallel(std::int64_t item_count, Spread spread, RangeFunction function) {
  if (!thread_pool().try_run(item_count, spread, function)) {
    function.call(function.closure, {0, item_count});
  }
}

void parallel_copy(void* target, const void* source, std::int64_t size_bytes) {
  constexpr std::int64_t kPieceBytes = 16 * kKibibyte;
  if (size_bytes <= kPieceBytes) {
    if (size_bytes > 0) std::memcpy(target, source, static_cast<std::size_t>(size_bytes));
    return;
  }
  const Spread spread = spread_for(core_seconds({2 * static_cast<double>(size_bytes)}));
  parallel_for(divide_up(size_bytes, kPieceBytes), spread, [&](Range pieces) {
    const std::int64_t first = pieces.first * kPieceBytes;
    const std::int64_t last = std::min(pieces.last * kPieceBytes, size_bytes);
    char* to = static_cast<char*>(target) + first;
    const char* from = static_cast<const char*>(source) + first;
    if (is_worth_streaming(size_bytes)) {
      stream_copy(to, from, last - first);
      finish_streaming();
    } else {
      std::memcpy(to, from, static_cast<std::size_t>(last - first));
    }
  });
}

}  // namespace breakeven::detail
