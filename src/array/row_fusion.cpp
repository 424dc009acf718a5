#include "array/row_fusion.hpp"

#include <algorithm>
#include <cstring>

#include "array/space.hpp"
#include "runtime/locks.hpp"

namespace breakeven::detail {
namespace {

/// One thread or block takes a whole row, so a few long rows would leave most of a device idle.
constexpr std::int64_t kLongestLoneRow = 65536;
constexpr std::int64_t kLeastLongRows = 64;
/// Heavier programs are bound by arithmetic, and slow to compile.
constexpr double kMostWeight = 128;

using Handle = const std::shared_ptr<Value>*;

/// Adds each value that `node` depends on, once for each reference that the graph has to it.
void list_references(const Node& node, std::vector<Handle>& references) {
  for (const Source& source : node.sources()) {
    if (!source.value) continue;
    const auto is_same = [&](Handle other) { return *other == source.value; };
    const bool is_new = std::ranges::none_of(references, is_same);
    references.push_back(&source.value);
    if (is_new && source.value->node) list_references(*source.value->node, references);
  }
}

std::vector<Handle> references_under(const Node& root) {
  std::vector<Handle> references;
  list_references(root, references);
  return references;
}

/// Adds `value`, and what it will still need once the reductions have been stored.
void add_survivor(const Value& value, std::vector<const Value*>& survivors) {
  if (std::ranges::count(survivors, &value) > 0) return;
  survivors.push_back(&value);
  if (!value.node || value.node->kind == NodeKind::reduce) return;
  for (const Source& source : value.node->sources()) {
    if (source.value) add_survivor(*source.value, survivors);
  }
}

Shape long_axes_of(const Shape& shape) {
  Shape lengths;
  for (const std::int64_t length : shape) {
    if (length != 1) lengths.push_back(length);
  }
  return lengths;
}

/// Returns the first axis of the rows, if `node` reduces rows of more than one element.
std::optional<std::size_t> first_row_axis_of(const Node& node) {
  if (node.kind != NodeKind::reduce) return {};
  std::optional<std::size_t> first;
  for (std::size_t axis = 0; axis < node.shape.size(); ++axis) {
    if (node.shape[axis] == 1) continue;
    const bool is_reduced = has_axis(node.reduced_axes, axis);
    if (first && !is_reduced) return {};
    if (!first && is_reduced) first = axis;
  }
  return first;
}

/// Says whether `root` has an element for each of the rows of `reduction`, or for each element.
bool can_follow(const Node& root, const Node& reduction) {
  const std::optional<std::size_t> axis = first_row_axis_of(reduction);
  if (!axis || reduction.device != root.device) return false;
  if (root.kind == NodeKind::reduce) {
    return root.shape == reduction.shape && first_row_axis_of(root) == axis;
  }
  return root.shape == reduction.shape ||
         long_axes_of(root.shape) == long_axes_of(entries_of(reduction.shape, 0, *axis));
}

template <class T, class Predicate>
std::uint16_t find_or_add(std::vector<T>& entries, const T& entry, const Predicate& is_same) {
  auto found = std::ranges::find_if(entries, is_same);
  if (found == entries.end()) found = entries.insert(found, entry);
  return static_cast<std::uint16_t>(found - entries.begin());
}

}  // namespace

std::optional<RowFusion> RowFusion::find(const Value& root) {
  for (const Handle reference : references_under(*root.node)) {
    const Node* node = (*reference)->node.get();
    if (node == nullptr || !can_follow(*root.node, *node)) continue;
    RowFusion fusion(root, *node);
    if (fusion.is_worthwhile()) return fusion;
    break;
  }
  return {};
}

RowFusion::RowFusion(const Value& root, const Node& reduction)
    : shape(reduction.shape),
      first_row_axis(first_row_axis_of(reduction).value_or(0)),
      root_(&root) {
  Shape kept = shape;
  std::fill(kept.begin() + first_row_axis, kept.end(), 1);
  per_row_strides = broadcast_strides(kept, row_major_strides(kept), shape);
  const Node& node = *root.node;
  root_strides = node.kind == NodeKind::reduce
                     ? per_row_strides
                     : strides_in_shape(node, row_major_strides(node.shape));
  root_result = emit_node(node);
}

bool RowFusion::is_worthwhile() const {
  // An ordinary step takes one reduction with what feeds it.
  const std::size_t least_count = root_strides == per_row_strides ? 2 : 1;
  if (names.size() < least_count || expression.weight() > kMostWeight ||
      (row_length() > kLongestLoneRow && row_count() < kLeastLongRows)) {
    return false;
  }
  const Space row = make_space(shape, axes_in(UINT64_MAX << first_row_axis, shape.size()), strides);
  if (row.rank() > 1) return false;
  for (std::size_t input = 0; input < strides.size(); ++input) {
    // Rows that interleave in memory are best read side by side.
    const auto is_shorter = [&](std::int64_t stride) {
      return stride != 0 && std::abs(stride) < std::abs(row.strides[input][0]);
    };
    if (expression.inputs[input].port != Input::kPositions &&
        std::ranges::any_of(entries_of(strides[input], 0, first_row_axis), is_shorter)) {
      return false;
    }
  }
  return true;
}

bool RowFusion::can_absorb(const Node& node) const {
  if (node.device != root_->node->device) return false;
  if (node.kind == NodeKind::reduce) {
    return node.shape == shape && first_row_axis_of(node) == first_row_axis;
  }
  return (node.kind == NodeKind::op || node.kind == NodeKind::cast) &&
         node.fused_count <= root_->node->fused_count &&
         long_axes_of(node.shape) == long_axes_of(entries_of(shape, 0, first_row_axis));
}

/// The node's long axes are the first of ours: all of them, or those that count the rows.
Shape RowFusion::strides_in_shape(const Node& node, const Shape& own_strides) const {
  Shape moved = Shape::filled(shape.size(), 0);
  for (std::size_t own_axis = 0, axis = 0; own_axis < node.shape.size(); ++own_axis) {
    if (node.shape[own_axis] == 1) continue;
    while (shape[axis] == 1) ++axis;
    moved[axis++] = own_strides[own_axis];
  }
  return moved;
}

RowFusion::Result RowFusion::emit(const Instruction& instruction, RowRole role) {
  std::vector<Instruction>& program = expression.program;
  const Result result = find_or_add(program, instruction, [&](const Instruction& other) {
    return std::memcmp(&other, &instruction, sizeof other) == 0 &&
           roles[static_cast<std::size_t>(&other - program.data())] == role;
  });
  roles.resize(program.size(), role);
  return result;
}

RowFusion::Result RowFusion::emit_node(const Node& node) {
  const Fusion fusion(node);
  std::vector<Result> results;
  for (Instruction instruction : fusion.expression.program) {
    Result& first = instruction.arguments[0];
    if (instruction.code == Code::input) {
      results.push_back(emit_input(fusion, first, node));
      continue;
    }
    if (instruction.code == Code::constant) first = index_of(fusion.expression.constants[first]);
    bool is_per_row = true;
    for (Result& operand : std::span(instruction.arguments).first(instruction.operand_count)) {
      operand = results[operand];
      is_per_row &= roles[operand].is_per_row;
    }
    results.push_back(emit(instruction, {is_per_row}));
  }
  if (node.kind != NodeKind::reduce) return results.back();

  Constant divisor;
  std::memcpy(divisor.bytes, &node.divisor, sizeof node.divisor);
  const std::size_t known_count = roles.size();
  const Result total = emit({Code::cast, {}, node.dtype, 1, {results.back(), index_of(divisor)}},
                            {true, node.reducer});
  if (total == known_count) names.push_back(node.name);
  return total;
}

RowFusion::Result RowFusion::emit_input(const Fusion& fusion, std::size_t index,
                                        const Node& reader) {
  Input input = fusion.expression.inputs[index];
  const Shape steps = strides_in_shape(reader, fusion.strides[index]);
  if (input.port != Input::kPositions) {
    const Handle leaf = fusion.leaves[static_cast<std::size_t>(input.port)];
    const Node* node = (*leaf)->node.get();
    if (node != nullptr && input.offset == 0 && steps == per_row_strides && can_absorb(*node)) {
      for (const auto& [value, result] : absorbed_) {
        if (*value == *leaf) return result;
      }
      return absorbed_.emplace_back(leaf, emit_node(*node)).second;
    }
    input.port = find_or_add(leaves, leaf, [&](Handle other) { return *other == *leaf; });
  }
  const Result position = find_or_add(expression.inputs, input, [&](const Input& other) {
    return other.port == input.port && other.offset == input.offset &&
           strides[static_cast<std::size_t>(&other - expression.inputs.data())] == steps;
  });
  strides.resize(expression.inputs.size(), steps);
  const bool is_per_row = std::all_of(steps.begin() + first_row_axis, steps.end(),
                                      [](std::int64_t step) { return step == 0; });
  return emit({Code::input, {}, input.dtype, 0, {position}}, {is_per_row});
}

RowFusion::Result RowFusion::index_of(const Constant& constant) {
  return find_or_add(expression.constants, constant, [&](const Constant& other) {
    return std::ranges::equal(other.bytes, constant.bytes);
  });
}

/// Each element has to be read only for the row that replaces it, and in the same place.
bool RowFusion::can_overwrite(std::size_t port) const {
  const Value& leaf = **leaves[port];
  if (leaf.is_shared() || leaf.buffer.size_bytes() != root_->buffer.size_bytes() ||
      item_size(leaf.dtype) != item_size(root_->dtype) || root_strides == per_row_strides) {
    return false;
  }
  for (std::size_t index = 0; index < strides.size(); ++index) {
    const Input& input = expression.inputs[index];
    if (input.port == static_cast<int>(port) &&
        (input.offset != 0 || strides[index] != root_strides)) {
      return false;
    }
  }
  return true;
}

RowFusion::Outcome RowFusion::outcome() const {
  const std::vector<Handle> references = references_under(*root_->node);
  std::vector<const Value*> survivors;
  const StateLock lock;
  for (const Handle value : references) {
    const auto is_same = [&](Handle other) { return *other == *value; };
    if (value->use_count() > std::ranges::count_if(references, is_same)) {
      add_survivor(**value, survivors);
    }
  }
  const auto survives = [&](Handle value) {
    return std::ranges::count(survivors, value->get()) > 0;
  };
  Outcome outcome;
  for (const auto& [value, result] : absorbed_) {
    if ((*value)->node->kind == NodeKind::reduce && survives(value)) {
      outcome.stored.push_back({*value, result});
    }
  }
  for (std::size_t port = 0; outcome.donor == nullptr && port < leaves.size(); ++port) {
    if (!survives(leaves[port]) && can_overwrite(port)) outcome.donor = leaves[port]->get();
  }
  return outcome;
}

void RowFusion::count_use() const {
  for (const Handle value : references_under(*root_->node)) {
    if ((*value)->node) (*value)->node->fused_count = root_->node->fused_count + 1;
  }
}

bool is_pending_for_rows(const Array& array) {
  const StateLock lock;
  const Node* root = Access::value(array)->node.get();
  if (root == nullptr) return false;
  if (root->kind == NodeKind::reduce) return first_row_axis_of(*root).has_value();
  return std::ranges::any_of(references_under(*root), [&](Handle value) {
    return (*value)->node && can_follow(*root, *(*value)->node);
  });
}

}  // namespace breakeven::detail
