// What follows from the singular values that are not taken for zero.

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "array/graph.hpp"
#include "array/linalg/operands.hpp"
#include "array/linalg/singular_values.hpp"
#include "breakeven/creation.hpp"
#include "breakeven/elementwise.hpp"
#include "breakeven/views.hpp"

namespace breakeven::linalg {
namespace {

using namespace detail::linalg;

/// Marks the singular values `s` of `x` that count.
Array significant(const Array& s, const Array& x, const std::optional<Operand>& rtol) {
  const Array largest = s[{Ellipsis(), Slice{0, 1}}];
  if (rtol && rtol->array() != nullptr) return s > largest * expand_dims(*rtol->array(), {-1});
  const double epsilon = s.dtype() == DType::float32 ? std::numeric_limits<float>::epsilon()
                                                     : std::numeric_limits<double>::epsilon();
  const auto longer = static_cast<double>(std::max(row_count_of(x), column_count_of(x)));
  return s > multiply(largest, rtol.value_or(longer * epsilon));
}

Array adjoint(const Array& x) { return matrix_transpose(conjugate(x)); }

/// Returns V / s, with zeros for the values that are not `kept`.
Array scaled_right_vectors(const SvdResult& factors, const Array& kept) {
  return matrix_transpose(conjugate(factors.vh) *
                          expand_dims(where(kept, reciprocal(factors.s), 0), {-1}));
}

Array block_of(const Array& x, Slice rows, Slice columns) { return x[{Ellipsis(), rows, columns}]; }

}  // namespace

Array pinv(const Array& x, const std::optional<Operand>& rtol) {
  const SvdResult factors = reduced_svd("pinv", x);
  return narrow(
      matmul(scaled_right_vectors(factors, significant(factors.s, x, rtol)), adjoint(factors.u)),
      x.dtype());
}

Array matrix_rank(const Array& x, const std::optional<Operand>& rtol) {
  if (x.ndim() < 2) return astype(any(x), DType::int64);
  return sum(significant(singular_values("matrix_rank", x), x, rtol), -1);
}

LstsqResult lstsq(const Array& a, const Array& b, const std::optional<Operand>& rtol) {
  check_matrix("lstsq", a);
  const System system("lstsq", a, b);
  const Device device = detail::device_of("lstsq", std::array<Operand, 2>{a, b});
  const std::int64_t m = row_count_of(a);
  const std::int64_t n = column_count_of(a);
  const std::int64_t k = column_count_of(system.b);
  Array left = a.ndim() == 2 && b.ndim() <= 2 ? system.a
                                              : broadcast_to(system.a, batch_of(system.b, {m, n}));
  Array right = system.b;
  std::optional<Array> errors;
  if (m > n && k <= n + 1) {
    // One QR of both sides leaves a square problem and its errors, and never forms Q.
    const Array r = qr(concat(std::array{left, right}, -1), QrMode::r).r;
    left = block_of(r, {0, n}, {0, n});
    right = block_of(r, {0, n}, {n});
    errors = block_of(r, {n}, {n});
  } else if (m > n) {
    QrResult factors = qr(left);
    left = std::move(factors.r);
    right = matmul(adjoint(factors.q), system.b);
    errors = system.b - matmul(factors.q, right);
  }
  // Most problems have full rank, and need no singular vectors.
  std::optional<SvdResult> factors;
  if (m < n) factors = reduced_svd("lstsq", left);
  const Array s = factors ? factors->s : singular_values("lstsq", left);
  const Array kept = significant(s, a, rtol);
  const bool is_regular = m >= n && all(kept).item<bool>();
  const auto solution = [&] {
    try {
      if (is_regular) return solve(left, right);
    } catch (const LinAlgError&) {  // NOLINT(bugprone-empty-catch): a tiny `rtol` kept noise.
    }
    if (!factors) factors = reduced_svd("lstsq", left);
    return matmul(scaled_right_vectors(*factors, kept), matmul(adjoint(factors->u), right));
  };
  const Array residuals =
      is_regular && errors ? sum(squares_of(*errors), -2) : zeros({0}, s.dtype(), device);
  return {system.finish(solution()), narrow(residuals, system.dtype), sum(kept, -1),
          narrow(s, system.dtype)};
}

}  // namespace breakeven::linalg
