#include <algorithm>
#include <array>
#include <vector>

#include "array/linalg/cuda/cusolver.hpp"
#include "array/linalg/solver.hpp"

namespace breakeven::detail::linalg {
namespace {

/// A batched call takes no more, which keeps its grids and its 32-bit offsets in range.
constexpr std::int64_t kMostMatricesPerCall = 32768;

int narrow(std::int64_t length) { return static_cast<int>(length); }

/// See `ByDType`.
double* elements(const Matrices& a, std::int64_t index) {
  return reinterpret_cast<double*>(a[index]);
}

cudaDataType type_of(const Matrices& a) {
  constexpr std::array kTypes{CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F};
  return kTypes[static_cast<std::size_t>(a.dtype) - static_cast<std::size_t>(DType::float32)];
}

cusolverEigMode_t mode_for(bool has_vectors) {
  return has_vectors ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR;
}

std::int64_t matrices_per_call(const Matrices& a) {
  return std::min({a.count, kMostMatricesPerCall, INT32_MAX / (a.row_count * a.column_count)});
}

/// Calls `function(first, count)` for the parts of a batch.
template <class Function>
void for_each_part(const Matrices& a, const Function& function) {
  const std::int64_t step = matrices_per_call(a);
  for (std::int64_t first = 0; first < a.count; first += step) {
    function(first, narrow(std::min(step, a.count - first)));
  }
}

class CudaSolver final : public Solver {
 public:
  explicit CudaSolver(Queue& queue)
      : queue_(queue),
        api_(cusolver()),
        handles_(*static_cast<const Handles*>(queue.library())),
        handle_(handles_.solver) {}

  void factor_lu(const Matrices& a, int* pivots, int* statuses) override {
    const int n = narrow(a.row_count);
    if (is_batched(a, kMostBatchedLuLength)) {
      double** table = table_of(a);
      return for_each_part(a, [&](std::int64_t first, int count) {
        check("getrfBatched",
              api_.getrf_batched[a.dtype](handles_.blas, n, table + first, n, pivots + first * n,
                                          statuses + first, count));
      });
    }
    int length = 0;
    check("getrf", api_.getrf_size[a.dtype](handle_, n, n, elements(a, 0), n, &length));
    double* work = work_for(a, length);
    for (std::int64_t index = 0; index < a.count; ++index) {
      check("getrf", api_.getrf[a.dtype](handle_, n, n, elements(a, index), n, work,
                                         pivots + index * n, statuses + index));
    }
  }

  void solve_lu(const Matrices& lu, const int* pivots, const Matrices& b) override {
    const int n = narrow(lu.row_count);
    const int sides = narrow(b.column_count);
    if (is_batched(b, kMostBatchedLuLength)) {
      double** factors = table_of(lu);
      double** table = table_of(b);
      return for_each_part(sides > n ? b : lu, [&](std::int64_t first, int count) {
        int bad_argument = 0;  // On the host.
        check("getrsBatched", api_.getrs_batched[lu.dtype](handles_.blas, CUBLAS_OP_N, n, sides,
                                                           factors + first, n, pivots + first * n,
                                                           table + first, n, &bad_argument, count));
        check("getrsBatched", bad_argument);
      });
    }
    int* unread = queue_.scratch<int>(1);
    for (std::int64_t index = 0; index < lu.count; ++index) {
      check("getrs", api_.getrs[lu.dtype](handle_, CUBLAS_OP_N, n, sides, elements(lu, index), n,
                                          pivots + index * n, elements(b, index), n, unread));
    }
  }

  void factor_cholesky(const Matrices& a, int* statuses) override {
    constexpr cublasFillMode_t kLower = CUBLAS_FILL_MODE_LOWER;
    const int n = narrow(a.row_count);
    if (is_batched(a, kMostBatchedCholeskyLength)) {
      double** table = table_of(a);
      return for_each_part(a, [&](std::int64_t first, int count) {
        check("potrfBatched", api_.potrf_batched[a.dtype](handle_, kLower, n, table + first, n,
                                                          statuses + first, count));
      });
    }
    int length = 0;
    check("potrf", api_.potrf_size[a.dtype](handle_, kLower, n, elements(a, 0), n, &length));
    double* work = work_for(a, length);
    for (std::int64_t index = 0; index < a.count; ++index) {
      check("potrf", api_.potrf[a.dtype](handle_, kLower, n, elements(a, index), n, work, length,
                                         statuses + index));
    }
  }

