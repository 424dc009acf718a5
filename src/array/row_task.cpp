#include "array/row_task.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "array/cpu/rows.hpp"
#include "array/elementwise_task.hpp"
#include "core/config.hpp"
#include "core/hash.hpp"
#include "runtime/locks.hpp"
#if BREAKEVEN_WITH_CUDA
#include "array/cuda/row_kernel.hpp"
#endif

namespace breakeven::detail {
namespace {

/// A GPU has about so many multiprocessors, and a row stays on one.
constexpr std::int64_t kLeastLaunchRows = 128;

bool has_row_kernel(Device device) { return device.kind() != DeviceKind::webgpu; }

}  // namespace

Space RowLoop::rows() const {
  Space rows = space;
  rows.lengths.pop_back();
  for (Shape& strides : rows.strides) strides.pop_back();
  return rows;
}

std::uint64_t RowLoop::signature() const {
  std::uint64_t hash = hash_values(expression.signature(), space.signature());
  for (std::size_t index = 0; index < roles.size(); ++index) {
    if (const auto reducer = roles[index].reducer) hash = hash_values(hash, index, *reducer);
  }
  for (const std::uint16_t result : results) hash = hash_values(hash, result);
  return hash;
}

RowLoop RowLoop::part(Range steps) const {
  RowLoop part = *this;
  part.space.lengths[0] = steps.size();
  auto strides = space.strides.begin();
  for (auto* operands : {&part.expression.inputs, &part.targets}) {
    for (Input& operand : *operands) operand.offset += steps.first * (*strides++)[0];
  }
  return part;
}

bool RowTask::suits(const RowFusion& fusion, Device device) {
  if (!device.is_auto()) return has_row_kernel(device);
  const StateLock lock;
  return std::ranges::all_of(fusion.leaves, [](const auto* leaf) {
    return std::ranges::all_of((*leaf)->buffer.holders(), has_row_kernel, &Backend::id);
  });
}

RowTask::RowTask(const RowFusion& fusion, std::span<const RowFusion::Total> stored, Buffer& target)
    : fusion_(fusion), loop_{fusion.expression, fusion.roles, {}, {}, {}} {
  const Shape& shape = fusion.shape;
  ports = ports_of(fusion, shape);
  load = load_of(fusion, shape);
  std::vector<Shape> strides = fusion.strides;
  const auto add_target = [&](Buffer& buffer, std::uint16_t result, const Shape& steps) {
    auto port = std::ranges::find(ports, &buffer, &Port::buffer);
    const Use use = port == ports.end() ? Use::write : Use::update;
    if (port == ports.end()) port = ports.insert(port, {&buffer});
    port->use = use;
    loop_.targets.push_back(
        {static_cast<int>(port - ports.begin()), fusion.expression.program[result].dtype});
    loop_.results.push_back(result);
    strides.push_back(steps);
    load.bytes += static_cast<double>(buffer.size_bytes());
  };
  for (const auto& [value, result] : stored) {
    add_target(value->buffer, result, fusion.per_row_strides);
  }
  add_target(target, fusion.root_result, fusion.root_strides);

  const std::uint64_t row_axes = UINT64_MAX << fusion.first_row_axis;
  const Space row = make_space(shape, axes_in(row_axes, shape.size()), strides);
  loop_.space = make_space(shape, axes_in(~row_axes, shape.size()), strides);
  loop_.space.lengths.push_back(row.lengths[0]);
  for (std::size_t operand = 0; operand < strides.size(); ++operand) {
    loop_.space.strides[operand].push_back(row.strides[operand][0]);
  }

  item_count = loop_.space.lengths[0];
  least_launch_items = divide_up(kLeastLaunchRows, fusion.row_count() / item_count);
  find_chunks(ports, loop_.space, loop_.expression.inputs, loop_.targets);
  result_bytes = target.size_bytes();
  family = "rows";
  result_kind = signature = loop_.signature();
}

std::string RowTask::name() const {
  const std::string ops = loop_.expression.op_names();
  return step_name(fmt::format("{}{}each row's {}", ops, ops.empty() ? "" : " with ",
                               fmt::join(fusion_.names, ", ")),
                   fusion_.root().dtype, fusion_.shape);
}

void RowTask::run_on_cpu(Memory memory, Range items) const {
  if (items.size() == item_count) {
    cpu::run_rows(loop_, memory, load);
  } else {
    cpu::run_rows(loop_.part(items), memory, load);
  }
}

std::unique_ptr<Launcher> RowTask::launcher_for([[maybe_unused]] Backend& backend) const {
#if BREAKEVEN_WITH_CUDA
  if (backend.id().kind() == DeviceKind::cuda) return cuda::make_launcher(loop_, backend);
#endif
  return nullptr;
}

}  // namespace breakeven::detail
