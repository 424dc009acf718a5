#pragma once

#include <optional>

#include "array/fusion.hpp"

// Fusion across reductions of the last axes. Each row of a softmax or a layer norm depends on that
// row alone, so one kernel can take it through all of its reductions while it is on chip.

namespace breakeven::detail {

/// What an instruction of a row program is, beyond its code.
struct RowRole {
  /// It has one value for each row, and not one for each element.
  bool is_per_row = false;
  /// If set, the instruction is no cast, but reduces its operand over the row. Its second argument
  /// says which constant is the divisor.
  std::optional<Reducer> reducer = {};

  friend bool operator==(const RowRole&, const RowRole&) = default;
};

/// The fusions of a pending value and of the row reductions that it waits for, joined into one
/// program in which nothing is computed twice. Needs the engine lock.
class RowFusion : public BoundExpression {
 public:
  /// A pending reduction, and the instruction that computes it.
  struct Total {
    std::shared_ptr<Value> value;
    std::uint16_t result;
  };

  /// What becomes of the graph, once the leaves have been computed.
  struct Outcome {
    /// The reductions that something else can see. They are stored, since another kernel would sum
    /// in another order.
    std::vector<Total> stored;
    /// A leaf that the root may be written over, or null.
    Value* donor = nullptr;
  };

  /// Returns nothing if there is no such reduction, or if separate steps would be faster.
  static std::optional<RowFusion> find(const Value& root);

  [[nodiscard]] Outcome outcome() const;

  /// Notes that a kernel has computed the fused nodes without storing them.
  void count_use() const;

  [[nodiscard]] const Value& root() const { return *root_; }
  [[nodiscard]] std::int64_t row_count() const { return size_of(shape) / row_length(); }
  [[nodiscard]] std::int64_t row_length() const {
    return size_of(entries_of(shape, first_row_axis, shape.size()));
  }

  Shape shape;  ///< Of what is reduced.
  std::size_t first_row_axis = 0;
  Shape per_row_strides;  ///< Of an array with one element for each row.
  Shape root_strides;
  std::vector<RowRole> roles;           ///< For each instruction.
  std::vector<std::string_view> names;  ///< The user's word for each reduction.
  std::uint16_t root_result = 0;

 private:
  using Result = std::uint16_t;

  RowFusion(const Value& root, const Node& reduction);

  [[nodiscard]] bool is_worthwhile() const;
  [[nodiscard]] bool can_absorb(const Node& node) const;
  [[nodiscard]] Shape strides_in_shape(const Node& node, const Shape& own_strides) const;
  [[nodiscard]] bool can_overwrite(std::size_t port) const;

  Result emit(const Instruction& instruction, RowRole role);
  Result emit_node(const Node& node);
  Result emit_input(const Fusion& fusion, std::size_t index, const Node& reader);
  Result index_of(const Constant& constant);

  const Value* root_;
  std::vector<std::pair<const std::shared_ptr<Value>*, Result>> absorbed_;
};

/// Says whether `array` is a pending reduction of rows, or pending work on its totals. Computing it
/// now would keep it from fusing with what reads it.
bool is_pending_for_rows(const Array& array);

}  // namespace breakeven::detail
