#pragma once

#include "array/fusion.hpp"
#include "array/space.hpp"
#include "runtime/task.hpp"

namespace breakeven::detail {

/// An expression with the loops that it runs in, and where its results go.
struct ElementwiseLoop {
  Expression expression;
  Space space;  ///< Its operands are the expression's inputs, and then the target.
  Input target;

  /// Equal for loops that one compiled kernel serves.
  [[nodiscard]] std::uint64_t signature() const;

  /// Returns the loop for some steps of the outermost axis.
  [[nodiscard]] ElementwiseLoop part(Range rows) const;
};

/// Where the results of an element-wise task go.
struct Target {
  Buffer* buffer = nullptr;
  Shape strides;
  std::int64_t offset = 0;
  bool keeps_other_elements = false;
};

/// Writes one fused expression. Its items are the steps of the outermost loop.
class ElementwiseTask final : public Task {
 public:
  /// The target may be a leaf, if it is read just where it is written or not there at all.
  ElementwiseTask(const Fusion& fusion, const Shape& shape, const Target& target);

  [[nodiscard]] std::string name() const override;
  void run_on_cpu(Memory memory, Range items) const override;
  [[nodiscard]] std::unique_ptr<Launcher> launcher_for(Backend& backend) const override;

  [[nodiscard]] const ElementwiseLoop& loop() const { return loop_; }

 private:
  ElementwiseLoop loop_;
  Shape shape_;
};

/// Returns a port that reads each leaf of `fusion`.
std::vector<Port> ports_of(const BoundExpression& fusion, const Shape& shape);

/// Returns the load of reading and computing `fusion` in `shape`, without storing the results.
Load load_of(const BoundExpression& fusion, const Shape& shape);

/// Lets those ports travel in chunks in which each step of the outermost loop has bytes of its own.
/// The operands of `space` are `inputs`, and then `targets`.
void find_chunks(std::span<Port> ports, const Space& space, std::span<const Input> inputs,
                 std::span<const Input> targets);

/// Returns a step's name, such as "sin, add float32 (3, 4)".
std::string step_name(std::string_view ops, DType dtype, const Shape& shape);

}  // namespace breakeven::detail
