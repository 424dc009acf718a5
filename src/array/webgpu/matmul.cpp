#include <fmt/core.h>

#include <algorithm>

#include "array/webgpu/access.hpp"
#include "array/webgpu/library.hpp"
#include "array/webgpu/plans.hpp"
#include "array/webgpu/source.hpp"
#include "core/fail.hpp"
#include "core/hash.hpp"
#include "core/joined.hpp"
#include "runtime/webgpu/launcher.hpp"

namespace breakeven::detail::webgpu {
namespace {

constexpr std::int64_t kSmallTile = 64;
/// Fewer large tiles than this would leave much of a GPU idle.
constexpr std::int64_t kLeastLargeTiles = 128;
/// Products with fewer rows or columns would waste most of each tile.
constexpr std::int64_t kLeastTiledLength = 8;
/// About half a second on a small GPU. Systems reset one whose dispatch takes a few.
constexpr std::int64_t kMostProducts = std::int64_t{1} << 36;
/// lavapipe ends a thread's loops after 65535 turns in all.
constexpr std::int64_t kMostInnerLength = 1 << 15;

/// The axes are the batch's, and then rows, columns and the inner one.
Loops loops_of(const Product& product) {
  const auto& [left, right] = std::pair(product.left.layout, product.right.layout);
  const Space& batch = product.batch;
  const Shape target = joined(batch.lengths, {product.row_count, product.column_count});
  return {{joined(target, {product.inner_length}),
           {joined(batch.strides[0],
                   {left.is_transposed ? 1 : left.pitch, 0, left.is_transposed ? left.pitch : 1}),
            joined(batch.strides[1], {0, right.is_transposed ? right.pitch : 1,
                                      right.is_transposed ? 1 : right.pitch}),
            joined(row_major_strides(target), {0})}},
          {operand_of(product.left.input), operand_of(product.right.input),
           operand_of({product.target_port, product.dtype})}};
}

Dispatch dispatch_of(const Product& product, const Loops& piece) {
  const Shape& lengths = piece.space.lengths;
  const std::size_t inner = lengths.size() - 1;
  const std::size_t columns = inner - 1;
  const std::size_t rows = inner - 2;
  const bool left_runs_inward = !product.left.layout.is_transposed;
  const bool right_runs_inward = product.right.layout.is_transposed;
  Layout layout{lengths.size(), {}};
  layout.add(piece, kPackWidth, left_runs_inward ? inner : rows);
  layout.add(piece, kPackWidth, right_runs_inward ? inner : columns);
  layout.add(piece, kPackWidth, columns);

  const std::int64_t batch_count =
      piece.space.size() / (lengths[rows] * lengths[columns] * lengths[inner]);
  const auto tile_count = [&](std::int64_t tile) {
    return batch_count * divide_up(lengths[rows], tile) * divide_up(lengths[columns], tile);
  };
  const bool is_large = std::min(lengths[rows], lengths[columns]) > kSmallTile &&
                        tile_count(2 * kSmallTile) >= kLeastLargeTiles;
  const int blocks = is_large ? 2 : 1;
  Dispatch dispatch = bind(piece, {batch_count, piece.origin[inner] > 0});
  dispatch.workgroup_count = tile_count(blocks * kSmallTile);
  const DType dtype = product.dtype;
  dispatch.shader = {
      hash_values(hash_bytes("matmul"), layout.signature(), dtype, blocks), 2, 1, [=] {
        return link(fmt::format(R"(const BLOCKS = {}u;
const LEFT_RUNS_INWARD = {};
const RIGHT_RUNS_INWARD = {};
fn widen(bits: u32) -> f32 {{ return {}; }}
fn narrow(x: f32) -> u32 {{ return {}; }}
{}{})",
                                blocks, left_runs_inward, right_runs_inward,
                                print_cast(print_from_words("bits", dtype), dtype, DType::float32),
                                print_to_words(print_cast("x", DType::float32, dtype), dtype),
                                layout.print(0), wgsl_file("array/webgpu/matmul.wgsl")));
      }};
  return dispatch;
}

/// Describes the product as a sum of element-wise products.
ReduceLoop as_reduction(const Product& product) {
  const DType dtype = product.dtype;
  ReduceLoop loop;
  loop.reducer = Reducer::sum;
  loop.dtype = is_half(dtype) ? DType::float32 : dtype;
  loop.expression = {{{Code::input, {}, dtype, 0, {0}},
                      {Code::input, {}, dtype, 0, {1}},
                      {Code::cast, {}, loop.dtype, 1, {0}},
                      {Code::cast, {}, loop.dtype, 1, {1}},
                      {Code::op, Op::multiply, loop.dtype, 2, {2, 3}}},
                     {product.left.input, product.right.input},
                     {}};
  const Space space = loops_of(product).space;
  const auto inner = static_cast<std::int64_t>(space.rank()) - 1;
  const Shape& leading = space.strides[product.row_count >= product.column_count ? 0 : 1];
  Shape kept = axes_in(UINT64_MAX, space.rank() - 1);
  loop.is_along_rows = leading.back() == 1;
  if (!loop.is_along_rows) sort_by_stride(kept, leading);
  loop.kept = make_space(space.lengths, kept, space.strides);
  loop.reduced = make_space(space.lengths, {inner}, std::span(space.strides).first(2));
  loop.segment_count = loop.count_segments();
  loop.target_port = product.target_port;
  return loop;
}

Plan plan_of_product(const Product& product, const Limits& limits) {
  if (real_dtype(product.dtype) == DType::float64) refuse(product.dtype);
  // The tiles have to round each part of a long inner axis, which 16 bits cannot afford.
  if (product.dtype == DType::complex64 ||
      std::min(product.row_count, product.column_count) < kLeastTiledLength ||
      (is_half(product.dtype) && product.inner_length > kMostInnerLength)) {
    return plan_of_totals(as_reduction(product), product.dtype, limits);
  }
  Plan plan;
  const Cutting cutting{kMostProducts, 0, product.batch.rank() + 2, kMostInnerLength};
  for (const Loops& piece : pieces_of(loops_of(product), limits, cutting)) {
    plan.dispatches.push_back(dispatch_of(product, piece));
  }
  return plan;
}

}  // namespace

Plan plan_of(const Product& product, const Limits& limits) {
  Plan plan = plan_of_product(product, limits);
  if (product.epilogue) {
    std::ranges::move(plan_of(*product.epilogue, limits).dispatches,
                      std::back_inserter(plan.dispatches));
  }
  return plan;
}

}  // namespace breakeven::detail::webgpu
