#pragma once

#include <memory>
#include <span>

#include "breakeven/array.hpp"

namespace breakeven {

/// Computes the arrays and waits until they are done. Results stay where they were computed.
void eval(std::span<const Array> arrays);
inline void eval(const Array& array) { eval({&array, 1}); }

/// Work that runs in the background. Dropping the future does not cancel it.
class Future {
 public:
  /// Says whether the work has ended, well or badly.
  [[nodiscard]] bool done() const;

  /// Waits for at most `seconds`, and returns `done()`.
  [[nodiscard]] bool wait_for(double seconds) const;

  /// Waits for the work, and throws what it threw.
  void result() const;

 private:
  struct State;
  friend Future eval_async(std::span<const Array> arrays);
  explicit Future(std::shared_ptr<State> state) : state_(std::move(state)) {}

  std::shared_ptr<State> state_;
};

/// Starts computing the arrays, as they are now, and returns at once.
Future eval_async(std::span<const Array> arrays);
inline Future eval_async(const Array& array) { return eval_async({&array, 1}); }

}  // namespace breakeven
