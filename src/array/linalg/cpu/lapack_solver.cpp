#include <algorithm>
#include <cmath>

#include "array/cpu/interpreter.hpp"
#include "array/linalg/cpu/lapack.hpp"
#include "array/linalg/cpu/small_matrices.hpp"
#include "array/linalg/solver.hpp"
#include "array/op_table.hpp"
#include "breakeven/machine.hpp"
#include "core/interruption.hpp"

namespace breakeven::detail::linalg {
namespace {

/// Below this time for one matrix, OpenBLAS's own threads cost more than they save.
constexpr double kLeastThreadedSeconds = 1e-3;

/// Calls of OpenBLAS take a lock, so only one more thread pays for each such time in a matrix.
constexpr double kMatrixSecondsPerThread = 0.5e-6;

/// With more in its right sides, OpenBLAS's vectors make up for its lock.
constexpr std::int64_t kMostSmallRightElements = 144;

/// As a length of work memory, it asks LAPACK for the best one.
constexpr std::int64_t kQuery = -1;

bool is_complex(const Matrices& a) { return kind_of(a.dtype) == DTypeKind::complex; }

/// One thread's work memory.
struct Work {
  Work(DType dtype, std::int64_t length) : length(length), memory(length * item_size(dtype)) {}

  std::int64_t length;
  cpu::Scratch memory;
};

/// Returns the length that `query(answer, kQuery)` asks for.
template <class Query>
std::int64_t ask_length(DType dtype, const Query& query) {
  std::array<float, 2> narrow{};
  std::array<double, 2> wide{};
  const bool is_narrow = real_dtype(dtype) == DType::float32;
  query(is_narrow ? static_cast<void*>(narrow.data()) : wide.data(), kQuery);
  // A float32 may have rounded the length down.
  const double length = is_narrow ? std::nextafter(narrow[0], INFINITY) : wide[0];
  return static_cast<std::int64_t>(std::clamp<double>(length, 1, INT32_MAX));
}

class LapackSolver final : public Solver {
 public:
  LapackSolver(Queue& queue, std::string_view op, double core_seconds)
      : queue_(queue), op_(op), core_seconds_(core_seconds) {}

  void factor_lu(const Matrices& a, int* pivots, int* statuses) override {
    if (small::takes(a)) {
      return share_small(a, [&](Range range) { small::factor_lu(a, pivots, statuses, range); });
    }
    const std::int64_t n = a.row_count;
    share(a, [&](Range range) {
      for (std::int64_t index = range.first; index < range.last; ++index) {
        statuses[index] = lapack().getrf(a.dtype, n, n, a[index], n, pivots + index * n);
      }
    });
  }

  void solve_lu(const Matrices& lu, const int* pivots, const Matrices& b) override {
    if (small::takes(lu) && b.row_count * b.column_count <= kMostSmallRightElements) {
      return share_small(lu, [&](Range range) { small::solve_lu(lu, pivots, b, range); });
    }
    const std::int64_t n = lu.row_count;
    share(lu, [&](Range range) {
      for (std::int64_t index = range.first; index < range.last; ++index) {
        lapack().getrs(lu.dtype, 'N', n, b.column_count, lu[index], n, pivots + index * n, b[index],
                       n);
      }
    });
  }

  void factor_cholesky(const Matrices& a, int* statuses) override {
    if (small::takes(a)) {
      return share_small(a, [&](Range range) { small::factor_cholesky(a, statuses, range); });
    }
    share(a, [&](Range range) {
      for (std::int64_t index = range.first; index < range.last; ++index) {
        statuses[index] = lapack().potrf(a.dtype, 'L', a.row_count, a[index], a.row_count);
      }
    });
  }

  void factor_qr(const Matrices& a, const Matrices& scales) override {
    share(a, [&](Range range) {
      call_with_work(a, range, nullptr, [&](std::int64_t index, void* work, std::int64_t length) {
        return lapack().geqrf(a.dtype, a.row_count, a.column_count, a[index], a.row_count,
                              scales[index], work, length);
      });
    });
  }

  void form_q(const Matrices& q, const Matrices& scales) override {
    share(q, [&](Range range) {
      call_with_work(q, range, nullptr, [&](std::int64_t index, void* work, std::int64_t length) {
        return lapack().orgqr(q.dtype, q.row_count, q.column_count, scales.row_count, q[index],
                              q.row_count, scales[index], work, length);
      });
    });
  }