  void factor_qr(const Matrices& a, const Matrices& scales) override {
    const int m = narrow(a.row_count);
    const int n = narrow(a.column_count);
    if (is_batched(a, kMostBatchedQrLength)) {
      double** table = table_of(a);
      double** scale_table = table_of(scales);
      return for_each_part(a, [&](std::int64_t first, int count) {
        int bad_argument = 0;  // On the host.
        check("geqrfBatched",
              api_.geqrf_batched[a.dtype](handles_.blas, m, n, table + first, m,
                                          scale_table + first, &bad_argument, count));
        check("geqrfBatched", bad_argument);
      });
    }
    int length = 0;
    check("geqrf", api_.geqrf_size[a.dtype](handle_, m, n, elements(a, 0), m, &length));
    double* work = work_for(a, length);
    int* unread = queue_.scratch<int>(1);
    for (std::int64_t index = 0; index < a.count; ++index) {
      check("geqrf", api_.geqrf[a.dtype](handle_, m, n, elements(a, index), m,
                                         elements(scales, index), work, length, unread));
    }
  }

  void form_q(const Matrices& q, const Matrices& scales) override {
    const int m = narrow(q.row_count);
    const int n = narrow(q.column_count);
    const int k = narrow(scales.row_count);
    int length = 0;
    check("orgqr", api_.orgqr_size[q.dtype](handle_, m, n, k, elements(q, 0), m,
                                            elements(scales, 0), &length));
    double* work = work_for(q, length);
    int* unread = queue_.scratch<int>(1);
    for (std::int64_t index = 0; index < q.count; ++index) {
      check("orgqr", api_.orgqr[q.dtype](handle_, m, n, k, elements(q, index), m,
                                         elements(scales, index), work, length, unread));
    }
  }

  void diagonalize_hermitian(const Matrices& a, Part part, bool has_vectors, const Matrices& values,
                             int* statuses) override {
    const int n = narrow(a.row_count);
    const cusolverEigMode_t mode = mode_for(has_vectors);
    const auto triangle = part == Part::upper ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER;
    if (is_batched(a, kMostJacobiLength)) {
      int length = 0;
      check("syevjBatched", api_.syevj_batched_size[a.dtype](
                                handle_, mode, triangle, n, elements(a, 0), n, elements(values, 0),
                                &length, handles_.syevj_parameters, narrow(matrices_per_call(a))));
      double* work = work_for(a, length);
      return for_each_part(a, [&](std::int64_t first, int count) {
        check("syevjBatched",
              api_.syevj_batched[a.dtype](handle_, mode, triangle, n, elements(a, first), n,
                                          elements(values, first), work, length, statuses + first,
                                          handles_.syevj_parameters, count));
      });
    }
    call_for_each(a, "syevd", api_.syevd_size, api_.syevd, statuses,
                  [&](auto function, std::int64_t index, auto... rest) {
                    return function(handle_, handles_.parameters, mode, triangle, n, type_of(a),
                                    a[index], n, type_of(values), values[index], type_of(a),
                                    rest...);
                  });
  }

  void diagonalize(const Matrices& a, const Matrices& values, const Matrices& vectors,
                   int* statuses) override {
    const std::int64_t n = a.row_count;
    call_for_each(a, "geev", api_.geev_size, api_.geev, statuses,
                  [&](auto function, std::int64_t index, auto... rest) {
                    return function(handle_, handles_.parameters, mode_for(false),
                                    mode_for(vectors.size() > 0), n, type_of(a), a[index], n,
                                    type_of(values), values[index], type_of(a), nullptr, n,
                                    type_of(a), vectors[index], n, type_of(a), rest...);
                  });
  }

