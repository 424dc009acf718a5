#pragma once

#include <cstdint>

#include "array/linalg/matrices.hpp"

// LU and Cholesky for matrices so small that OpenBLAS spends most of its time on a lock that all
// threads share. Each does for a range of the batch what the `Solver` function of its name does.

namespace breakeven::detail::linalg::small {

inline bool takes(const Matrices& a) {
  return a.row_count <= (kind_of(a.dtype) == DTypeKind::complex ? 6 : 16);
}

void factor_lu(const Matrices& a, int* pivots, int* statuses, Range range);
void solve_lu(const Matrices& lu, const int* pivots, const Matrices& b, Range range);
void factor_cholesky(const Matrices& a, int* statuses, Range range);

}  // namespace breakeven::detail::linalg::small
