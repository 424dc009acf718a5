#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "array/cpu/kernels.hpp"
#include "array/webgpu/access.hpp"
#include "array/webgpu/library.hpp"
#include "array/webgpu/plans.hpp"
#include "array/webgpu/source.hpp"
#include "core/fail.hpp"
#include "core/hash.hpp"
#include "core/joined.hpp"
#include "core/powers_of_two.hpp"
#include "runtime/webgpu/launcher.hpp"

namespace breakeven::detail::webgpu {
namespace {

constexpr std::int64_t kNeighbourCount = 32;
/// lavapipe ends a thread's loops after 65535 turns in all.
constexpr std::int64_t kMostTurns = 1 << 12;

/// What each family of the library's functions starts with, by `Reducer`.
constexpr std::array kFamilies{"sum", "prod", "extreme", "extreme", "first", "first"};

std::string function_of(const ReduceLoop& loop, std::string_view part) {
  return fmt::format("{}_{}_{}", kFamilies.at(static_cast<std::size_t>(loop.reducer)), part,
                     held_as(loop.dtype));
}

bool seeks_position(const ReduceLoop& loop) { return loop.reducer >= Reducer::argmin; }
DType total_dtype(const ReduceLoop& loop) {
  return seeks_position(loop) ? DType::int64 : loop.dtype;
}

std::int64_t state_bytes(const ReduceLoop& loop) {
  return static_cast<std::int64_t>(cpu::find_reducer(loop.reducer, loop.dtype).state_bytes);
}

/// A reduction whose target gets totals of `dtype`, or else states.
struct Stage {
  ReduceLoop loop;
  std::optional<DType> dtype;

  [[nodiscard]] std::size_t kept_end() const { return 1 + loop.kept.rank(); }
};

std::string print_decoding(const ReduceLoop& loop, const std::string& words) {
  const std::int64_t size_bytes = state_bytes(loop);
  return fmt::format("{}(vec4({}{}))", function_of(loop, "decode"), words,
                     size_bytes <= 4   ? ", 0u, 0u, 0u"
                     : size_bytes == 8 ? ", 0u, 0u"
                                       : "");
}

std::string print_taking(const ReduceLoop& loop, int width) {
  if (loop.combines_states()) {
    return fmt::format("  return combine(before, {});\n", print_decoding(loop, "load0(at[0])[0]"));
  }
  if (loop.reducer == Reducer::sum && loop.dtype == DType::float32 && width == kPackWidth) {
    return "  return sum_take_float32(before, sum_of_pack(compute(at), count), 0u);\n";
  }
  std::string text = "  let values = compute(at);\n  var state = before;\n";
  for (int lane = 0; lane < width; ++lane) {
    const std::string position =
        !seeks_position(loop)
            ? "0u"
            : fmt::format("base_of({0}u).x + at[{0}] + {1}u", loop.expression.inputs.size(), lane);
    text += fmt::format(
        "  state = select(state, {}(state, {}, {}), count > {}u);\n", function_of(loop, "take"),
        print_from_words(fmt::format("values[{}]", lane), loop.dtype), position, lane);
  }
  return text + "  return state;\n";
}

std::string print_delivery(const Stage& stage, const Layout& layout) {
  const ReduceLoop& loop = stage.loop;
  if (stage.dtype) {
    const std::string total = function_of(loop, "finish") + "(state, bitcast<f32>(option(3u)))";
    return fmt::format(
        "  store(at, array({}), 1u);\n",
        print_to_words(print_cast(total, total_dtype(loop), *stage.dtype), *stage.dtype));
  }
  return fmt::format(R"(  var whole = state;
  if option(4u) != 0u {{ whole = combine({}, state); }}
  store(at, array({}(whole){}), 1u);
)",
                     print_decoding(loop, fmt::format("load{}(at)[0]", layout.accesses.size() - 1)),
                     function_of(loop, "encode"), first_words(state_bytes(loop)));
}

std::string source_of(const Stage& stage, const Layout& layout, int width) {
  const ReduceLoop& loop = stage.loop;
  return link(fmt::format(
      R"(const WIDTH = {}u;
const KEPT_END = {}u;
const IS_ALONG_ROWS = {};
const SEEKS_LARGEST = {};
const ITEM_BITS = {}u;
alias State = {};
fn identity() -> State {{ return {}(); }}
fn combine(a: State, b: State) -> State {{ return {}(a, b); }}
fn take_pack(before: State, at: Offsets, count: u32) -> State {{
{}}}
fn deliver(at: u32, state: State) {{
{}}}
{}{}{})",
      width, stage.kept_end(), loop.is_along_rows,
      loop.reducer == Reducer::max || loop.reducer == Reducer::argmax, 8 * item_size(loop.dtype),
      function_of(loop, "state"), function_of(loop, "identity"), function_of(loop, "combine"),
      print_taking(loop, width), print_delivery(stage, layout),
      layout.print(loop.expression.constants.size()),
      loop.combines_states() ? "" : print_program(loop.expression, width),
      wgsl_file("array/webgpu/reduce.wgsl")));
}