  SingularVectors decompose(const Matrices& a, Vectors vectors, const Matrices& values,
                            int* statuses) override {
    if (is_batched(a, kMostJacobiLength)) return decompose_small(a, vectors, values, statuses);
    const SingularVectors result = allocate_vectors(queue_, a, vectors);
    const auto job = static_cast<signed char>("NSA"[static_cast<int>(vectors)]);
    const std::int64_t m = a.row_count;
    const std::int64_t n = a.column_count;
    call_for_each(a, "gesvd", api_.gesvd_size, api_.gesvd, statuses,
                  [&](auto function, std::int64_t index, auto... rest) {
                    return function(handle_, handles_.parameters, job, job, m, n, type_of(a),
                                    a[index], m, type_of(values), values[index], type_of(a),
                                    result.u[index], m, type_of(a), result.vh[index], n, type_of(a),
                                    rest...);
                  });
    return result;
  }

 private:
  /// Jacobi's method wants room for all vectors, even if it computes none, and gives V, not V^H.
  SingularVectors decompose_small(const Matrices& a, Vectors vectors, const Matrices& values,
                                  int* statuses) {
    const SingularVectors full = allocate_vectors(queue_, a, Vectors::full);
    const int m = narrow(a.row_count);
    const int n = narrow(a.column_count);
    const auto call = [&](auto function, std::int64_t first, auto... rest) {
      check("gesvdjBatched",
            function(handle_, mode_for(vectors != Vectors::none), m, n, elements(a, first), m,
                     elements(values, first), elements(full.u, first), m, elements(full.vh, first),
                     n, rest...));
    };
    int length = 0;
    call(api_.gesvdj_batched_size[a.dtype], 0, &length, handles_.gesvdj_parameters,
         narrow(matrices_per_call(a)));
    double* work = work_for(a, length);
    for_each_part(a, [&](std::int64_t first, int count) {
      call(api_.gesvdj_batched[a.dtype], first, work, length, statuses + first,
           handles_.gesvdj_parameters, count);
    });
    return {full.u, full.vh.adjoint()};
  }

  /// Runs one of the functions that take a dtype, and work memory on both the device and the host.
  /// `call(function, index, rest...)` passes the arguments that it shares with `size_function`.
  template <class SizeFunction, class Function, class Call>
  void call_for_each(const Matrices& a, std::string_view name, SizeFunction size_function,
                     Function function, int* statuses, const Call& call) {
    std::size_t device_bytes = 0;
    std::size_t host_bytes = 0;
    check(name, call(size_function, 0, &device_bytes, &host_bytes));
    void* device_work = queue_.scratch(static_cast<std::int64_t>(device_bytes));
    std::vector<char> host_work(host_bytes);
    for (std::int64_t index = 0; index < a.count; ++index) {
      check(name, call(function, index, device_work, device_bytes, host_work.data(), host_bytes,
                       statuses + index));
      // The host's memory must be idle before it is used again or freed.
      if (host_bytes > 0) queue_.backend().wait(Lane::compute);
    }
  }

  /// Returns the address of each matrix, on the device.
  double** table_of(const Matrices& a) {
    std::vector<double*> addresses;
    addresses.reserve(static_cast<std::size_t>(a.count));
    for (std::int64_t index = 0; index < a.count; ++index) addresses.push_back(elements(a, index));
    auto** table = queue_.scratch<double*>(a.count);
    queue_.send(table, addresses.data(), a.count * static_cast<std::int64_t>(sizeof(double*)));
    return table;
  }

  double* work_for(const Matrices& a, int length) {
    return reinterpret_cast<double*>(queue_.scratch(length * item_size(a.dtype)));
  }

  void check(std::string_view call, int status) { check_status(queue_.backend(), status, call); }

  Queue& queue_;
  const Cusolver& api_;
  const Handles& handles_;
  cusolverDnHandle_t handle_;
};

}  // namespace

std::unique_ptr<Solver> make_cuda_solver(Queue& queue) {
  return std::make_unique<CudaSolver>(queue);
}

}  // namespace breakeven::detail::linalg
