#include "array/graph.hpp"

#include <algorithm>

#include "array/compute.hpp"
#include "array/deferred.hpp"
#include "array/graph_limits.hpp"
#include "array/testing.hpp"
#include "core/fail.hpp"
#include "core/switches.hpp"
#include "runtime/device_choice.hpp"
#include "runtime/locks.hpp"

namespace breakeven::detail {
namespace {

/// About as many additions as fit in the time of planning one task.
constinit std::atomic<std::int64_t> immediate_limit{16384};
/// From here on, recording an op costs little more than running it.
constexpr std::int64_t kLeastInvitedElements = 2048;

double weight_of(const Node& node) {
  if (node.kind == NodeKind::op) return weight_of(node.op, node.operand_dtype);
  // A product does many multiply-adds in the time of one addition from memory.
  return node.kind == NodeKind::matmul ? static_cast<double>(node.inner_length) / 4 : 1;
}

bool has_stopped_reading(const std::weak_ptr<Value>& reader) {
  const std::shared_ptr<Value> value = reader.lock();
  return !value || !value->node;
}

void add_reader(Value& value, const std::shared_ptr<Value>& reader) {
  auto& readers = value.readers;
  if (readers.size() == readers.capacity()) {
    std::erase_if(readers, has_stopped_reading);
    readers.reserve(std::max<std::size_t>(2, 2 * readers.size()));
  }
  readers.push_back(reader);
}

bool is_invited(const Node& node) {
  const std::int64_t size = size_of(node.shape);
  return node.kind == NodeKind::op &&
         std::ranges::any_of(node.sources(), [&](const Source& source) {
           return source.value && !source.value->node && invites_fusion(*source.value, size);
         });
}

/// Gives `value` its node, and returns whether it has to be computed right away.
bool attach(const std::shared_ptr<Value>& value, std::unique_ptr<Node> node,
            bool may_run_at_once = true) {
  if (value->buffer.size_bytes() == 0) {
    value->buffer.create_on_host();
    return false;
  }
  value->node = std::move(node);
  if (may_run_at_once && can_run_at_once(*value->node) && !is_invited(*value->node)) {
    compute_at_once(*value);
    return false;
  }
  bool reads_shared_memory = false;
  for (const Source& source : value->node->sources()) {
    if (!source.value) continue;
    add_reader(*source.value, value);
    reads_shared_memory |= source.value->is_shared();
  }
  return reads_shared_memory || !switches.fusion;
}

Array add_to_graph(std::unique_ptr<Node> node, const Shape& shape, bool may_run_at_once) {
  auto value = std::make_shared<Value>(node->dtype, size_of(shape));
  const Device device = node->device;

  bool is_urgent = false;
  bool is_over_limits = false;
  std::vector<std::shared_ptr<Value>> overdue;
  {
    const StateLock lock;
    is_urgent = attach(value, std::move(node), may_run_at_once);
    if (value->node) {
      is_over_limits = exceeds_limits(*value->node);
      overdue = ends_of_orphans();
      // The newest value may be a vast broadcast that is about to be reduced.
      std::erase(overdue, value);
    }
  }
  if (is_urgent || is_over_limits || !overdue.empty()) {
    const EngineLock lock;
    try_to_compute(overdue);
    if (is_over_limits) enforce_limits(*value);
    if (is_urgent) compute(*value);
  }
  return Access::make(std::move(value), shape, device);
}

}  // namespace

std::int64_t set_immediate_limit(std::int64_t element_count) {
  return immediate_limit.exchange(element_count);
}

bool is_small(std::int64_t element_count, double weight) {
  return static_cast<double>(element_count) * weight <=
         static_cast<double>(immediate_limit.load(std::memory_order_relaxed));
}

Device device_of(std::string_view op, std::span<const Operand> operands) {
  if (const auto scoped = scoped_device()) return *scoped;
  std::optional<Device> chosen;
  for (const Operand& operand : operands) {
    if (operand.array() == nullptr) continue;
    const Device device = operand.array()->device();
    if (!chosen || chosen->is_auto()) {
      chosen = device;
    } else if (!device.is_auto() && device != *chosen) {
      fail<ValueError>(
          "{}: the arrays belong to different devices, {} and {}. Move one with "
          "to_device.",
          op, to_string(*chosen), to_string(device));
    }
  }
  return chosen ? *chosen : device_for_new_array({});
}

Device device_of(const Array& array) { return scoped_device().value_or(array.device()); }

std::shared_ptr<Value> current_value(const Storage& storage) {
  const StateLock lock;
  return storage.value;
}

std::unique_ptr<Node> make_node(NodeKind kind, DType dtype, const Shape& shape, Device device) {
  auto node = std::make_unique_for_overwrite<Node>();
  node->kind = kind;
  node->dtype = dtype;
  node->device = device;
  node->shape = shape;
  return node;
}

void add_source(Node& node, const Array& array) {
  Source& source = node.add_source();
  source.strides = broadcast_strides(array.shape(), Access::strides(array), node.shape);
  source.offset = Access::offset(array);
  source.dtype = array.dtype();
  source.value = current_value(*Access::storage(array));
}

void add_source(Node& node, const Constant& constant, DType dtype) {
  Source& source = node.add_source();
  source.constant = constant;
  source.dtype = dtype;
}

std::unique_ptr<Node> cast_node(const Array& array, DType dtype, const Shape& shape,
                                Device device) {
  auto node = make_node(NodeKind::cast, dtype, shape, device);
  add_source(*node, array);
  return node;
}

std::unique_ptr<Node> fill_node(const Constant& constant, DType dtype, const Shape& shape,
                                Device device) {
  auto node = make_node(NodeKind::cast, dtype, shape, device);
  add_source(*node, constant, dtype);
  return node;
}

bool invites_fusion(const Value& operand, std::int64_t element_count) {
  return element_count >= kLeastInvitedElements && !operand.readers.empty() &&
         !has_stopped_reading(operand.readers.back());
}

bool can_run_at_once(const Node& node) {
  return allows_host(node.device) && is_small(size_of(node.shape), weight_of(node)) &&
         std::ranges::all_of(node.sources(), [&](const Source& source) {
           const Value* value = source.value.get();
           return value == nullptr || value->on_host() != nullptr ||
                  (value->node && value->node->is_generator() && node.kind != NodeKind::matmul);
         });
}

Array record(std::unique_ptr<Node> node, const Shape& shape) {
  return add_to_graph(std::move(node), shape, true);
}

Array defer(std::unique_ptr<Node> node, const Shape& shape) {
  return add_to_graph(std::move(node), shape, false);
}

std::shared_ptr<Value> materialize(std::unique_ptr<Node> node) {
  auto value = std::make_shared<Value>(node->dtype, size_of(node->shape));
  {
    const StateLock lock;
    attach(value, std::move(node));
    if (!value->node) return value;
  }
  const EngineLock lock;
  compute(*value);
  return value;
}

std::vector<std::shared_ptr<Value>> pending_readers(Value& value) {
  std::erase_if(value.readers, has_stopped_reading);
  std::vector<std::shared_ptr<Value>> readers;
  for (const auto& entry : value.readers) {
    if (auto reader = entry.lock()) readers.push_back(std::move(reader));
  }
  return readers;
}

}  // namespace breakeven::detail
