#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "array/linalg/solver.hpp"

// Runs a factorisation as a routine, and turns its statuses into errors.

namespace breakeven::detail::linalg {

/// What one real matrix costs. The figures are priors, which measurements correct.
struct Cost {
  /// The float32 flops of a matrix product that takes as long.
  double flops;
  /// What is left on a core when the matrix is tiny, for each column.
  double core_column_seconds;
  /// A GPU finishes a column before it starts the next, which takes this long however small it is.
  double gpu_column_seconds;
  /// A GPU works on all of a batch at once if no side is longer than this.
  std::int64_t most_batched_length = 0;
};

/// A factorisation at work on one device.
class Job {
 public:
  Job(Queue& queue, const Routine& routine);

  [[nodiscard]] Queue& queue() const { return queue_; }
  [[nodiscard]] Solver& solver() const { return *solver_; }

  [[nodiscard]] Matrices input(std::size_t index) const;
  /// Shows an output as `count` row-major matrices.
  [[nodiscard]] Matrices output(std::size_t index, std::int64_t count, std::int64_t row_count,
                                std::int64_t column_count) const;

  /// Returns a column-major copy of `source`, or else notes that it has NaN or infinity, on which
  /// an iteration might never end.
  std::optional<Matrices> load_finite(const Matrices& source, Part part = Part::all);

  /// Returns memory for the solver's statuses.
  int* statuses(std::int64_t count);
  /// Waits for them, and notes the first that is not zero as a matrix that has `problem`.
  bool succeeded(std::string_view problem);

  /// What went wrong, for `factorize` to throw.
  struct Failure {
    std::string_view problem;
    std::optional<std::int64_t> matrix;
  };
  std::optional<Failure> failure;

 private:
  Queue& queue_;
  const Routine& routine_;
  std::unique_ptr<Solver> solver_;
  int* statuses_ = nullptr;
  std::int64_t status_count_ = 0;
};

/// Returns the outputs of `work`. The inputs have the working dtype, and the first is factorised.
/// @throws LinAlgError for the job's failure.
std::vector<Array> factorize(std::string_view op, std::vector<Array> inputs,
                             std::vector<Routine::Output> outputs, const Cost& cost,
                             const std::function<void(Job&)>& work);

/// @throws ShapeError if LAPACK's 32-bit integers cannot count a matrix of this size.
void check_size(std::string_view op, std::int64_t row_count, std::int64_t column_count);

}  // namespace breakeven::detail::linalg
