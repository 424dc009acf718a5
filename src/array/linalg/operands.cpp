#include "array/linalg/operands.hpp"

#include <utility>

#include "array/cast_to.hpp"
#include "breakeven/creation.hpp"
#include "breakeven/elementwise.hpp"
#include "breakeven/linalg.hpp"
#include "breakeven/views.hpp"
#include "core/fail.hpp"
#include "core/shapes.hpp"

namespace breakeven::detail::linalg {

using breakeven::linalg::LinAlgError;

Shape batch_of(const Array& x, std::initializer_list<std::int64_t> lengths) {
  Shape shape = entries_of(x.shape(), 0, x.ndim() - 2);
  for (const std::int64_t length : lengths) shape.push_back(length);
  return shape;
}

void check_matrix(std::string_view op, const Array& x) {
  if (x.ndim() < 2) {
    fail<LinAlgError>("{}: shape {} is no matrix: it has fewer than two axes.", op,
                      to_string(x.shape()));
  }
}

void check_square(std::string_view op, const Array& x) {
  check_matrix(op, x);
  if (row_count_of(x) != column_count_of(x)) {
    fail<LinAlgError>("{}: the last two axes of shape {} are not square.", op,
                      to_string(x.shape()));
  }
}

Array narrow(Array result, DType dtype) {
  return is_half(dtype) ? astype(result, dtype) : std::move(result);
}

Array conjugate(Array x) {
  return kind_of(x.dtype()) == DTypeKind::complex ? conj(x) : std::move(x);
}

Array squares_of(const Array& x) {
  return kind_of(x.dtype()) == DTypeKind::complex ? square(real(x)) + square(imag(x)) : square(x);
}

Array sum_of_products(const Array& x1, const Array& x2, const Axes& axes) {
  const DType dtype = result_type(x1.dtype(), x2.dtype());
  return cast_to(sum(is_half(dtype) ? astype(x1, DType::float32) * x2 : x1 * x2, axes), dtype);
}

System::System(std::string_view op, const Array& left, const Array& right)
    : dtype(result_type(inexact_dtype(left.dtype()), inexact_dtype(right.dtype()))),
      has_vector(right.ndim() == 1),
      a(cast_to(left, working_dtype(dtype))),
      b(cast_to(has_vector ? expand_dims(right, {1}) : right, a.dtype())) {
  if (b.ndim() == 0 || row_count_of(b) != row_count_of(a)) {
    fail<ShapeError>(
        "{}: shapes {} and {} do not fit: the second needs {} rows. Unless it has one axis, its "
        "last two are a matrix.",
        op, to_string(left.shape()), to_string(right.shape()), row_count_of(a));
  }
  if (a.ndim() == 2) return;
  Shape shape = broadcast_shapes(fmt::format("{}'s batch axes", op), batch_of(a), batch_of(b));
  shape.push_back(row_count_of(b));
  shape.push_back(column_count_of(b));
  if (shape != b.shape()) b = broadcast_to(b, shape);
}

Array System::finish(Array solutions) const {
  return narrow(has_vector ? squeeze(solutions, Shape{-1}) : std::move(solutions), dtype);
}

}  // namespace breakeven::detail::linalg
