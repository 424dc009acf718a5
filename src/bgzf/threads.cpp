#include "bgzf/threads.hpp"

#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "breakeven/machine.hpp"
#include "core/at_exit.hpp"
#include "core/blocking.hpp"
#include "core/fail.hpp"
#include "core/system.hpp"

namespace breakeven::detail::bgzf {
namespace {

constexpr std::int64_t kLeastCopyBytesPerThread = 2 * kMebibyte;

constinit std::atomic<int> delay_count{0};
constinit std::atomic<bool> is_exiting{false};

std::exception_ptr error_of(const std::function<void()>& job) {
  try {
    job();
    return nullptr;
  } catch (...) {
    return std::current_exception();
  }
}

/// Threads whose stacks are one mapping. Mapping, guarding and trimming each stack would stall the
/// page faults of those that run already. With no guard pages, they suit only shallow calls.
class Crew {
 public:
  explicit Crew(int most_count) : stack_bytes_(static_cast<std::size_t>(most_count) * kStackBytes) {
    threads_.reserve(static_cast<std::size_t>(most_count));
    stacks_ =
        mmap(nullptr, stack_bytes_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
#ifdef MADV_NOHUGEPAGE
    if (stacks_ != MAP_FAILED) madvise(stacks_, stack_bytes_, MADV_NOHUGEPAGE);
#endif
  }
  ~Crew() {
    for (const pthread_t thread : threads_) pthread_join(thread, nullptr);
    if (stacks_ != MAP_FAILED) munmap(stacks_, stack_bytes_);
  }
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;

  /// Runs `work`, which outlives the crew and does not throw. Returns false if no thread is left.
  template <class Work>
  bool add(Work& work) {
    const std::size_t used_bytes = threads_.size() * kStackBytes;
    pthread_attr_t attributes;
    if (stacks_ == MAP_FAILED || used_bytes == stack_bytes_ || pthread_attr_init(&attributes) != 0)
      return false;
    const auto run = [](void* closure) -> void* {
      (*static_cast<Work*>(closure))();
      return nullptr;
    };
    pthread_t thread{};
    const bool has_started =
        pthread_attr_setstack(&attributes, static_cast<char*>(stacks_) + used_bytes, kStackBytes) ==
            0 &&
        pthread_create(&thread, &attributes, run, &work) == 0;
    pthread_attr_destroy(&attributes);
    if (has_started) threads_.push_back(thread);
    return has_started;
  }

 private:
  static constexpr std::size_t kStackBytes = 2 * kMebibyte;

  std::size_t stack_bytes_;
  void* stacks_;
  std::vector<pthread_t> threads_;
};

void wait_for_delays() {
  is_exiting = true;
  while (delay_count > 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

[[maybe_unused]] const int kForgetsDelays =
    pthread_atfork(nullptr, nullptr, [] { delay_count = 0; });

}  // namespace

int allowed_threads(std::string_view op, int option) {
  if (option < 0) fail<ValueError>("{}: threads is {}, but cannot be negative.", op, option);
  if (option == 1) return 1;
  return option == 0 ? thread_count() : std::min(option, thread_count());
}

void run_on_new_threads(int count, const std::function<void(int)>& job) {
  if (count == 1) return job(0);
  std::vector<std::exception_ptr> errors(static_cast<std::size_t>(count));
  std::atomic<int> next{0};
  auto work = [&] {
    for (int index = next++; index < count; index = next++) {
      errors[static_cast<std::size_t>(index)] = error_of([&] { job(index); });
    }
  };
  {
    Crew crew(std::max(count - 1, 0));
    // Fewer threads do it all, if need be.
    for (bool may_add = true; may_add && next < count;) may_add = crew.add(work);
    work();
  }
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

void copy_in_parallel(std::int64_t size_bytes, const std::function<void(Range)>& copy) {
  if (size_bytes < 2 * kLeastCopyBytesPerThread) return copy({0, size_bytes});
  const auto count = std::min<std::int64_t>(size_bytes / kLeastCopyBytesPerThread, thread_count());
  run_on_new_threads(static_cast<int>(count),
                     [&](int index) { copy(part_of(size_bytes, count, index)); });
}

struct Background::Shared {
  void serve() {
    mark_own_thread();
    std::unique_lock lock(mutex);
    for (;;) {
      changed.wait(lock, [&] { return job || is_closing; });
      if (is_closing) return;
      lock.unlock();
      error = error_of(job);
      lock.lock();
      job = nullptr;
      changed.notify_one();
    }
  }

  const int generation = fork_generation();
  std::mutex mutex;
  std::condition_variable changed;
  std::function<void()> job;
  std::exception_ptr error;
  bool is_closing = false;
  std::thread thread;
};

Background::Background() = default;

Background::~Background() {
  if (is_lost()) static_cast<void>(shared_.release());
  if (!shared_ || !shared_->thread.joinable()) return;
  {
    const std::lock_guard lock(shared_->mutex);
    shared_->is_closing = true;
  }
  shared_->changed.notify_one();
  const BlockingScope blocking;
  shared_->thread.join();
}

bool Background::is_lost() const { return shared_ && shared_->generation != fork_generation(); }

void Background::start(std::function<void()> job) {
  if (!shared_) {
    stop_at_exit<wait_for_delays>();
    shared_ = std::make_unique<Shared>();
    try {
      shared_->thread = std::thread(&Shared::serve, shared_.get());
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the caller does the jobs.
    }
  }
  has_job_ = true;
  if (!shared_->thread.joinable()) {
    shared_->error = error_of(job);
    return;
  }
  {
    const std::lock_guard lock(shared_->mutex);
    shared_->job = std::move(job);
  }
  shared_->changed.notify_one();
}

void Background::finish() {
  if (!std::exchange(has_job_, false)) return;
  std::unique_lock lock(shared_->mutex);
  shared_->changed.wait(lock, [&] { return !shared_->job; });
  if (shared_->error) std::rethrow_exception(std::exchange(shared_->error, nullptr));
}

ExitDelay::ExitDelay() {
  ++delay_count;
  if (!is_exiting) return;
  --delay_count;
  fail<OSError>("bgzf: cannot read ahead while the process exits.");
}

ExitDelay::~ExitDelay() { --delay_count; }

}  // namespace breakeven::detail::bgzf
