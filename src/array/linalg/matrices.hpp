#pragma once

#include <algorithm>
#include <cstdint>

#include "array/linalg/bodies.hpp"
#include "array/routine/queue.hpp"
#include "breakeven/dtype.hpp"

namespace breakeven::detail::linalg {

/// A view of a stack of matrices on a queue's device, in one of LAPACK's four dtypes.
struct Matrices {
  DType dtype;
  std::int64_t count;
  std::int64_t row_count;
  std::int64_t column_count;
  void* data = nullptr;
  Strides strides = {};
  bool is_conjugated = false;

  [[nodiscard]] std::int64_t size() const { return count * row_count * column_count; }
  [[nodiscard]] std::int64_t shorter_side() const { return std::min(row_count, column_count); }

  /// The first element of one matrix.
  [[nodiscard]] char* operator[](std::int64_t index) const {
    return static_cast<char*>(data) + index * strides.matrix * item_size(dtype);
  }

  [[nodiscard]] Matrices transposed() const {
    return {dtype,        count, column_count,
            row_count,    data,  {strides.matrix, strides.column, strides.row},
            is_conjugated};
  }

  [[nodiscard]] Matrices adjoint() const {
    Matrices result = transposed();
    result.is_conjugated = !is_conjugated;
    return result;
  }

  /// The top left corner of each.
  [[nodiscard]] Matrices corner(std::int64_t rows, std::int64_t columns) const {
    return {dtype, count, rows, columns, data, strides, is_conjugated};
  }
};

/// Returns column-major scratch memory, with no gaps.
Matrices allocate(Queue& queue, DType dtype, std::int64_t count, std::int64_t row_count,
                  std::int64_t column_count);

/// Fills `target` from the corner of `source` that has its size, and sets `saw_nonfinite`, on the
/// device, if it read NaN or infinity.
void copy(Queue& queue, const Matrices& source, const Matrices& target, Part part = Part::all,
          int* saw_nonfinite = nullptr);

inline void set_identity(Queue& queue, const Matrices& target) {
  copy(queue, target, target, Part::none_but_ones_on_diagonal);
}

/// Returns a column-major copy, with no gaps.
Matrices load(Queue& queue, const Matrices& source, Part part = Part::all,
              int* saw_nonfinite = nullptr);

/// Calls `function` with a `Number` of `dtype`.
template <class Function>
void with_number(DType dtype, const Function& function) {
  switch (dtype) {
    case DType::float32:
      return function(Number<float, 1>{});
    case DType::float64:
      return function(Number<double, 1>{});
    case DType::complex64:
      return function(Number<float, 2>{});
    default:
      return function(Number<double, 2>{});
  }
}

}  // namespace breakeven::detail::linalg
