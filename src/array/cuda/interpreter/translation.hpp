#pragma once

#include <array>

#include "array/cuda/interpreter/command.hpp"
#include "array/elementwise_task.hpp"
#include "array/reduce_task.hpp"
#include "devices/cuda/resident/command_queue.hpp"

namespace breakeven::detail::cuda::interpreter {

/// A loop, turned into a command for the interpreter.
class Translation {
 public:
  explicit Translation(const ElementwiseLoop& loop);
  explicit Translation(const ReduceLoop& loop);

  /// False for complex numbers, and for a program that is too long or keeps too many values.
  [[nodiscard]] bool is_possible() const { return word_count_ > 0; }
  [[nodiscard]] int register_count() const { return register_count_; }

  /// The time for all elements, in simple steps of one element.
  [[nodiscard]] double step_count() const { return step_count_; }
  /// The time on one block of the resident kernel, in simple steps of all its threads.
  [[nodiscard]] double resident_step_count() const { return resident_step_count_; }

  /// Fills in where the operands are, for blocks of `thread_count` threads, and returns how many of
  /// those have work. `loop` is the one that was translated, or a part of it.
  std::int64_t bind(const ElementwiseLoop& loop, Memory memory, int thread_count);
  std::int64_t bind(const ReduceLoop& loop, Memory memory, int thread_count);

  [[nodiscard]] Command command() const { return {words_.data(), word_count_}; }

 private:
  double translate(const Expression& expression, std::size_t rank);
  void write_cells(const Expression& expression, const Input& target, const Space* outer,
                   const Space& inner, Memory memory);

  Head head_{};
  std::uint32_t word_count_ = 0;
  int register_count_ = kStateRegisters;
  double step_count_ = 0;
  double resident_step_count_ = 0;
  std::array<std::uint32_t, kMostCommandWords> words_;
};

}  // namespace breakeven::detail::cuda::interpreter
