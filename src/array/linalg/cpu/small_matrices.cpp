#include "array/linalg/cpu/small_matrices.hpp"

#include <cmath>
#include <complex>
#include <type_traits>
#include <utility>

namespace breakeven::detail::linalg::small {
namespace {

template <class T>
T conjugate(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    return value;
  } else {
    return std::conj(value);
  }
}

/// What LAPACK chooses pivots by.
template <class T>
auto size_of(T value) {
  return std::abs(std::real(value)) + std::abs(std::imag(value));
}

/// Takes `factor` times `source` from rows `first` up to `last` of `target`.
template <class T>
void subtract(T* target, const T* source, T factor, int first, int last) {
  // These loops are too short to repay the set-up of vectors, which the barrier rules out.
  for (int row = first; row < last; ++row) {
    target[row] -= source[row] * factor;
    asm("");
  }
}

template <class T>
int lu_of(T* a, int n, int* pivots) {
  int status = 0;
  for (int step = 0; step < n; ++step) {
    T* column = a + step * n;
    int best = step;
    for (int row = step + 1; row < n; ++row) {
      best = size_of(column[row]) > size_of(column[best]) ? row : best;
    }
    pivots[step] = best + 1;
    const T pivot = column[best];
    if (pivot == T{}) {
      status = step + 1;
      continue;
    }
    for (T* each = a; each < a + n * n; each += n) std::swap(each[step], each[best]);
    for (int row = step + 1; row < n; ++row) column[row] /= pivot;
    for (T* later = column + n; later < a + n * n; later += n) {
      subtract(later, column, later[step], step + 1, n);
    }
  }
  return status;
}

/// Takes each step for all right sides, which do not wait for each other.
template <class T>
void substitute(const T* lu, int n, const int* pivots, T* first, const T* last) {
  for (int step = 0; step < n; ++step) {
    for (T* x = first; x < last; x += n) std::swap(x[step], x[pivots[step] - 1]);
  }
  for (int step = 0; step + 1 < n; ++step) {
    for (T* x = first; x < last; x += n) subtract(x, lu + step * n, x[step], step + 1, n);
  }
  for (int step = n; step-- > 0;) {
    const T* column = lu + step * n;
    for (T* x = first; x < last; x += n) subtract(x, column, x[step] /= column[step], 0, step);
  }
}

template <class T>
int cholesky_of(T* a, int n) {
  for (int step = 0; step < n; ++step) {
    T* column = a + step * n;
    if (std::real(column[step]) <= 0) return step + 1;
    const auto root = std::sqrt(std::real(column[step]));
    column[step] = root;
    for (int row = step + 1; row < n; ++row) column[row] /= root;
    for (int later = step + 1; later < n; ++later) {
      subtract(a + later * n, column, conjugate(column[later]), later, n);
    }
  }
  return 0;
}

/// Calls `function(elements, length, index)` for each matrix in `range`.
template <class Function>
void for_each_matrix(const Matrices& a, Range range, const Function& function) {
  with_number(a.dtype, [&]<class Parts>(Parts /*number*/) {
    using Real = typename Parts::Real;
    using T = std::conditional_t<Parts::kIsComplex, std::complex<Real>, Real>;
    for (std::int64_t index = range.first; index < range.last; ++index) {
      function(static_cast<T*>(a.data) + index * a.strides.matrix, static_cast<int>(a.row_count),
               index);
    }
  });
}

}  // namespace

void factor_lu(const Matrices& a, int* pivots, int* statuses, Range range) {
  for_each_matrix(a, range, [&](auto* elements, int n, std::int64_t index) {
    statuses[index] = lu_of(elements, n, pivots + index * n);
  });
}

void solve_lu(const Matrices& lu, const int* pivots, const Matrices& b, Range range) {
  for_each_matrix(lu, range, [&]<class T>(T* elements, int n, std::int64_t index) {
    T* sides = static_cast<T*>(b.data) + index * b.strides.matrix;
    substitute(elements, n, pivots + index * n, sides, sides + b.column_count * n);
  });
}

void factor_cholesky(const Matrices& a, int* statuses, Range range) {
  for_each_matrix(a, range, [&](auto* elements, int n, std::int64_t index) {
    statuses[index] = cholesky_of(elements, n);
  });
}

}  // namespace breakeven::detail::linalg::small
