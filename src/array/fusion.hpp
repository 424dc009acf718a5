#pragma once

#include "array/program.hpp"
#include "array/value.hpp"

namespace breakeven::detail {

bool is_same_view(const Source& first, const Source& second);

/// Says whether the pending value of `source` could be computed inside the kernel of `reader`.
bool can_fuse(const Node& reader, const Source& source);

/// An expression with the values that it reads.
struct BoundExpression {
  Expression expression;
  std::vector<Shape> strides;  ///< For each input, in the shape that the expression runs in.
  /// The values that inputs read, by port. Pending ones have to be computed first.
  std::vector<const std::shared_ptr<Value>*> leaves;
};

/// The expression of an element-wise node, or of what a reduction reads, with all the pending work
/// that can go into it. Making one needs the lock under which it will run.
class Fusion : public BoundExpression {
 public:
  explicit Fusion(const Node& root);

  /// Counts the references to `value` from the root and the nodes fused into it.
  [[nodiscard]] long references_to(const Value& value) const;

  /// Says whether the fused nodes serve the root alone, and so go when it has been computed.
  [[nodiscard]] bool is_self_contained() const;

  /// Notes that a kernel has computed the fused nodes without storing them.
  void count_use() const;

 private:
  using Result = std::uint16_t;

  Result emit(const Instruction& instruction);
  Result emit_node(const Node& node);
  Result emit_source(const Node& reader, const Source& source, DType dtype);
  Result emit_constant(const Constant& constant, DType dtype);
  Result emit_input(const Source& source, int port);
  Result emit_cast(Result operand, DType dtype);
  int port_of(const std::shared_ptr<Value>& value);

  const Node& root_;
  std::vector<std::pair<const std::shared_ptr<Value>*, Result>> fused_;
  std::vector<const Value*> references_;
};

}  // namespace breakeven::detail
