#pragma once

#include "array/fusion.hpp"
#include "array/space.hpp"
#include "runtime/task.hpp"

// A reduction with few outputs is cut into segments, whose states a second task combines. The cut
// depends on the shapes alone, so no result depends on the number of threads, and the two tasks may
// run on different devices.

namespace breakeven::detail {

struct ReduceLoop {
  /// What is reduced. In the second stage it has one input, the states, and no program.
  Expression expression;
  Reducer reducer = {};
  DType dtype = DType::bool_;  ///< That the reducer takes.
  double divisor = 1;

  Space kept;     ///< One step for each output. Its operands are the inputs, and then the target.
  Space reduced;  ///< Its operands are the inputs.
  /// Says whether the reduced elements lie closer together in memory than the outputs' do.
  bool is_along_rows = true;

  /// With one segment, the target gets totals; with more, states, as [segment][output].
  std::int64_t segment_count = 1;
  int target_port = 0;

  [[nodiscard]] bool combines_states() const { return expression.program.empty(); }

  /// Returns how many segments suit the shapes.
  [[nodiscard]] std::int64_t count_segments() const;

  /// Returns the second stage, which reads the states from `port`.
  [[nodiscard]] ReduceLoop combining(int port) const;

  /// Equal for loops that one compiled kernel serves.
  [[nodiscard]] std::uint64_t signature() const;
};

class ReduceTask final : public Task {
 public:
  /// The first stage. Give it a target before it runs.
  ReduceTask(const Fusion& fusion, const Node& node);

  /// The stage that combines the `states` that `first` wrote.
  ReduceTask(const ReduceTask& first, Buffer& states, Buffer& target);

  /// The size of the states that it writes, or zero if it writes the result itself.
  [[nodiscard]] std::int64_t state_bytes() const;
  void set_target(Buffer& target);

  [[nodiscard]] std::string name() const override;
  void run_on_cpu(Memory memory, Range items) const override;
  [[nodiscard]] std::unique_ptr<Launcher> launcher_for(Backend& backend) const override;

  [[nodiscard]] const ReduceLoop& loop() const { return loop_; }

 private:
  ReduceLoop loop_;
  const Node& node_;
};

}  // namespace breakeven::detail
