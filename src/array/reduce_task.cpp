#include "array/reduce_task.hpp"

#include <fmt/core.h>

#include <cstdlib>

#include "array/cpu/kernels.hpp"
#include "array/cpu/reduce.hpp"
#include "array/elementwise_task.hpp"
#include "array/launchers.hpp"
#include "core/hash.hpp"

namespace breakeven::detail {
namespace {

/// Enough pieces of work to fill a GPU, each large enough to repay its own finishing.
constexpr std::int64_t kWantedPieces = 4096;
constexpr std::int64_t kLeastPieceElements = 8192;
constexpr std::int64_t kColumnsPerPiece = 32;
constexpr std::int64_t kLeastRowsPerPiece = 128;

/// Returns the strides of the input with the most elements, which decides the order of the loops.
Shape leading_strides(const Fusion& fusion, const Shape& shape) {
  if (fusion.strides.empty()) return row_major_strides(shape);
  return *std::ranges::max_element(
      fusion.strides, {}, [&](const Shape& strides) { return distinct_count(shape, strides); });
}

std::int64_t shortest_step(const Shape& shape, const Shape& axes, const Shape& strides) {
  std::int64_t shortest = INT64_MAX;
  for (const std::int64_t entry : axes) {
    const auto axis = static_cast<std::size_t>(entry);
    if (shape[axis] > 1 && strides[axis] != 0)
      shortest = std::min(shortest, std::abs(strides[axis]));
  }
  return shortest;
}

Shape target_strides(const Node& node) {
  Shape shape = node.shape;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (has_axis(node.reduced_axes, axis)) shape[axis] = 1;
  }
  return row_major_strides(shape);
}

std::int64_t bytes_per_state(const ReduceLoop& loop) {
  return static_cast<std::int64_t>(cpu::find_reducer(loop.reducer, loop.dtype).state_bytes);
}

}  // namespace

std::uint64_t ReduceLoop::signature() const {
  return hash_values(expression.signature(), reducer, dtype, kept.rank(), reduced.signature(),
                     is_along_rows);
}

std::int64_t ReduceLoop::count_segments() const {
  const std::int64_t output_count = kept.size();
  const std::int64_t width = is_along_rows ? 1 : std::min(output_count, kColumnsPerPiece);
  const std::int64_t least_length =
      is_along_rows ? kLeastPieceElements
                    : std::max(kLeastRowsPerPiece, kLeastPieceElements / output_count);
  const std::int64_t count =
      std::min(kWantedPieces / divide_up(output_count, width), reduced.size() / least_length);
  // A second stage costs more than a few segments save.
  return count < 4 ? 1 : count;
}

ReduceLoop ReduceLoop::combining(int port) const {
  const std::int64_t output_count = kept.size();
  return {{{}, {Input{port}}, {}},
          reducer,
          dtype,
          divisor,
          {{output_count}, {{1}, {1}}},
          {{segment_count}, {{output_count}}},
          false};
}

ReduceTask::ReduceTask(const Fusion& fusion, const Node& node) : node_(node) {
  const Shape& shape = node.shape;
  const Shape leading = leading_strides(fusion, shape);
  Shape kept_axes = axes_in(~node.reduced_axes, shape.size());
  Shape reduced_axes = axes_in(node.reduced_axes, shape.size());
  sort_by_stride(kept_axes, leading);
  // Positions are counted in row-major order.
  if (node.reducer < Reducer::argmin) sort_by_stride(reduced_axes, leading);
  std::vector<Shape> strides = fusion.strides;
  strides.push_back(target_strides(node));
  loop_ = {fusion.expression,
           node.reducer,
           node.operand_dtype,
           node.divisor,
           make_space(shape, kept_axes, strides),
           make_space(shape, reduced_axes, fusion.strides),
           shortest_step(shape, reduced_axes, leading) <= shortest_step(shape, kept_axes, leading)};
  loop_.segment_count = loop_.count_segments();

  ports = ports_of(fusion, shape);
  is_last_stage = loop_.segment_count == 1;
  result_bytes = loop_.kept.size() * item_size(node.dtype);
  load = load_of(fusion, shape);
  load.bytes += static_cast<double>(is_last_stage ? result_bytes : state_bytes());
  load.operations += static_cast<double>(size_of(shape));
  family = "reduce";
  result_kind = signature = loop_.signature();
}

ReduceTask::ReduceTask(const ReduceTask& first, Buffer& states, Buffer& target)
    : loop_(first.loop_.combining(0)), node_(first.node_) {
  ports = {{&states}};
  set_target(target);
  result_bytes = first.result_bytes;
  result_kind = first.result_kind;
  load.bytes = static_cast<double>(states.size_bytes());
  family = "combine";
  signature = loop_.signature();
}

std::int64_t ReduceTask::state_bytes() const {
  return is_last_stage ? 0 : loop_.segment_count * loop_.kept.size() * bytes_per_state(loop_);
}

void ReduceTask::set_target(Buffer& target) {
  loop_.target_port = static_cast<int>(ports.size());
  ports.push_back({&target, Use::write});
}

std::string ReduceTask::name() const {
  if (loop_.combines_states()) {
    return fmt::format("{}: combine {} partial results", node_.name, loop_.reduced.size());
  }
  const std::string ops = loop_.expression.op_names();
  return step_name(fmt::format("{}{}{}", ops, ops.empty() ? "" : ", ", node_.name), loop_.dtype,
                   node_.shape);
}

void ReduceTask::run_on_cpu(Memory memory, Range /*items*/) const {
  cpu::run_reduce(loop_, memory, load);
}

std::unique_ptr<Launcher> ReduceTask::launcher_for(Backend& backend) const {
  return make_launcher(*this, loop_, backend);
}

}  // namespace breakeven::detail
