#pragma once

#include <string>
#include <string_view>

#include "array/matmul_task.hpp"

// OpenBLAS, loaded on first use and mostly kept to one thread, since our pool shares out the work.

namespace breakeven::detail::cpu {

/// Says why OpenBLAS cannot be used; empty if it can.
const std::string& blas_problem();

/// OpenBLAS has work memory for only so many callers at once.
inline constexpr int kMostBlasCallers = 48;

/// Returns a function of OpenBLAS by its name without any prefix, or null.
using BlasFunction = void (*)();
BlasFunction find_blas_function(std::string_view name);

/// Keeps OpenBLAS to `count` threads while it lives; one means the caller's own. More need the
/// engine lock. @throws OSError if it is missing.
class BlasThreads {
 public:
  BlasThreads(std::string_view op, int count);
  ~BlasThreads();
  BlasThreads(const BlasThreads&) = delete;
  BlasThreads& operator=(const BlasThreads&) = delete;

 private:
  int count_;
};

/// For an exit that abandons other threads, since OpenBLAS then unmaps the memory that they work
/// in. Waits for their calls to end, and makes their later ones throw `Interrupted`.
void take_blas_from_other_threads();

struct Matrix {
  const void* data;
  MatrixLayout layout;
};

/// One product of float32, float64, complex64 or complex128, with a row-major target.
struct Gemm {
  DType dtype;
  std::int64_t row_count;
  std::int64_t column_count;
  std::int64_t inner_length;
  Matrix left;
  Matrix right;
  void* target;
  std::int64_t target_pitch;
  bool adds_to_target = false;
};

/// Needs a `BlasThreads` on some thread.
void multiply(const Gemm& gemm);

}  // namespace breakeven::detail::cpu
