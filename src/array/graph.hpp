#pragma once

#include "array/value.hpp"

// Turns the user's calls into values: computed at once if they are small, and else recorded.

namespace breakeven::detail {

/// Returns the device that `op` on `operands` belongs to.
/// @throws ValueError if the operands name two different ones.
Device device_of(std::string_view op, std::span<const Operand> operands);
Device device_of(const Array& array);

/// Says whether `element_count` elements, of `weight` additions each, take less time to compute
/// than to record and place.
bool is_small(std::int64_t element_count, double weight = 1);

/// Returns the value of `storage`, which another thread may replace at any time.
std::shared_ptr<Value> current_value(const Storage& storage);

/// Returns a node with no sources yet.
std::unique_ptr<Node> make_node(NodeKind kind, DType dtype, const Shape& shape, Device device);

/// Makes `node` read `array`, broadcast to the node's shape.
void add_source(Node& node, const Array& array);
void add_source(Node& node, const Constant& constant, DType dtype);

/// Returns a node that copies `array`, broadcast to `shape` and cast to `dtype`.
std::unique_ptr<Node> cast_node(const Array& array, DType dtype, const Shape& shape, Device device);

/// Returns a node that repeats `constant`, which has `dtype`.
std::unique_ptr<Node> fill_node(const Constant& constant, DType dtype, const Shape& shape,
                                Device device);

/// Says whether a small op on `operand` should be recorded after all: pending work reads it too, so
/// the two are likely to fuse, and to have one input fewer to move. Needs the state lock.
bool invites_fusion(const Value& operand, std::int64_t element_count);

/// Says whether `node` is small, and all that it reads is on the host. Needs the state lock.
bool can_run_at_once(const Node& node);

/// Returns the result of `node`, which has `shape`.
Array record(std::unique_ptr<Node> node, const Shape& shape);

/// As `record`, but always with new memory, computed before it returns.
std::shared_ptr<Value> materialize(std::unique_ptr<Node> node);

/// Returns the values that have yet to read `value`. Needs the state lock.
std::vector<std::shared_ptr<Value>> pending_readers(Value& value);

}  // namespace breakeven::detail