  void diagonalize_hermitian(const Matrices& a, Part part, bool has_vectors, const Matrices& values,
                             int* statuses) override {
    const std::int64_t n = a.row_count;
    const char job = has_vectors ? 'V' : 'N';
    const char triangle = part == Part::upper ? 'U' : 'L';
    share(a, [&](Range range) {
      const Work integers(DType::int32, 5 * n + 3);
      const Work reals(values.dtype, is_complex(a) && has_vectors ? (2 * n + 5) * n + 1 : n);
      call_with_work(a, range, statuses, [&](std::int64_t index, void* work, std::int64_t length) {
        const auto call = [&](auto... real_work) {
          return lapack().syevd(a.dtype, job, triangle, n, a[index], n, values[index], work, length,
                                real_work..., integers.memory.data(), integers.length);
        };
        return is_complex(a) ? call(reals.memory.data(), reals.length) : call();
      });
    });
  }

  void diagonalize(const Matrices& a, const Matrices& values, const Matrices& vectors,
                   int* statuses) override {
    const std::int64_t n = a.row_count;
    const char job = vectors.size() > 0 ? 'V' : 'N';
    share(a, [&](Range range) {
      const Work reals(real_dtype(a.dtype), 2 * n);
      call_with_work(a, range, statuses, [&](std::int64_t index, void* work, std::int64_t length) {
        if (is_complex(a)) {
          return lapack().geev(a.dtype, 'N', job, n, a[index], n, values[index], nullptr, n,
                               vectors[index], n, work, length, reals.memory.data());
        }
        return lapack().geev(a.dtype, 'N', job, n, a[index], n, values[index],
                             values[index] + n * item_size(a.dtype), nullptr, n, vectors[index], n,
                             work, length);
      });
    });
  }

  SingularVectors decompose(const Matrices& a, Vectors vectors, const Matrices& values,
                            int* statuses) override {
    const SingularVectors result = allocate_vectors(queue_, a, vectors);
    const char job = "NSA"[static_cast<int>(vectors)];
    const std::int64_t shorter = a.shorter_side();
    // A side that is more than twice as long is first cut down by QR, and needs no more.
    const std::int64_t longer = std::min(std::max(a.row_count, a.column_count), 2 * shorter);
    const std::int64_t reals_per_value =
        vectors == Vectors::none ? 7 : std::max(5 * shorter + 7, 2 * (longer + shorter) + 1);
    share(a, [&](Range range) {
      const Work integers(DType::int32, 8 * shorter);
      const Work reals(values.dtype, is_complex(a) ? shorter * reals_per_value : 0);
      call_with_work(a, range, statuses, [&](std::int64_t index, void* work, std::int64_t length) {
        const auto call = [&](auto... real_work) {
          return lapack().gesdd(a.dtype, job, a.row_count, a.column_count, a[index], a.row_count,
                                values[index], result.u[index], result.u.row_count,
                                result.vh[index], result.vh.row_count, work, length, real_work...,
                                integers.memory.data());
        };
        return is_complex(a) ? call(reals.memory.data()) : call();
      });
    });
    return result;
  }

 private:
  /// Calls `function` for ranges of the batch. Our pool shares it out, unless the matrices are
  /// large and too few to keep it busy.
  template <class Function>
  void share(const Matrices& a, const Function& function) const {
    const double matrix_seconds = core_seconds_ / static_cast<double>(a.count);
    const bool is_threaded =
        matrix_seconds > kLeastThreadedSeconds && 2 * a.count <= thread_count();
    const cpu::BlasThreads threads(op_, is_threaded ? thread_count() : 1);
    const double most_callers =
        std::clamp<double>(matrix_seconds / kMatrixSecondsPerThread, 1, cpu::kMostBlasCallers);
    Spread spread = spread_for(core_seconds_);
    spread.width = is_threaded ? 1 : std::min(spread.width, static_cast<int>(most_callers));
    parallel_for(a.count, spread, function);
  }

  template <class Function>
  void share_small(const Matrices& a, const Function& function) const {
    parallel_for(a.count, spread_for(core_seconds_), function);
  }

  /// Calls `call(index, work, length)` for a range, with as much work memory as LAPACK asks for.
  template <class Call>
  static void call_with_work(const Matrices& a, Range range, int* statuses, const Call& call) {
    const Work work(a.dtype, ask_length(a.dtype, [&](void* answer, std::int64_t query) {
                      call(range.first, answer, query);
                    }));
    for (std::int64_t index = range.first; index < range.last; ++index) {
      stop_amid_step();
      const int status = call(index, work.memory.data(), work.length);
      if (statuses != nullptr) statuses[index] = status;
    }
  }

  Queue& queue_;
  std::string_view op_;
  double core_seconds_;
};

}  // namespace

std::unique_ptr<Solver> make_lapack_solver(Queue& queue, std::string_view op, double core_seconds) {
  return std::make_unique<LapackSolver>(queue, op, core_seconds);
}

}  // namespace breakeven::detail::linalg
