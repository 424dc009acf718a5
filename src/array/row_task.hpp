#pragma once

#include "array/row_fusion.hpp"
#include "array/space.hpp"
#include "runtime/task.hpp"

namespace breakeven::detail {

/// A row program with the loops that it runs in, and where its results go.
struct RowLoop {
  Expression expression;
  std::vector<RowRole> roles;
  /// The innermost loop is the row, and there is at least one more. The operands are the
  /// expression's inputs, and then the targets.
  Space space;
  std::vector<Input> targets;
  std::vector<std::uint16_t> results;  ///< The instruction that each target gets.

  [[nodiscard]] std::int64_t row_length() const { return space.lengths.back(); }
  [[nodiscard]] std::int64_t row_stride(std::size_t operand) const {
    return space.strides[operand].back();
  }
  [[nodiscard]] const Input& operand(std::size_t index) const {
    const auto& inputs = expression.inputs;
    return index < inputs.size() ? inputs[index] : targets[index - inputs.size()];
  }

  /// Returns the loops that count the rows.
  [[nodiscard]] Space rows() const;

  /// Equal for loops that differ only in their memory, lengths and constants.
  [[nodiscard]] std::uint64_t signature() const;

  /// Returns the loop for some steps of the outermost axis.
  [[nodiscard]] RowLoop part(Range steps) const;
};

/// Computes a `RowFusion`. Its items are the steps of the outermost loop.
class RowTask final : public Task {
 public:
  /// Says whether the device that `fusion` is meant for, or else those that hold its leaves, have a
  /// kernel for rows. The others take one reduction at a time.
  static bool suits(const RowFusion& fusion, Device device);

  /// The root goes to `target`, which may be the donor's buffer. `fusion` has to outlive the task.
  RowTask(const RowFusion& fusion, std::span<const RowFusion::Total> stored, Buffer& target);

  [[nodiscard]] std::string name() const override;
  void run_on_cpu(Memory memory, Range items) const override;
  [[nodiscard]] std::unique_ptr<Launcher> launcher_for(Backend& backend) const override;

  [[nodiscard]] const RowLoop& loop() const { return loop_; }

 private:
  const RowFusion& fusion_;
  RowLoop loop_;
};

}  // namespace breakeven::detail
