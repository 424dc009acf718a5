#include <fmt/core.h>

#include <cstdlib>
#include <utility>

#include "array/webgpu/access.hpp"
#include "array/webgpu/library.hpp"
#include "array/webgpu/plans.hpp"
#include "array/webgpu/source.hpp"
#include "core/hash.hpp"
#include "core/powers_of_two.hpp"

namespace breakeven::detail::webgpu {
namespace {

constexpr std::int64_t kTileRows = 32;
constexpr std::int64_t kTilePacks = 8;
/// Starting a thread costs about as much as a short program, so it takes several turns, if that
/// leaves enough workgroups to fill a GPU many times.
constexpr std::int64_t kMostTurns = 4;
constexpr std::int64_t kLeastWorkgroups = 8192;

/// If an input runs along another axis than the target, makes that the last but one.
bool arrange_for_tiles(Space& space) {
  if (space.rank() < 2 || space.lengths.back() < kTileRows / 2) return false;
  const std::size_t wanted = space.rank() - 2;
  for (const Shape& strides : space.strides) {
    if (std::abs(strides.back()) <= 1) continue;
    for (std::size_t axis = 0; axis <= wanted; ++axis) {
      if (std::abs(strides[axis]) != 1 || space.lengths[axis] < kTileRows / 2) continue;
      std::swap(space.lengths[axis], space.lengths[wanted]);
      for (Shape& each : space.strides) std::swap(each[axis], each[wanted]);
      return true;
    }
  }
  return false;
}

Dispatch dispatch_of(const Expression& expression, const Loops& piece, bool is_tiled) {
  const Space& space = piece.space;
  const std::size_t last = space.rank() - 1;
  const bool is_packed = space.size() >= kLeastPackedCount &&
                         expression.weight() <= kMostPackedWeight &&
                         has_packs(piece, piece.operands.size() - 1, last);
  const int width = is_packed ? kPackWidth : 1;
  Layout layout{space.rank(), {}};
  while (layout.accesses.size() < piece.operands.size()) layout.add(piece, width, last);

  const std::int64_t row_count = space.size() / space.lengths.back();
  const std::int64_t pack_count = divide_up(space.lengths.back(), width);
  std::int64_t group_count = divide_up(row_count * pack_count, kWorkgroupSize);
  if (is_tiled) {
    const std::int64_t height = space.lengths[last - 1];
    group_count =
        row_count / height * divide_up(height, kTileRows) * divide_up(pack_count, kTilePacks);
  }
  const std::int64_t turn_count = power_of_two_within(group_count / kLeastWorkgroups, kMostTurns);
  Dispatch dispatch = bind(piece, {row_count, turn_count}, expression.constants);
  dispatch.workgroup_count = divide_up(group_count, turn_count);
  dispatch.shader = {
      hash_values(hash_bytes("elementwise"), expression.signature(), layout.signature(), is_tiled),
      piece.binding_count() - 1, 1, [expression, layout, width, is_tiled] {
        return link(fmt::format("const WIDTH = {}u;\nconst IS_TILED = {};\n{}{}{}", width, is_tiled,
                                layout.print(expression.constants.size()),
                                print_program(expression, width),
                                wgsl_file("array/webgpu/elementwise.wgsl")));
      }};
  return dispatch;
}

}  // namespace

Plan plan_of(const ElementwiseLoop& loop, const Limits& limits) {
  require_ops(loop.expression);
  Loops loops{loop.space, {}};
  for (const Input& input : loop.expression.inputs) loops.operands.push_back(operand_of(input));
  loops.operands.push_back(operand_of(loop.target));
  const bool is_tiled = arrange_for_tiles(loops.space);
  Plan plan;
  for (const Loops& piece : pieces_of(std::move(loops), limits)) {
    plan.dispatches.push_back(dispatch_of(loop.expression, piece, is_tiled));
  }
  return plan;
}

}  // namespace breakeven::detail::webgpu
