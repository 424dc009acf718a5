#include "array/linalg/job.hpp"

#include <algorithm>
#include <bit>
#include <span>
#include <string>
#include <utility>

#include "array/linalg/operands.hpp"
#include "array/value.hpp"
#include "breakeven/creation.hpp"
#include "breakeven/linalg.hpp"
#include "core/config.hpp"
#include "core/fail.hpp"
#include "core/hash.hpp"

namespace breakeven::detail::linalg {
namespace {

/// The launches of one call of cuSOLVER, and the wait for its status.
constexpr double kGpuCallSeconds = 100e-6;

/// Returns the step from each matrix to the next, if it is the same throughout.
std::optional<std::int64_t> matrix_stride_of(const Array& x) {
  std::int64_t stride = 0;
  std::int64_t count = 1;
  for (std::size_t axis = x.ndim() - 2; axis-- > 0; count *= x.shape()[axis]) {
    if (x.shape()[axis] == 1) continue;
    if (count == 1) stride = Access::strides(x)[axis];
    if (Access::strides(x)[axis] != stride * count) return {};
  }
  return stride;
}

Array with_even_batch(Array x) {
  return x.size() == 0 || matrix_stride_of(x) ? std::move(x) : breakeven::copy(x);
}

void add_cost(Routine& routine, const Cost& cost) {
  const Array& x = routine.inputs[0];
  const auto count = static_cast<double>(size_of(batch_of(x)));
  const auto [shorter, longer] = std::minmax({row_count_of(x), column_count_of(x)});
  const auto columns = static_cast<double>(shorter);
  Load& load = routine.load;
  for (const Array& input : routine.inputs) {
    load.bytes += 4 * static_cast<double>(input.size() * item_size(input.dtype()));
  }
  load.flops = count * cost.flops * (kind_of(x.dtype()) == DTypeKind::complex ? 4 : 1) *
               (real_dtype(x.dtype()) == DType::float64 ? 2 : 1);
  load.operations = count * columns * cost.core_column_seconds / core_seconds({.operations = 1});
  routine.latency_seconds = (longer <= cost.most_batched_length ? 1 : count) *
                            (kGpuCallSeconds + columns * cost.gpu_column_seconds);
  routine.signature = hash_values(0, std::bit_width(static_cast<std::uint64_t>(shorter)),
                                  std::bit_width(static_cast<std::uint64_t>(longer)));
}

std::string name_matrix(const Array& x, std::optional<std::int64_t> index) {
  if (x.ndim() == 2) return "the matrix";
  if (!index) return "a matrix";
  Shape position = batch_of(x);
  for (std::size_t axis = position.size(); axis-- > 0; *index /= x.shape()[axis]) {
    position[axis] = *index % x.shape()[axis];
  }
  return "the matrix at index " + to_string(position);
}

}  // namespace

Job::Job(Queue& queue, const Routine& routine) : queue_(queue), routine_(routine) {
#if BREAKEVEN_WITH_CUDA
  if (!queue.is_host()) solver_ = make_cuda_solver(queue);
#endif
  if (!solver_) solver_ = make_lapack_solver(queue, routine.name, core_seconds(routine.load));
}

Matrices Job::input(std::size_t index) const {
  const Array& x = routine_.inputs[index];
  const Shape& strides = Access::strides(x);
  return {x.dtype(),
          size_of(batch_of(x)),
          row_count_of(x),
          column_count_of(x),
          const_cast<void*>(queue_.input(index)),
          {matrix_stride_of(x).value_or(0), strides[x.ndim() - 2], strides.back()}};
}

Matrices Job::output(std::size_t index, std::int64_t count, std::int64_t row_count,
                     std::int64_t column_count) const {
  return {routine_.outputs[index].dtype,
          count,
          row_count,
          column_count,
          queue_.output(index),
          {row_count * column_count, column_count, 1}};
}

std::optional<Matrices> Job::load_finite(const Matrices& source, Part part) {
  int saw_nonfinite = 0;
  int* flag = queue_.takes_host_path() ? &saw_nonfinite : queue_.scratch<int>(1);
  if (flag != &saw_nonfinite) queue_.zero(flag, sizeof(int));
  const Matrices loaded = load(queue_, source, part, flag);
  if (flag != &saw_nonfinite) queue_.fetch(&saw_nonfinite, flag, sizeof(int));
  if (saw_nonfinite == 0) return loaded;
  failure = {"has NaN or infinity, so the iteration cannot converge", {}};
  return {};
}

int* Job::statuses(std::int64_t count) {
  status_count_ = count;
  return statuses_ = queue_.scratch<int>(count);
}

bool Job::succeeded(std::string_view problem) {
  std::span<const int> statuses(statuses_, static_cast<std::size_t>(status_count_));
  std::vector<int> fetched;
  if (!queue_.takes_host_path()) {
    fetched.resize(statuses.size());
    queue_.fetch(fetched.data(), statuses_, static_cast<std::int64_t>(statuses.size_bytes()));
    statuses = fetched;
  }
  const auto bad = std::ranges::find_if(statuses, [](int status) { return status != 0; });
  if (bad != statuses.end()) failure = {problem, bad - statuses.begin()};
  return !failure;
}

void check_size(std::string_view op, std::int64_t row_count, std::int64_t column_count) {
  if (column_count > 0 && row_count > INT32_MAX / column_count) {
    fail<ShapeError>("{}: a matrix of {} by {} is too large: it needs fewer than 2^31 elements.",
                     op, row_count, column_count);
  }
}

std::vector<Array> factorize(std::string_view op, std::vector<Array> inputs,
                             std::vector<Routine::Output> outputs, const Cost& cost,
                             const std::function<void(Job&)>& work) {
  for (Array& input : inputs) {
    check_size(op, row_count_of(input), column_count_of(input));
    input = with_even_batch(std::move(input));
  }
  Routine routine{op, std::move(inputs), std::move(outputs), {}, 0, {}};
  routine.keeps_strides = true;
#if BREAKEVEN_WITH_CUDA
  routine.library = &kCusolver;
#endif
  add_cost(routine, cost);
  struct {
    const Routine& routine;
    const std::function<void(Job&)>& work;
    std::optional<Job::Failure> failure;
  } call{routine, work, {}};
  // One reference is small enough for the function to allocate nothing.
  routine.work = [&call](Queue& queue) {
    Job job(queue, call.routine);
    call.work(job);
    call.failure = job.failure;
  };
  std::vector<Array> results = run(routine);
  if (call.failure) {
    fail<breakeven::linalg::LinAlgError>("{}: {} {}.", op,
                                         name_matrix(routine.inputs[0], call.failure->matrix),
                                         call.failure->problem);
  }
  return results;
}

}  // namespace breakeven::detail::linalg
