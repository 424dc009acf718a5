#include "array/elementwise_task.hpp"

#include <fmt/core.h>

#include "array/cpu/elementwise.hpp"
#include "array/launchers.hpp"
#include "core/hash.hpp"

namespace breakeven::detail {

std::uint64_t ElementwiseLoop::signature() const {
  return hash_values(expression.signature(), space.signature());
}

ElementwiseLoop ElementwiseLoop::part(Range rows) const {
  ElementwiseLoop part = *this;
  part.space.lengths[0] = rows.size();
  for (std::size_t index = 0; index < expression.inputs.size(); ++index) {
    part.expression.inputs[index].offset += rows.first * space.strides[index][0];
  }
  part.target.offset += rows.first * space.strides.back()[0];
  return part;
}

std::vector<Port> ports_of(const BoundExpression& fusion, const Shape& shape) {
  std::vector<Port> ports;
  ports.reserve(fusion.leaves.size() + 1);
  for (const auto* leaf : fusion.leaves) ports.push_back({&(*leaf)->buffer});
  const auto& inputs = fusion.expression.inputs;
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    if (inputs[index].port == Input::kPositions) continue;
    const Range elements = extent_of(shape, fusion.strides[index], inputs[index].offset);
    const std::int64_t item_bytes = item_size(inputs[index].dtype);
    const Range bytes{elements.first * item_bytes, elements.last * item_bytes};
    auto& extent = ports[static_cast<std::size_t>(inputs[index].port)].extent;
    extent = {std::min(bytes.first, extent.value_or(bytes).first),
              std::max(bytes.last, extent.value_or(bytes).last)};
  }
  return ports;
}

Load load_of(const BoundExpression& fusion, const Shape& shape) {
  Load load;
  const auto& inputs = fusion.expression.inputs;
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    if (inputs[index].port == Input::kPositions) continue;
    load.bytes += static_cast<double>(distinct_count(shape, fusion.strides[index])) *
                  static_cast<double>(item_size(inputs[index].dtype));
  }
  load.operations = static_cast<double>(size_of(shape)) * fusion.expression.weight();
  return load;
}

std::string step_name(std::string_view ops, DType dtype, const Shape& shape) {
  return fmt::format("{} {} {}", ops, name_of(dtype), to_string(shape));
}

ElementwiseTask::ElementwiseTask(const Fusion& fusion, const Shape& shape, const Target& target)
    : shape_(shape) {
  ports = ports_of(fusion, shape);
  auto port = std::ranges::find(ports, target.buffer, &Port::buffer);
  const bool is_update = port != ports.end() || target.keeps_other_elements;
  if (port == ports.end()) port = ports.insert(port, {target.buffer});
  port->use = is_update ? Use::update : Use::write;

  std::vector<Shape> strides;
  strides.reserve(fusion.strides.size() + 1);
  strides = fusion.strides;
  strides.push_back(target.strides);
  Shape axes = axes_in(UINT64_MAX, shape.size());
  sort_by_stride(axes, target.strides);
  const DType dtype = fusion.expression.dtype();
  loop_ = {fusion.expression,
           make_space(shape, axes, strides),
           {static_cast<int>(port - ports.begin()), dtype, target.offset}};

  item_count = loop_.space.lengths[0];
  find_chunks(ports, loop_.space, loop_.expression.inputs, {&loop_.target, 1});
  result_bytes = size_of(shape) * item_size(dtype);
  load = load_of(fusion, shape);
  load.bytes += static_cast<double>(result_bytes);
  family = "elementwise";
  result_kind = signature = loop_.signature();
}

void find_chunks(std::span<Port> ports, const Space& space, std::span<const Input> inputs,
                 std::span<const Input> targets) {
  const std::int64_t item_count = space.lengths[0];
  for (Port& port : ports) {
    const std::int64_t size_bytes = port.buffer->size_bytes();
    port.bytes_per_item = size_bytes % item_count == 0 ? size_bytes / item_count : 0;
  }
  Shape row = space.lengths;
  row[0] = 1;
  for (std::size_t index = 0; index < space.strides.size(); ++index) {
    const Input& operand = index < inputs.size() ? inputs[index] : targets[index - inputs.size()];
    if (operand.port == Input::kPositions) continue;
    Port& port = ports[static_cast<std::size_t>(operand.port)];
    const std::int64_t stride = space.strides[index][0];
    const Range extent = extent_of(row, space.strides[index], operand.offset);
    if (stride * item_size(operand.dtype) != port.bytes_per_item || extent.last > stride) {
      port.bytes_per_item = 0;
    }
  }
}

std::string ElementwiseTask::name() const {
  const Expression& expression = loop_.expression;
  std::string ops = expression.op_names();
  if (ops.empty()) {
    const bool reads_memory = !expression.inputs.empty() && expression.inputs[0].port >= 0;
    ops = !reads_memory ? "fill" : expression.program.size() == 1 ? "copy" : "astype";
  }
  return step_name(ops, expression.dtype(), shape_);
}

void ElementwiseTask::run_on_cpu(Memory memory, Range items) const {
  if (items.size() == item_count) {
    cpu::run_elementwise(loop_, memory, load);
  } else {
    cpu::run_elementwise(loop_.part(items), memory, load);
  }
}

std::unique_ptr<Launcher> ElementwiseTask::launcher_for(Backend& backend) const {
  return make_launcher(*this, loop_, backend);
}

}  // namespace breakeven::detail
