// Products other than matmul and einsum, and the diagonal.

#include <algorithm>
#include <array>
#include <utility>

#include "array/graph.hpp"
#include "array/linalg/operands.hpp"
#include "array/space.hpp"
#include "breakeven/creation.hpp"
#include "breakeven/elementwise.hpp"
#include "breakeven/linalg.hpp"
#include "breakeven/views.hpp"
#include "core/fail.hpp"

namespace breakeven {
namespace {

using namespace detail::linalg;
using detail::Access;
using detail::fail;

void check_lengths(std::string_view op, const Array& x1, std::size_t axis1, const Array& x2,
                   std::size_t axis2) {
  if (x1.shape()[axis1] != x2.shape()[axis2]) {
    fail<ShapeError>(
        "{}: cannot sum over axis {} of shape {} and axis {} of shape {}: the lengths "
        "are {} and {}.",
        op, axis1, to_string(x1.shape()), axis2, to_string(x2.shape()), x1.shape()[axis1],
        x2.shape()[axis2]);
  }
}

/// Returns `x` as a matrix with a column for each element of `summed`, and adds the lengths of the
/// other axes to `shape`.
Array as_matrix(std::string_view op, const Array& x, const Shape& summed, Shape& shape) {
  Shape order = detail::axes_in(~detail::axis_mask(op, summed, x.ndim()), x.ndim());
  Shape lengths{1, 1};
  for (const std::int64_t axis : order) {
    shape.push_back(x.shape()[static_cast<std::size_t>(axis)]);
    lengths[0] *= shape.back();
  }
  for (const std::int64_t axis : summed) {
    order.push_back(axis);
    lengths[1] *= x.shape()[detail::checked_axis(op, axis, x.ndim())];
  }
  return reshape(permute_dims(x, order), lengths);
}

Array contract(std::string_view op, const Array& x1, const Array& x2, const Shape& axes1,
               const Shape& axes2) {
  for (std::size_t index = 0; index < axes1.size(); ++index) {
    check_lengths(op, x1, detail::checked_axis(op, axes1[index], x1.ndim()), x2,
                  detail::checked_axis(op, axes2[index], x2.ndim()));
  }
  Shape shape;
  const Array left = as_matrix(op, x1, axes1, shape);
  const Array right = matrix_transpose(as_matrix(op, x2, axes2, shape));
  return Access::with_scalar_flag(
      reshape(axes1.empty() ? left * right : matmul(left, right), shape), true);
}

Array with_last_axis(std::string_view op, const Array& x, std::int64_t axis) {
  return detail::checked_axis(op, axis, x.ndim()) + 1 == x.ndim() ? x : moveaxis(x, {axis}, {-1});
}

Array diagonal_of(std::string_view op, const Array& x, std::int64_t offset) {
  if (x.ndim() < 2) {
    fail<ShapeError>("{}: shape {} has fewer than two axes.", op, to_string(x.shape()));
  }
  offset = std::clamp(offset, -row_count_of(x), column_count_of(x));
  const std::int64_t row = std::max<std::int64_t>(-offset, 0);
  const std::int64_t column = std::max<std::int64_t>(offset, 0);
  Shape strides = Access::strides(x);
  const std::int64_t column_stride = strides.back();
  strides.pop_back();
  const std::int64_t start = Access::offset(x) + row * strides.back() + column * column_stride;
  strides.back() += column_stride;
  return Access::view(x,
                      batch_of(x, {std::min(row_count_of(x) - row, column_count_of(x) - column)}),
                      std::move(strides), start);
}

}  // namespace

Array dot(const Array& x1, const Array& x2) {
  if (x1.ndim() == 0 || x2.ndim() == 0) return x1 * x2;
  const std::size_t axis = x2.ndim() == 1 ? 0 : x2.ndim() - 2;
  check_lengths("dot", x1, x1.ndim() - 1, x2, axis);
  if (x1.ndim() == 1 && x2.ndim() == 1) return sum_of_products(x1, x2, {});
  return x2.ndim() <= 2 ? matmul(x1, x2) : contract("dot", x1, x2, {-1}, {-2});
}

Array tensordot(const Array& x1, const Array& x2, std::int64_t axis_count) {
  if (axis_count < 0 || std::cmp_greater(axis_count, std::min(x1.ndim(), x2.ndim()))) {
    fail<AxisError>("tensordot: shapes {} and {} do not have {} axes to sum over.",
                    to_string(x1.shape()), to_string(x2.shape()), axis_count);
  }
  Shape axes1;
  Shape axes2;
  for (std::int64_t axis = 0; axis < axis_count; ++axis) {
    axes1.push_back(axis - axis_count);
    axes2.push_back(axis);
  }
  return contract("tensordot", x1, x2, axes1, axes2);
}

Array tensordot(const Array& x1, const Array& x2, const Shape& axes1, const Shape& axes2) {
  if (axes1.size() != axes2.size()) {
    fail<ShapeError>("tensordot: axes {} and {} differ in number.", to_string(axes1),
                     to_string(axes2));
  }
  return contract("tensordot", x1, x2, axes1, axes2);
}

Array vecdot(const Array& x1, const Array& x2, std::int64_t axis) {
  check_lengths("vecdot", x1, detail::checked_axis("vecdot", axis, x1.ndim()), x2,
                detail::checked_axis("vecdot", axis, x2.ndim()));
  if (x1.ndim() == 1 && x2.ndim() == 1) return sum_of_products(conjugate(x1), x2, {});
  return sum_of_products(conjugate(with_last_axis("vecdot", x1, axis)),
                         with_last_axis("vecdot", x2, axis), -1);
}

namespace linalg {

Array matrix_power(const Array& x, std::int64_t exponent) {
  check_square("matrix_power", x);
  if (exponent == 0) {
    const std::int64_t n = row_count_of(x);
    return copy(broadcast_to(eye(n, n, 0, x.dtype(), detail::device_of(x)), x.shape()));
  }
  Array power = exponent < 0 ? inv(x) : copy(x);
  const auto bits = static_cast<std::uint64_t>(exponent);
  std::optional<Array> result;
  for (std::uint64_t left = exponent < 0 ? -bits : bits; left > 1; left /= 2) {
    if (left % 2 == 1) result = result ? matmul(*result, power) : power;
    power = matmul(power, power);
  }
  return result ? matmul(*result, power) : power;
}

Array diagonal(const Array& x, std::int64_t offset) {
  Array view = diagonal_of("diagonal", x, offset);
  Access::make_read_only(view);
  return view;
}

Array trace(const Array& x, std::int64_t offset, std::optional<DType> dtype) {
  return sum(diagonal_of("trace", x, offset), -1, false, dtype);
}

Array outer(const Array& x1, const Array& x2) {
  if (x1.ndim() != 1 || x2.ndim() != 1) {
    fail<ShapeError>("outer: shapes {} and {} need one axis each.", to_string(x1.shape()),
                     to_string(x2.shape()));
  }
  return expand_dims(x1, {1}) * x2;
}

Array cross(const Array& x1, const Array& x2, std::int64_t axis) {
  const Array a = with_last_axis("cross", x1, axis);
  const Array b = with_last_axis("cross", x2, axis);
  if (a.shape().back() != 3 || b.shape().back() != 3) {
    fail<ShapeError>("cross: axis {} of shapes {} and {} needs length 3.", axis,
                     to_string(x1.shape()), to_string(x2.shape()));
  }
  const auto part = [&](std::int64_t first, std::int64_t second) {
    return a[{Ellipsis(), first}] * b[{Ellipsis(), second}] -
           a[{Ellipsis(), second}] * b[{Ellipsis(), first}];
  };
  return stack(std::array{part(1, 2), part(2, 0), part(0, 1)}, axis);
}

}  // namespace linalg
}  // namespace breakeven
