// The factorisations that take a fixed number of steps: LU, Cholesky and QR.

#include <algorithm>
#include <utility>
#include <vector>

#include "array/cast_to.hpp"
#include "array/linalg/job.hpp"
#include "array/linalg/operands.hpp"
#include "breakeven/linalg.hpp"
#include "breakeven/views.hpp"
#include "core/shapes.hpp"

namespace breakeven::linalg {
namespace {

using namespace detail::linalg;
using detail::cast_to;
using detail::Queue;

constexpr std::string_view kSingular = "is singular. For a least-squares answer, use lstsq or pinv";

Cost lu_cost(const Array& a, double right_side_count) {
  const auto n = static_cast<double>(row_count_of(a));
  return {n * n * (n + 3 * right_side_count), 30e-9, 4e-6, kMostBatchedLuLength};
}

struct Lu {
  Matrices factors;
  int* pivots;
};

/// cuSOLVER's search for a pivot loses NaN, and may then call the matrix singular.
void factor_keeping_nan(Job& job, const Matrices& a, int* pivots) {
  Queue& queue = job.queue();
  int* marks = queue.scratch<int>(a.count);
  int* statuses = job.statuses(a.count);
  queue.zero(marks, a.count * static_cast<std::int64_t>(sizeof(int)));
  with_number(a.dtype, [&]<class T>(T /*number*/) {
    T* elements = static_cast<T*>(a.data);
    queue.for_each(a.size(), MarkNan<T>{elements, a.row_count * a.row_count, marks});
    job.solver().factor_lu(a, pivots, statuses);
    queue.for_each(a.count * a.row_count,
                   SpoilFactors<T>{marks, a.row_count, elements, pivots, statuses});
  });
}

Lu factor_lu(Job& job) {
  const Matrices a = load(job.queue(), job.input(0));
  int* pivots = job.queue().scratch<int>(a.count * a.row_count);
  if (a.size() == 0) return {a, pivots};
  if (job.queue().takes_host_path()) {
    job.solver().factor_lu(a, pivots, job.statuses(a.count));
  } else {
    factor_keeping_nan(job, a, pivots);
  }
  return {a, pivots};
}

void solve_systems(Job& job) {
  const Lu lu = factor_lu(job);
  if (!job.succeeded(kSingular)) return;
  const Matrices b = load(job.queue(), job.input(1));
  // In column-major order, all the right sides of one matrix are one wide matrix.
  Matrices sides = b;
  sides.count = lu.factors.count;
  sides.column_count *= b.count / sides.count;
  job.solver().solve_lu(lu.factors, lu.pivots, sides);
  copy(job.queue(), b, job.output(0, b.count, b.row_count, b.column_count));
}

void invert(Job& job) {
  const Lu lu = factor_lu(job);
  if (!job.succeeded(kSingular)) return;
  const Matrices& a = lu.factors;
  const Matrices inverse = allocate(job.queue(), a.dtype, a.count, a.row_count, a.row_count);
  set_identity(job.queue(), inverse);
  job.solver().solve_lu(a, lu.pivots, inverse);
  copy(job.queue(), inverse, job.output(0, a.count, a.row_count, a.row_count));
}

std::vector<Array> determinants(std::string_view op, const Array& x, bool has_logarithms) {
  check_square(op, x);
  const DType dtype = working_dtype(x.dtype());
  std::vector<detail::Routine::Output> outputs{{dtype, batch_of(x)}};
  if (has_logarithms) outputs.push_back({detail::real_dtype(dtype), batch_of(x)});
  return factorize(op, {cast_to(x, dtype)}, std::move(outputs), lu_cost(x, 0), [&](Job& job) {
    const Lu lu = factor_lu(job);
    Queue& queue = job.queue();
    const std::int64_t n = lu.factors.row_count;
    with_number(dtype, [&]<class T>(T /*number*/) {
      queue.for_each(
          lu.factors.count,
          Determinant<T>{static_cast<const T*>(lu.factors.data), lu.pivots, n, queue.output<T>(0),
                         has_logarithms ? queue.output<typename T::Real>(1) : nullptr},
          30 * static_cast<double>(n));
    });
  });
}

void factor_qr(Job& job, std::int64_t q_column_count, std::int64_t r_row_count) {
  Queue& queue = job.queue();
  const Matrices a = load(queue, job.input(0));
  const Matrices q_output = job.output(0, a.count, a.row_count, q_column_count);
  if (a.size() == 0) return set_identity(queue, q_output);
  const Matrices scales = allocate(queue, a.dtype, a.count, a.shorter_side(), 1);
  job.solver().factor_qr(a, scales);
  copy(queue, a, job.output(1, a.count, r_row_count, a.column_count), Part::upper);
  if (q_column_count == 0) return;
  if (!queue.takes_host_path() && is_batched(a, kMostBatchedQrLength)) {
    return with_number(a.dtype, [&]<class T>(T /*number*/) {
      queue.for_each(a.count * q_column_count,
                     ReflectColumn<T>{static_cast<const T*>(a.data), a.strides.matrix,
                                      static_cast<const T*>(scales.data), a.shorter_side(),
                                      queue.output<T>(0), a.row_count, q_column_count});
    });
  }
  Matrices q = a;
  if (q_column_count != a.column_count) {
    q = allocate(queue, a.dtype, a.count, a.row_count, q_column_count);
    if (q_column_count > a.column_count) set_identity(queue, q);
    copy(queue, a, q.corner(a.row_count, a.shorter_side()));
  }
  job.solver().form_q(q, scales);
  copy(queue, q, q_output);
}

}  // namespace

Array solve(const Array& a, const Array& b) {
  check_square("solve", a);
  System system("solve", a, b);
  const std::int64_t n = row_count_of(a);
  std::int64_t right_side_count = column_count_of(system.b);
  if (a.size() == n * n && n > 0 && system.b.size() <= INT32_MAX) {
    right_side_count = system.b.size() / n;
  } else if (const Shape shape = batch_of(system.b, {n, n}); shape != a.shape()) {
    system.a = broadcast_to(system.a, shape);
  }
  return system.finish(
      std::move(factorize("solve", {system.a, system.b}, {{system.b.dtype(), system.b.shape()}},
                          lu_cost(a, static_cast<double>(right_side_count)), solve_systems)[0]));
}

Array inv(const Array& x) {
  check_square("inv", x);
  const DType dtype = working_dtype(x.dtype());
  return narrow(std::move(factorize("inv", {cast_to(x, dtype)}, {{dtype, x.shape()}},
                                    lu_cost(x, static_cast<double>(row_count_of(x))), invert)[0]),
                x.dtype());
}

Array det(const Array& x) { return narrow(std::move(determinants("det", x, false)[0]), x.dtype()); }

SlogdetResult slogdet(const Array& x) {
  std::vector<Array> results = determinants("slogdet", x, true);
  return {narrow(std::move(results[0]), x.dtype()), narrow(std::move(results[1]), x.dtype())};
}

Array cholesky(const Array& x, bool upper) {
  check_square("cholesky", x);
  const DType dtype = working_dtype(x.dtype());
  const auto n = static_cast<double>(row_count_of(x));
  const auto work = [upper](Job& job) {
    // The transpose of an upper factor is the lower factor of the transpose.
    const auto turn = [&](const Matrices& each) { return upper ? each.transposed() : each; };
    const Matrices a = load(job.queue(), turn(job.input(0)), Part::lower);
    job.solver().factor_cholesky(a, job.statuses(a.count));
    if (!job.succeeded("is not positive definite")) return;
    copy(job.queue(), a, turn(job.output(0, a.count, a.row_count, a.row_count)), Part::lower);
  };
  const Cost cost{0.6 * n * n * n, 25e-9, 1e-6, kMostBatchedCholeskyLength};
  return narrow(
      std::move(factorize("cholesky", {cast_to(x, dtype)}, {{dtype, x.shape()}}, cost, work)[0]),
      x.dtype());
}

QrResult qr(const Array& x, QrMode mode) {
  check_matrix("qr", x);
  const DType dtype = working_dtype(x.dtype());
  const std::int64_t m = row_count_of(x);
  const std::int64_t n = column_count_of(x);
  const std::int64_t r_row_count = mode == QrMode::complete ? m : std::min(m, n);
  const std::int64_t q_column_count = mode == QrMode::r ? 0 : r_row_count;
  check_size("qr", m, q_column_count);
  const double flops = 4 * static_cast<double>(m) * static_cast<double>(std::min(m, n)) *
                       static_cast<double>(n + q_column_count);
  std::vector<Array> results =
      factorize("qr", {cast_to(x, dtype)},
                {{dtype, batch_of(x, {m, q_column_count})}, {dtype, batch_of(x, {r_row_count, n})}},
                {flops, 150e-9, 8e-6, kMostBatchedQrLength},
                [&](Job& job) { factor_qr(job, q_column_count, r_row_count); });
  return {narrow(std::move(results[0]), x.dtype()), narrow(std::move(results[1]), x.dtype())};
}

}  // namespace breakeven::linalg
