#include "runtime/worker.hpp"

#include <deque>
#include <utility>
#include <vector>

#include "runtime/postponed_jobs.hpp"

namespace breakeven::detail {

struct Worker::Queue {
  std::deque<std::function<void()>> jobs;
};

namespace {

constinit Worker purchases;
constinit Worker evaluations;
constinit std::vector<Worker*> used_workers;

}  // namespace

void Worker::post(std::function<void()> job) {
  if (queue_ == nullptr) {
    queue_ = new Queue;
    used_workers.push_back(this);
  }
  queue_->jobs.push_back(std::move(job));
}

void Worker::drain(std::optional<double> /*seconds*/) {
  while (queue_ != nullptr && !queue_->jobs.empty()) {
    const std::function<void()> job = std::move(queue_->jobs.front());
    queue_->jobs.pop_front();
    job();
  }
}

void run_postponed_jobs() {
  // NOLINTNEXTLINE(modernize-loop-convert): a job may add a worker.
  for (std::size_t index = 0; index < used_workers.size(); ++index) used_workers[index]->drain();
}

Worker& purchase_worker() { return purchases; }
Worker& evaluation_worker() { return evaluations; }

}  // namespace breakeven::detail
