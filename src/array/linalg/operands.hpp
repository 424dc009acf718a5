#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "array/op_table.hpp"
#include "breakeven/array.hpp"
#include "breakeven/reductions.hpp"

// Checks and casts that the functions of linear algebra share. `op` names the caller in errors.

namespace breakeven::detail::linalg {

inline std::int64_t row_count_of(const Array& x) { return x.shape()[x.ndim() - 2]; }
inline std::int64_t column_count_of(const Array& x) { return x.shape().back(); }

/// Returns the shape of the batch, followed by `lengths`.
Shape batch_of(const Array& x, std::initializer_list<std::int64_t> lengths = {});

/// @throws LinAlgError
void check_matrix(std::string_view op, const Array& x);
void check_square(std::string_view op, const Array& x);

/// Returns the dtype of results for `dtype`, and the one that they are computed in.
constexpr DType inexact_dtype(DType dtype) { return is_inexact(dtype) ? dtype : DType::float64; }
constexpr DType working_dtype(DType dtype) {
  return is_half(dtype) ? DType::float32 : inexact_dtype(dtype);
}

/// Rounds a real result if it was computed for 16-bit floats of `dtype`.
Array narrow(Array result, DType dtype);

/// Returns `x` itself if it is real.
Array conjugate(Array x);

/// Returns the squared magnitudes.
Array squares_of(const Array& x);

/// Sums `x1 * x2` over `axes` in one pass, with the dtype and the precision of a matrix product.
Array sum_of_products(const Array& x1, const Array& x2, const Axes& axes);

/// The two sides of a @ x = b, in the working dtype. `b` has matrices, with the batch of the
/// result.
struct System {
  /// @throws ShapeError if the rows or the batches do not fit together.
  System(std::string_view op, const Array& left, const Array& right);

  /// Gives solutions the axes and the dtype that the caller expects.
  [[nodiscard]] Array finish(Array solutions) const;

  DType dtype;
  bool has_vector;
  Array a;
  Array b;
};

}  // namespace breakeven::detail::linalg