Loops loops_of(const Stage& stage) {
  const ReduceLoop& loop = stage.loop;
  Loops loops{{joined({loop.segment_count}, loop.kept.lengths, loop.reduced.lengths), {}}, {}};
  for (const Input& input : loop.expression.inputs) {
    const std::size_t index = loops.operands.size();
    loops.space.strides.push_back(
        joined({0}, loop.kept.strides[index], loop.reduced.strides[index]));
    loops.operands.push_back(operand_of(input));
  }
  if (loop.combines_states()) {
    loops.operands[0].item_bytes = state_bytes(loop);
  } else if (seeks_position(loop)) {
    loops.space.strides.push_back(
        joined({0}, Shape::filled(loop.kept.rank(), 0), row_major_strides(loop.reduced.lengths)));
    loops.operands.emplace_back();
  }
  loops.space.strides.push_back(
      joined({loop.kept.size()}, loop.kept.strides.back(), Shape::filled(loop.reduced.rank(), 0)));
  loops.operands.push_back(
      {loop.target_port, stage.dtype ? item_size(*stage.dtype) : state_bytes(loop)});
  return loops;
}

/// Says whether an earlier piece has reduced other elements into the same outputs.
bool continues(const Stage& stage, const Loops& piece) {
  return std::any_of(piece.origin.begin() + stage.kept_end(), piece.origin.end(),
                     [](std::int64_t first) { return first > 0; });
}

Dispatch dispatch_of(const Stage& stage, const Loops& piece) {
  const ReduceLoop& loop = stage.loop;
  const Shape& lengths = piece.space.lengths;
  std::int64_t output_count = 1;
  std::int64_t row_count = 1;
  for (std::size_t axis = 1; axis + 1 < lengths.size(); ++axis) {
    (axis < stage.kept_end() ? output_count : row_count) *= lengths[axis];
  }
  const bool is_packed = loop.is_along_rows && lengths.back() >= 4L * kPackWidth &&
                         output_count * row_count * lengths.back() >= kLeastPackedCount &&
                         loop.expression.weight() <= kMostPackedWeight;
  const int width = is_packed ? kPackWidth : 1;
  Layout layout{lengths.size(), {}};
  while (layout.accesses.size() + 1 < piece.operands.size())
    layout.add(piece, width, lengths.size() - 1);
  layout.add(piece, 1, 0);

  // Each thread gets a few loads, and across columns up to 32 threads read side by side.
  const std::int64_t pack_count = row_count * divide_up(lengths.back(), width);
  const std::int64_t neighbour_count =
      loop.is_along_rows ? 1 : power_of_two_within(2 * output_count - 1, kNeighbourCount);
  const std::int64_t lane_count =
      power_of_two_within(pack_count / lengths[0] / 4, kWorkgroupSize / neighbour_count);
  Dispatch dispatch = bind(
      piece,
      {output_count, pack_count, lane_count,
       std::bit_cast<std::uint32_t>(static_cast<float>(loop.divisor)), continues(stage, piece)},
      loop.expression.constants);
  dispatch.workgroup_count = divide_up(output_count, kWorkgroupSize / lane_count) * lengths[0];
  dispatch.shader = {
      hash_values(hash_bytes("reduce"), loop.expression.signature(), layout.signature(),
                  loop.reducer, loop.dtype, loop.is_along_rows, stage.kept_end(), width,
                  stage.dtype.has_value(), stage.dtype.value_or(DType::bool_)),
      piece.binding_count() - 1, 1,
      [stage, layout, width] { return source_of(stage, layout, width); }};
  return dispatch;
}

std::vector<Loops> pieces_of(const Stage& stage, const Limits& limits) {
  const ReduceLoop& loop = stage.loop;
  if (real_dtype(loop.dtype) == DType::float64) refuse(loop.dtype);
  if (!is_in_library(function_of(loop, "take"))) {
    fail<Unsupported>("it has no such reduction of {}.", name_of(loop.dtype));
  }
  if (seeks_position(loop) && loop.reduced.size() > UINT32_MAX) {
    fail<Unsupported>("it counts positions in 32 bits.");
  }
  require_ops(loop.expression);
  const std::int64_t least_lanes = kWorkgroupSize / (loop.is_along_rows ? 1 : kNeighbourCount);
  return pieces_of(loops_of(stage), limits,
                   {.first_axis = 1,
                    .first_serial_axis = stage.kept_end(),
                    .most_serial_steps = kMostTurns * least_lanes * loop.segment_count});
}

void add_stage(Plan& plan, const Stage& stage, const std::vector<Loops>& pieces) {
  for (const Loops& piece : pieces) plan.dispatches.push_back(dispatch_of(stage, piece));
}

}  // namespace

Plan plan_of_totals(const ReduceLoop& loop, DType dtype, const Limits& limits) {
  Plan plan;
  Stage stage{loop, dtype};
  if (loop.segment_count == 1) {
    const std::vector<Loops> pieces = pieces_of(stage, limits);
    if (std::ranges::none_of(pieces, [&](const Loops& piece) { return continues(stage, piece); })) {
      add_stage(plan, stage, pieces);
      return plan;
    }
  }
  stage.dtype.reset();
  stage.loop.target_port = kScratchPort;
  add_stage(plan, stage, pieces_of(stage, limits));
  plan.scratch_bytes = loop.segment_count * loop.kept.size() * state_bytes(loop);
  stage = {loop.combining(kScratchPort), dtype};
  stage.loop.target_port = loop.target_port;
  add_stage(plan, stage, pieces_of(stage, limits));
  return plan;
}

Plan plan_of(const ReduceLoop& loop, const Limits& limits) {
  if (loop.segment_count == 1) return plan_of_totals(loop, total_dtype(loop), limits);
  Plan plan;
  const Stage stage{loop, {}};
  add_stage(plan, stage, pieces_of(stage, limits));
  return plan;
}

}  // namespace breakeven::detail::webgpu
