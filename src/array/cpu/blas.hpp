#pragma once

#include <string>

#include "array/matmul_task.hpp"

// OpenBLAS, loaded on first use and kept to one thread, since our own pool shares out the work.

namespace breakeven::detail::cpu {

/// Says why OpenBLAS cannot be used; empty if it can.
const std::string& blas_problem();

/// Keeps OpenBLAS on the calling thread while it lives. @throws OSError if it is missing.
class SerialBlas {
 public:
  SerialBlas();
  ~SerialBlas();
  SerialBlas(const SerialBlas&) = delete;
  SerialBlas& operator=(const SerialBlas&) = delete;

 private:
  int outer_thread_count_;
};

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

/// Needs a `SerialBlas` on some thread.
void multiply(const Gemm& gemm);

}  // namespace breakeven::detail::cpu
