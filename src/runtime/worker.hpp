#pragma once

#include <functional>
#include <optional>

namespace breakeven::detail {

/// A thread that does jobs in order. It starts with the first job, and a child of `fork` gets a
/// fresh one with none.
class Worker {
 public:
  /// `job` must not throw. @throws OSError if no thread can be started.
  void post(std::function<void()> job);

  /// Waits until every job is done, or for at most `seconds`.
  void drain(std::optional<double> seconds = {});

 private:
  struct Queue;
  Queue* current_queue();

  Queue* queue_ = nullptr;
};

/// Starts devices and compiles kernels while the CPU goes on. It never takes the engine lock.
Worker& purchase_worker();

/// Computes what `eval_async` asks for.
Worker& evaluation_worker();

}  // namespace breakeven::detail
