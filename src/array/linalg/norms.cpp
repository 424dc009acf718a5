#include <cmath>
#include <utility>

#include "array/cast_to.hpp"
#include "array/linalg/operands.hpp"
#include "array/linalg/singular_values.hpp"
#include "array/space.hpp"
#include "breakeven/creation.hpp"
#include "breakeven/elementwise.hpp"
#include "breakeven/views.hpp"
#include "core/fail.hpp"
#include "core/shapes.hpp"

namespace breakeven::linalg {
namespace {

using namespace detail::linalg;
using detail::cast_to;
using detail::fail;

/// Returns the largest or else the smallest of magnitudes. The largest of none is zero.
Array extreme(const Array& sizes, const Axes& axes, bool keepdims, bool is_largest) {
  if (!is_largest) return min(sizes, axes, keepdims);
  return sizes.size() == 0 ? sum(sizes, axes, keepdims) : max(sizes, axes, keepdims);
}

Array norm_of_vectors(const Array& x, const Axes& axes, bool keepdims, double order) {
  if (order == 2) return sqrt(sum(squares_of(x), axes, keepdims));
  if (order == 1) return sum(abs(x), axes, keepdims);
  if (order == 0) return astype(sum(x != 0, axes, keepdims), detail::real_dtype(x.dtype()));
  if (std::isinf(order)) return extreme(abs(x), axes, keepdims, order > 0);
  return pow(sum(pow(abs(x), order), axes, keepdims), 1 / order);
}

Array norm_of_matrices(std::string_view op, const Array& x, NormOrder order) {
  if (const auto* named = std::get_if<NamedNorm>(&order)) {
    return *named == NamedNorm::nuclear ? sum(singular_values(op, x), -1)
                                        : norm_of_vectors(x, {-2, -1}, false, 2);
  }
  const double number = std::get<double>(order);
  const double size = std::abs(number);
  if (size != 1 && size != 2 && !std::isinf(size)) {
    fail<ValueError>(
        "{}: matrices have no norm of order {}. Use 'fro', 'nuc', or 1, 2, inf or their negatives.",
        op, number);
  }
  return extreme(size == 2 ? singular_values(op, x) : sum(abs(x), size == 1 ? -2 : -1), -1, false,
                 number > 0);
}

Array widened(const Array& x) { return cast_to(x, working_dtype(x.dtype())); }

Array norm_in(std::string_view op, const Array& x, const Shape& axes, bool keepdims,
              NormOrder order) {
  detail::axis_mask(op, axes, x.ndim());
  const Array norms =
      narrow(norm_of_matrices(op, moveaxis(widened(x), axes, {-2, -1}), order), x.dtype());
  return keepdims ? expand_dims(norms, axes) : norms;
}

}  // namespace

Array vector_norm(const Array& x, const Axes& axes, bool keepdims, double order) {
  if (axes.list()) detail::axis_mask("vector_norm", *axes.list(), x.ndim());
  return narrow(norm_of_vectors(widened(x), axes, keepdims, order), x.dtype());
}

Array matrix_norm(const Array& x, bool keepdims, NormOrder order) {
  return norm_in("matrix_norm", x, {-2, -1}, keepdims, order);
}

Array norm(const Array& x, std::optional<NormOrder> order, const Axes& axes, bool keepdims) {
  if (!axes.list() && !order) return vector_norm(x, axes, keepdims);
  const Shape list = axes.list() ? *axes.list() : detail::axes_in(UINT64_MAX, x.ndim());
  if (list.size() == 2) {
    return norm_in("norm", x, list, keepdims, order.value_or(NamedNorm::frobenius));
  }
  if (list.size() != 1) {
    fail<ValueError>("norm: takes one axis or two, not {}. For more, use vector_norm.",
                     list.size());
  }
  const NormOrder chosen = order.value_or(2.0);
  if (!std::holds_alternative<double>(chosen)) {
    fail<ValueError>("norm: 'fro' and 'nuc' are orders for matrices, not for vectors.");
  }
  return vector_norm(x, list, keepdims, std::get<double>(chosen));
}

}  // namespace breakeven::linalg
