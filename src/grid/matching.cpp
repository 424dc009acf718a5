#include "grid/matching.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "array/graph.hpp"
#include "array/indexing/nonzero.hpp"
#include "array/routine/routine.hpp"
#include "breakeven/creation.hpp"
#include "breakeven/elementwise.hpp"
#include "breakeven/reductions.hpp"
#include "core/arithmetic.hpp"
#include "core/fail.hpp"
#include "devices/abilities.hpp"
#include "grid/matching_body.hpp"
#include "grid/rule.hpp"

namespace breakeven::detail::grid {
namespace {

constexpr std::int64_t kCornersPerHostCall = 4096;
/// Enough to fill a GPU. More would each have to find the telling cell anew.
constexpr std::int64_t kMostGpuThreads = 1 << 18;

/// Most corners are ruled out by one comparison, but a large pattern may take many.
double operations_per_corner(const Array& pattern) {
  return 16 + std::sqrt(static_cast<double>(pattern.size()));
}

template <class T>
void mark_matches(Queue& queue, const Shape& shape, const Shape& pattern_shape, double tolerance,
                  double corner_weight) {
  const std::int64_t count = size_of(shape);
  // A core walks along rows. On a GPU, adjacent threads take adjacent corners.
  const bool walks = queue.takes_host_path();
  const std::int64_t call_count = walks ? divide_up(count, kCornersPerHostCall)
                                        : std::min(divide_up(count, 4), kMostGpuThreads);
  const std::int64_t run_length = divide_up(count, call_count);
  queue.for_each(call_count,
                 MarkMatches<T>{.cells = queue.input<T>(0),
                                .pattern = queue.input<T>(1),
                                .marks = queue.output<std::uint8_t>(0),
                                .size = {shape[0], shape[1]},
                                .pattern_size = {pattern_shape[0], pattern_shape[1]},
                                .tolerance = tolerance,
                                .run_length = run_length,
                                .lead = walks ? run_length : 1,
                                .stride = walks ? 1 : call_count},
                 corner_weight * static_cast<double>(run_length));
}

/// Returns a bool for each corner. Array ops would make every comparison; this stops at a mismatch.
Array matches_of(const Array& grid, const Array& pattern, double tolerance) {
  const auto mark = grid.dtype() == DType::float64   ? mark_matches<double>
                    : grid.dtype() == DType::float32 ? mark_matches<float>
                                                     : mark_matches<std::uint16_t>;
  const auto count = static_cast<double>(grid.size());
  const double weight = operations_per_corner(pattern);
  const Shape& shape = grid.shape();
  const Shape& pattern_shape = pattern.shape();
  return run({.name = "find_pattern",
              .inputs = {grid, pattern},
              .outputs = {{DType::bool_, shape}},
              .load = {.bytes = count * static_cast<double>(item_size(grid.dtype()) + 1),
                       .operations = count * weight},
              .work = [&](Queue& queue) { mark(queue, shape, pattern_shape, tolerance, weight); },
              .device = device_of(grid)})[0];
}

/// Each cast is made anew, since one that two sums shared would be stored.
double sum_of_products(const Array& first, const Array& second, DType dtype) {
  return sum(astype(first, dtype) * astype(second, dtype)).item<double>();
}

/// A grid, scaled if need be so that its squares stay in range. A long decay makes them underflow.
struct Vector {
  // Ops on memory that another library shares do not fuse, so the casts would all be stored.
  Vector(const Array& grid, DType dtype)
      : cells(copy(grid)), squared_length(sum_of_products(cells, cells, dtype)) {
    const double safe_square = dtype == DType::float64 ? 1e150 : 1e15;
    if (squared_length > 1 / safe_square && squared_length < safe_square) return;
    const auto greatest = max(abs(astype(cells, dtype))).item<double>();
    if (greatest == 0) return;
    cells = astype(cells, dtype) / greatest;
    squared_length = sum_of_products(cells, cells, dtype);
  }

  Array cells;
  double squared_length;
};

}  // namespace

Array find_pattern(const Array& grid, const Array& pattern, double tolerance) {
  constexpr std::string_view kOp = "Torus.find_pattern";
  check_plane(kOp, "pattern", pattern);
  cell_dtype(kOp, pattern.dtype());
  if (pattern.shape()[0] > grid.shape()[0] || pattern.shape()[1] > grid.shape()[1]) {
    fail<ShapeError>("{}: the pattern's shape {} exceeds the grid's, {}.", kOp,
                     to_string(pattern.shape()), to_string(grid.shape()));
  }
  if (!(tolerance >= 0)) {
    fail<ValueError>("{}: tolerance must be zero or more, not {}.", kOp, tolerance);
  }
  // Rounded as a write would round it, so that what was written is found.
  const Array matches = matches_of(grid, astype(pattern, grid.dtype()), tolerance);
  return stack(detail::nonzero(matches, matches.device()), 1);
}

double similarity(const Array& grid, const Array& other) {
  constexpr std::string_view kOp = "Torus.similarity";
  cell_dtype(kOp, other.dtype());
  if (grid.shape() != other.shape()) {
    fail<ShapeError>("{}: shapes {} and {} must be equal.", kOp, to_string(grid.shape()),
                     to_string(other.shape()));
  }
  const Device device = device_of(grid.device().is_auto() ? other : grid);
  const UseDevice scope(device);
  const DType dtype = working_dtype(device, result_type(grid.dtype(), other.dtype()));
  const Vector first(grid, dtype);
  const Vector second(other, dtype);
  if (std::isnan(first.squared_length + second.squared_length)) {
    return std::numeric_limits<double>::quiet_NaN();
  }
  if (first.squared_length == 0 || second.squared_length == 0) {
    return first.squared_length == second.squared_length ? 1 : 0;
  }
  const double lengths = std::sqrt(first.squared_length * second.squared_length);
  return std::clamp(sum_of_products(first.cells, second.cells, dtype) / lengths, -1.0, 1.0);
}

}  // namespace breakeven::detail::grid
