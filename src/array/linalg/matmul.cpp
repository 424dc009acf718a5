#include "breakeven/linalg.hpp"

#include "array/graph.hpp"
#include "array/linalg/operands.hpp"
#include "array/matmul_task.hpp"
#include "breakeven/creation.hpp"
#include "breakeven/elementwise.hpp"
#include "breakeven/reductions.hpp"
#include "breakeven/views.hpp"
#include "core/fail.hpp"

namespace breakeven {
namespace {

using detail::Access;
using detail::fail;
using detail::linalg::batch_of;
using detail::linalg::row_count_of;

/// Returns `x` in `dtype` and in a layout that BLAS can read.
Array as_factor(const Array& x, DType dtype) {
  const Shape& strides = Access::strides(x);
  const bool is_readable =
      x.dtype() == dtype && std::ranges::all_of(strides, [](auto stride) { return stride >= 0; }) &&
      detail::layout_of(row_count_of(x), x.shape().back(), strides[x.ndim() - 2], strides.back());
  return is_readable ? x : astype(x, dtype);
}

void add_factor(detail::Node& node, const Array& factor) {
  detail::add_source(node, factor);
  // The matrix axes are not broadcast, whatever their lengths.
  Shape& strides = node.slots[node.source_count - 1].strides;
  std::copy_n(Access::strides(factor).end() - 2, 2, strides.end() - 2);
}

/// Serves what BLAS does not: integers, lone dot products, and lengths past 32 bits.
Array multiply_and_sum(const Array& left, const Array& right, DType dtype) {
  const DType working_dtype = detail::is_half(dtype) ? DType::float32 : dtype;
  const auto operand = [&](const Array& x, std::int64_t new_axis) {
    return expand_dims(x.dtype() == working_dtype ? x : astype(x, working_dtype), {new_axis});
  };
  return astype(sum(operand(left, -1) * operand(right, -3), -2), dtype);
}

}  // namespace

Array matmul(const Array& x1, const Array& x2) {
  if (x1.ndim() == 0 || x2.ndim() == 0) {
    fail<ShapeError>(
        "matmul: shapes {} and {} need at least one axis each. To scale, use multiply.",
        to_string(x1.shape()), to_string(x2.shape()));
  }
  const Array left = x1.ndim() == 1 ? expand_dims(x1, {0}) : x1;
  const Array right = x2.ndim() == 1 ? expand_dims(x2, {1}) : x2;
  const std::int64_t inner_length = left.shape().back();
  if (inner_length != row_count_of(right)) {
    fail<ShapeError>("matmul: cannot multiply shapes {} and {}: the inner lengths are {} and {}.",
                     to_string(x1.shape()), to_string(x2.shape()), inner_length,
                     row_count_of(right));
  }
  const DType dtype = result_type(x1.dtype(), x2.dtype());
  const Device device = detail::device_of("matmul", std::array<Operand, 2>{x1, x2});
  const std::int64_t row_count = row_count_of(left);
  const std::int64_t column_count = right.shape().back();
  Shape shape = detail::broadcast_shapes("matmul's batch axes", batch_of(left), batch_of(right));
  Shape result_shape = shape;
  shape.push_back(row_count);
  shape.push_back(column_count);
  if (x1.ndim() > 1) result_shape.push_back(row_count);
  if (x2.ndim() > 1) result_shape.push_back(column_count);
  if (detail::checked_size("matmul", shape, item_size(dtype)) == 0 || inner_length == 0) {
    return zeros(result_shape, dtype, device);
  }
  if (!detail::is_inexact(dtype) || row_count * column_count == 1 ||
      std::max({row_count, column_count, inner_length}) > INT32_MAX) {
    return Access::with_scalar_flag(reshape(multiply_and_sum(left, right, dtype), result_shape),
                                    true);
  }
  auto node = detail::make_node(detail::NodeKind::matmul, dtype, shape, device);
  node->inner_length = inner_length;
  add_factor(*node, as_factor(left, dtype));
  add_factor(*node, as_factor(right, dtype));
  return detail::record(std::move(node), result_shape);
}

}  // namespace breakeven
