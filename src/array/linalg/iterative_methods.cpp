// The factorisations that iterate until they converge: singular values and eigenvalues.

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "array/cast_to.hpp"
#include "array/linalg/job.hpp"
#include "array/linalg/operands.hpp"
#include "array/linalg/singular_values.hpp"
#include "breakeven/linalg.hpp"
#include "core/fail.hpp"

namespace breakeven::linalg {
namespace {

using namespace detail::linalg;
using detail::cast_to;
using detail::Queue;
using detail::real_dtype;

constexpr std::string_view kNotConverged = "did not let the iteration converge";

/// Past these, the length of LAPACK's work memory does not fit its 32-bit integers.
constexpr std::int64_t kMostSingularVectors = 20000;
constexpr std::int64_t kMostHermitianEigenvectors = 32000;

void check_vector_count(std::string_view op, const Array& x, std::int64_t count,
                        std::int64_t most) {
  if (count > most) {
    detail::fail<ShapeError>("{}: shape {} is too large: it has {} vectors, and the limit is {}.",
                             op, to_string(x.shape()), count, most);
  }
}

double cube(std::int64_t length) {
  const auto side = static_cast<double>(length);
  return side * side * side;
}

/// Shows an output as one column for each matrix.
Matrices columns_of(const Job& job, std::size_t index, std::int64_t count, std::int64_t length) {
  return job.output(index, count, 1, length).transposed();
}

void decompose(Job& job, Vectors vectors) {
  Queue& queue = job.queue();
  const Matrices x = job.input(0);
  const auto kept = [&](std::int64_t length) {
    return vectors == Vectors::full ? length : x.shorter_side();
  };
  const auto u = [&] { return job.output(1, x.count, x.row_count, kept(x.row_count)); };
  const auto vh = [&] { return job.output(2, x.count, kept(x.column_count), x.column_count); };
  if (x.size() == 0) {
    set_identity(queue, u());
    return set_identity(queue, vh());
  }
  // A GPU takes only tall matrices. Transposing one swaps and transposes its factors.
  const bool turns = x.row_count < x.column_count && !queue.takes_host_path();
  const std::optional<Matrices> a = job.load_finite(turns ? x.transposed() : x);
  if (!a) return;
  const SingularVectors found = job.solver().decompose(
      *a, vectors, columns_of(job, 0, x.count, x.shorter_side()), job.statuses(x.count));
  if (!job.succeeded(kNotConverged) || vectors == Vectors::none) return;
  copy(queue, turns ? found.vh.transposed() : found.u, u());
  copy(queue, turns ? found.u.transposed() : found.vh, vh());
}

/// Returns the values and then any vectors, in the working dtype.
std::vector<Array> decompose(std::string_view op, const Array& x, Vectors vectors) {
  check_matrix(op, x);
  const DType dtype = working_dtype(x.dtype());
  const std::int64_t m = row_count_of(x);
  const std::int64_t n = column_count_of(x);
  const auto [shorter, longer] = std::minmax(m, n);
  const auto times_area = [&](std::int64_t length) {
    return static_cast<double>(m) * static_cast<double>(n) * static_cast<double>(length);
  };
  std::vector<detail::Routine::Output> outputs{{real_dtype(dtype), batch_of(x, {shorter})}};
  Cost cost{6 * times_area(shorter) + 8 * cube(shorter), 400e-9, 40e-6, kMostJacobiLength};
  if (vectors != Vectors::none) {
    const bool is_full = vectors == Vectors::full;
    check_vector_count(op, x, shorter, kMostSingularVectors);
    if (is_full) check_size(op, longer, longer);
    outputs.push_back({dtype, batch_of(x, {m, is_full ? m : shorter})});
    outputs.push_back({dtype, batch_of(x, {is_full ? n : shorter, n})});
    cost = {cost.flops + 6 * times_area(is_full ? longer : shorter) + 8 * cube(shorter), 1e-6,
            100e-6, kMostJacobiLength};
  }
  return factorize(op, {cast_to(x, dtype)}, std::move(outputs), cost,
                   [vectors](Job& job) { decompose(job, vectors); });
}

std::vector<Array> diagonalize_hermitian(std::string_view op, const Array& x, bool upper,
                                         bool has_vectors) {
  check_square(op, x);
  const DType dtype = working_dtype(x.dtype());
  const std::int64_t n = row_count_of(x);
  std::vector<detail::Routine::Output> outputs{{real_dtype(dtype), batch_of(x, {n})}};
  if (has_vectors) {
    check_vector_count(op, x, n, kMostHermitianEigenvectors);
    outputs.push_back({dtype, x.shape()});
  }
  const Cost cost{(has_vectors ? 12 : 5) * cube(n), has_vectors ? 600e-9 : 250e-9, 20e-6,
                  kMostJacobiLength};
  return factorize(op, {cast_to(x, dtype)}, std::move(outputs), cost, [=](Job& job) {
    const Part part = upper ? Part::upper : Part::lower;
    const std::optional<Matrices> a = job.load_finite(job.input(0), part);
    if (!a) return;
    job.solver().diagonalize_hermitian(*a, part, has_vectors, columns_of(job, 0, a->count, n),
                                       job.statuses(a->count));
    if (job.succeeded(kNotConverged) && has_vectors) {
      copy(job.queue(), *a, job.output(1, a->count, n, n));
    }
  });
}

template <class Real>
void unpack(Queue& queue, const Matrices& values, const Matrices& vectors) {
  using Complex = Number<Real, 2>;
  const bool has_vectors = vectors.size() > 0;
  queue.for_each(has_vectors ? vectors.size() : values.size() / 2,
                 UnpackEigenpairs<Real>{static_cast<const Real*>(values.data),
                                        static_cast<const Real*>(vectors.data),
                                        values.row_count / 2, queue.output<Complex>(0),
                                        has_vectors ? queue.output<Complex>(1) : nullptr},
                 30);
}

void diagonalize(Job& job, bool has_vectors) {
  Queue& queue = job.queue();
  const std::optional<Matrices> a = job.load_finite(job.input(0));
  if (!a) return;
  const std::int64_t n = a->row_count;
  const bool is_real = kind_of(a->dtype) == DTypeKind::real;
  const Matrices values =
      is_real ? allocate(queue, a->dtype, a->count, 2 * n, 1) : columns_of(job, 0, a->count, n);
  const Matrices vectors = allocate(queue, a->dtype, a->count, n, has_vectors ? n : 0);
  job.solver().diagonalize(*a, values, vectors, job.statuses(a->count));
  if (!job.succeeded(kNotConverged)) return;
  if (is_real) {
    (a->dtype == DType::float32 ? unpack<float> : unpack<double>)(queue, values, vectors);
  } else if (has_vectors) {
    copy(queue, vectors, job.output(1, a->count, n, n));
  }
}

std::vector<Array> diagonalize(std::string_view op, const Array& x, bool has_vectors) {
  check_square(op, x);
  const DType dtype = working_dtype(x.dtype());
  const DType complex_dtype = result_type(dtype, DType::complex64);
  const std::int64_t n = row_count_of(x);
  std::vector<detail::Routine::Output> outputs{{complex_dtype, batch_of(x, {n})}};
  if (has_vectors) outputs.push_back({complex_dtype, x.shape()});
  return factorize(op, {cast_to(x, dtype)}, std::move(outputs),
                   {(has_vectors ? 60 : 40) * cube(n), 1e-6, 300e-6},
                   [has_vectors](Job& job) { diagonalize(job, has_vectors); });
}

}  // namespace

SvdResult svd(const Array& x, bool full_matrices) {
  std::vector<Array> results =
      decompose("svd", x, full_matrices ? Vectors::full : Vectors::reduced);
  return {narrow(std::move(results[1]), x.dtype()), narrow(std::move(results[0]), x.dtype()),
          narrow(std::move(results[2]), x.dtype())};
}

Array svdvals(const Array& x) { return narrow(singular_values("svdvals", x), x.dtype()); }

EigenResult eigh(const Array& x, bool upper) {
  std::vector<Array> results = diagonalize_hermitian("eigh", x, upper, true);
  return {narrow(std::move(results[0]), x.dtype()), narrow(std::move(results[1]), x.dtype())};
}

Array eigvalsh(const Array& x, bool upper) {
  return narrow(std::move(diagonalize_hermitian("eigvalsh", x, upper, false)[0]), x.dtype());
}

EigenResult eig(const Array& x) {
  std::vector<Array> results = diagonalize("eig", x, true);
  return {std::move(results[0]), std::move(results[1])};
}

Array eigvals(const Array& x) { return std::move(diagonalize("eigvals", x, false)[0]); }

}  // namespace breakeven::linalg

namespace breakeven::detail::linalg {

Array singular_values(std::string_view op, const Array& x) {
  return std::move(breakeven::linalg::decompose(op, x, Vectors::none)[0]);
}

breakeven::linalg::SvdResult reduced_svd(std::string_view op, const Array& x) {
  std::vector<Array> results = breakeven::linalg::decompose(op, x, Vectors::reduced);
  return {std::move(results[1]), std::move(results[0]), std::move(results[2])};
}

}  // namespace breakeven::detail::linalg
