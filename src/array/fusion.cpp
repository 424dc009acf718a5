#include "array/fusion.hpp"

#include <algorithm>

namespace breakeven::detail {

bool is_same_view(const Source& first, const Source& second) {
  return first.value == second.value && first.offset == second.offset &&
         first.strides == second.strides;
}

bool can_fuse(const Node& reader, const Source& source) {
  const Node& node = *source.value->node;
  if (reader.kind == NodeKind::matmul) return false;
  if (node.is_generator()) return true;
  return (node.kind == NodeKind::op || node.kind == NodeKind::cast) &&
         node.device == reader.device && node.shape == reader.shape && source.offset == 0 &&
         is_row_major(node.shape, source.strides);
}

Fusion::Fusion(const Node& root) : root_(root) {
  constexpr std::size_t kUsualCount = 8;
  expression.program.reserve(2 * kUsualCount);
  references_.reserve(2 * kUsualCount);
  expression.inputs.reserve(kUsualCount);
  strides.reserve(kUsualCount);
  leaves.reserve(kUsualCount);
  if (root.kind == NodeKind::position) {
    emit_input({nullptr, row_major_strides(root.shape), 0, DType::int64, {}}, Input::kPositions);
  } else if (root.kind == NodeKind::reduce) {
    emit_source(root, root.slots[0], root.operand_dtype);
  } else {
    emit_node(root);
  }
}

long Fusion::references_to(const Value& value) const {
  return std::ranges::count(references_, &value);
}

bool Fusion::is_self_contained() const {
  return std::ranges::all_of(fused_, [&](const auto& entry) {
    const long use_count = entry.first->use_count();
    return use_count == 1 || use_count == references_to(**entry.first);
  });
}

void Fusion::count_use() const {
  for (const auto& [value, result] : fused_) (*value)->node->fused_count = root_.fused_count + 1;
}

Fusion::Result Fusion::emit(const Instruction& instruction) {
  expression.program.push_back(instruction);
  return static_cast<Result>(expression.program.size() - 1);
}

Fusion::Result Fusion::emit_node(const Node& node) {
  if (node.kind == NodeKind::cast) return emit_source(node, node.slots[0], node.dtype);
  // 16-bit floats are widened for each op and rounded after it, just as if it had not been fused.
  const DType working_dtype = compute_dtype(node.op, node.operand_dtype);
  Instruction instruction{Code::op, node.op, result_dtype(node.op, working_dtype)};
  for (const Source& source : node.sources()) {
    Result operand = 0;
    if (node.op == Op::where && instruction.operand_count == 0) {
      operand = emit_source(node, source, DType::bool_);
    } else if (source.value) {
      operand = emit_cast(emit_source(node, source, node.operand_dtype), working_dtype);
    } else {
      operand = emit_source(node, source, working_dtype);
    }
    instruction.arguments[instruction.operand_count++] = operand;
  }
  return emit_cast(emit(instruction), node.dtype);
}

Fusion::Result Fusion::emit_source(const Node& reader, const Source& source, DType dtype) {
  if (!source.value) return emit_constant(convert(source.constant, source.dtype, dtype), dtype);
  references_.push_back(source.value.get());
  const Node* node = source.value->node.get();
  // A value that an earlier kernel has computed is wanted again, so this time it gets stored.
  if (node == nullptr || !can_fuse(reader, source) ||
      (node->fused_count > root_.fused_count && !node->is_generator())) {
    return emit_cast(emit_input(source, port_of(source.value)), dtype);
  }
  if (node->kind == NodeKind::position) {
    return emit_cast(emit_input(source, Input::kPositions), dtype);
  }
  if (node->is_generator()) return emit_source(*node, node->slots[0], dtype);
  // Most values have one reader, and searching for each would take quadratic time.
  if (source.value.use_count() > 1) {
    for (const auto& [value, result] : fused_) {
      if (*value == source.value) return emit_cast(result, dtype);
    }
  }
  const Result result = emit_node(*node);
  fused_.emplace_back(&source.value, result);
  return emit_cast(result, dtype);
}

Fusion::Result Fusion::emit_constant(const Constant& constant, DType dtype) {
  expression.constants.push_back(constant);
  return emit(
      {Code::constant, {}, dtype, 0, {static_cast<Result>(expression.constants.size() - 1)}});
}

Fusion::Result Fusion::emit_input(const Source& source, int port) {
  const auto& program = expression.program;
  const auto earlier = std::ranges::find_if(program, [&](const Instruction& instruction) {
    if (instruction.code != Code::input) return false;
    const Input& input = expression.inputs[instruction.arguments[0]];
    return input.port == port && input.offset == source.offset &&
           strides[instruction.arguments[0]] == source.strides;
  });
  if (earlier != program.end()) return static_cast<Result>(earlier - program.begin());
  expression.inputs.push_back({port, source.dtype, source.offset});
  strides.push_back(source.strides);
  return emit({Code::input, {}, source.dtype, 0, {static_cast<Result>(strides.size() - 1)}});
}

Fusion::Result Fusion::emit_cast(Result operand, DType dtype) {
  if (expression.program[operand].dtype == dtype) return operand;
  return emit({Code::cast, {}, dtype, 1, {operand}});
}

int Fusion::port_of(const std::shared_ptr<Value>& value) {
  auto found = std::ranges::find_if(leaves, [&](const auto* leaf) { return *leaf == value; });
  if (found == leaves.end()) found = leaves.insert(found, &value);
  return static_cast<int>(found - leaves.begin());
}

}  // namespace breakeven::detail
