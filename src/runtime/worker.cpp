#include "runtime/worker.hpp"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <system_error>
#include <thread>

#include "core/at_exit.hpp"
#include "core/fail.hpp"
#include "core/system.hpp"
#include "runtime/lifecycle.hpp"
#include "runtime/locks.hpp"

namespace breakeven::detail {

struct Worker::Queue {
  [[noreturn]] void serve() {
    mark_own_thread();
    std::unique_lock lock(mutex);
    for (;;) {
      changed.wait(lock, [&] { return !jobs.empty(); });
      std::function<void()> job = std::move(jobs.front());
      lock.unlock();
      job();
      job = nullptr;
      lock.lock();
      jobs.pop_front();
      changed.notify_all();
    }
  }

  const int generation = fork_generation();
  std::mutex mutex;
  std::condition_variable changed;
  std::deque<std::function<void()>> jobs;  ///< The running one stays in front.
};

namespace {

constinit Worker purchases;
constinit Worker evaluations;

void drain_workers() {
  evaluations.drain();
  purchases.drain();
}

}  // namespace

Worker::Queue* Worker::current_queue() {
  const StateLock lock;
  return queue_ != nullptr && queue_->generation == fork_generation() ? queue_ : nullptr;
}

void Worker::post(std::function<void()> job) {
  stop_before_teardown<drain_workers>();
  settle_at_exit();
  const StateLock state_lock;
  if (current_queue() == nullptr) {
    auto fresh = std::make_unique<Queue>();
    try {
      std::thread(&Queue::serve, fresh.get()).detach();
    } catch (const std::system_error& error) {
      fail<OSError>("cannot start a thread: {}.", error.what());
    }
    queue_ = fresh.release();
  }
  const std::lock_guard lock(queue_->mutex);
  queue_->jobs.push_back(std::move(job));
  queue_->changed.notify_all();
}

void Worker::drain(std::optional<double> seconds) {
  Queue* queue = current_queue();
  if (queue == nullptr) return;
  std::unique_lock lock(queue->mutex);
  const auto is_idle = [&] { return queue->jobs.empty(); };
  if (seconds) {
    queue->changed.wait_for(lock, std::chrono::duration<double>(*seconds), is_idle);
  } else {
    queue->changed.wait(lock, is_idle);
  }
}

Worker& purchase_worker() { return purchases; }
Worker& evaluation_worker() { return evaluations; }

}  // namespace breakeven::detail
