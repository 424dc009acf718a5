#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string_view>

#include "array/linalg/matrices.hpp"
#include "array/routine/routine.hpp"

namespace breakeven::detail::linalg {

/// How many singular vectors to compute.
enum class Vectors : std::uint8_t { none, reduced, full };

struct SingularVectors {
  Matrices u;
  Matrices vh;
};

/// What LAPACK and cuSOLVER have in common. Matrices are column-major, with no gaps, not empty, and
/// overwritten as LAPACK documents. All memory is the device's. `statuses` has one entry for each
/// matrix, which becomes zero if all went well.
class Solver {
 public:
  virtual ~Solver() = default;

  /// getrf. The pivots count from 1.
  virtual void factor_lu(const Matrices& a, int* pivots, int* statuses) = 0;
  /// getrs, for as many `b` as there are factorisations.
  virtual void solve_lu(const Matrices& lu, const int* pivots, const Matrices& b) = 0;
  /// potrf, of the lower triangle. It may overwrite the other.
  virtual void factor_cholesky(const Matrices& a, int* statuses) = 0;
  /// geqrf. `scales` are columns as long as the shorter side.
  virtual void factor_qr(const Matrices& a, const Matrices& scales) = 0;
  /// orgqr, for `q` that has the reflectors in its first columns.
  virtual void form_q(const Matrices& q, const Matrices& scales) = 0;
  /// syevd, of the lower or upper triangle. `values` are real columns.
  virtual void diagonalize_hermitian(const Matrices& a, Part part, bool has_vectors,
                                     const Matrices& values, int* statuses) = 0;
  /// geev. Real matrices have their results packed as `UnpackEigenpairs` describes. `vectors` may
  /// be empty.
  virtual void diagonalize(const Matrices& a, const Matrices& values, const Matrices& vectors,
                           int* statuses) = 0;
  /// gesdd. Returns views of at least the vectors that were asked for, in any layout. Only the
  /// CPU's takes wide matrices.
  virtual SingularVectors decompose(const Matrices& a, Vectors vectors, const Matrices& values,
                                    int* statuses) = 0;
};

/// Returns column-major memory for what LAPACK's gesdd writes.
inline SingularVectors allocate_vectors(Queue& queue, const Matrices& a, Vectors vectors) {
  if (vectors == Vectors::none) return {{a.dtype, 0, 1, 1}, {a.dtype, 0, 1, 1}};
  const auto kept = [&](std::int64_t length) {
    return vectors == Vectors::full ? length : a.shorter_side();
  };
  return {allocate(queue, a.dtype, a.count, a.row_count, kept(a.row_count)),
          allocate(queue, a.dtype, a.count, kept(a.column_count), a.column_count)};
}

/// cuSOLVER and cuBLAS serve a whole batch in one call if no side is longer than this.
inline constexpr std::int64_t kMostBatchedLuLength = 256;
inline constexpr std::int64_t kMostBatchedCholeskyLength = 512;
inline constexpr std::int64_t kMostBatchedQrLength = 128;
inline constexpr std::int64_t kMostJacobiLength = 32;

inline bool is_batched(const Matrices& a, std::int64_t most_length) {
  return a.count > 1 && std::max(a.row_count, a.column_count) <= most_length;
}

/// `op` names the work in errors, and `core_seconds` is its whole time on one core.
std::unique_ptr<Solver> make_lapack_solver(Queue& queue, std::string_view op, double core_seconds);

// Only in builds with CUDA.
extern const CudaLibrary kCusolver;
std::unique_ptr<Solver> make_cuda_solver(Queue& queue);

}  // namespace breakeven::detail::linalg
