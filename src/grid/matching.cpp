#include "grid/matching.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "array/graph.hpp"
#include "array/host_elements.hpp"
#include "breakeven/creation.hpp"
#include "breakeven/elementwise.hpp"
#include "breakeven/reductions.hpp"
#include "core/blocking.hpp"
#include "core/fail.hpp"
#include "devices/cpu/thread_pool.hpp"
#include "grid/rule.hpp"

namespace breakeven::detail::grid {
namespace {

constexpr double kSecondsPerCorner = 2e-9;

/// Searches on the host, where most corners are ruled out by one comparison. Array ops would make
/// every comparison, and their mask would have to be downloaded and scanned all the same.
template <class T>
class Search {
 public:
  Search(const Array& grid, const Array& pattern, double tolerance)
      : cells_(grid, dtype_of<T>()),
        wanted_(pattern, dtype_of<T>()),
        height_(grid.shape()[0]),
        width_(grid.shape()[1]),
        pattern_height_(pattern.shape()[0]),
        pattern_width_(pattern.shape()[1]),
        tolerance_(tolerance) {}

  /// Returns the x of each match, for each y.
  [[nodiscard]] std::vector<std::vector<std::int64_t>> run() const {
    std::vector<std::vector<std::int64_t>> matches(static_cast<std::size_t>(height_));
    const Spread spread = spread_for(kSecondsPerCorner * static_cast<double>(height_ * width_));
    parallel_for(height_, spread, [&](Range rows) {
      // The cell of the pattern that ruled out the last corner is likely to rule out the next.
      Cell telling;
      for (std::int64_t y = rows.first; y < rows.last; ++y) {
        for (std::int64_t x = 0; x < width_; ++x) {
          if (is_close({y, x}, telling) && is_match({y, x}, telling)) {
            matches[static_cast<std::size_t>(y)].push_back(x);
          }
        }
      }
    });
    return matches;
  }

 private:
  [[nodiscard]] bool is_close(Cell corner, Cell offset) const {
    const std::int64_t y = corner.y + offset.y;
    const std::int64_t x = corner.x + offset.x;
    const double cell =
        cells_.data<T>()[(y < height_ ? y : y - height_) * width_ + (x < width_ ? x : x - width_)];
    const double wanted = wanted_.data<T>()[offset.y * pattern_width_ + offset.x];
    return std::abs(cell - wanted) <= tolerance_ || cell == wanted;
  }

  bool is_match(Cell corner, Cell& mismatch) const {
    for (std::int64_t y = 0; y < pattern_height_; ++y) {
      for (std::int64_t x = 0; x < pattern_width_; ++x) {
        if (is_close(corner, {y, x})) continue;
        mismatch = {y, x};
        return false;
      }
    }
    return true;
  }

  HostElements cells_;
  HostElements wanted_;
  std::int64_t height_;
  std::int64_t width_;
  std::int64_t pattern_height_;
  std::int64_t pattern_width_;
  double tolerance_;
};

/// Each cast is made anew, since one that two sums shared would be stored.
double dot(const Array& first, const Array& second) {
  return sum(astype(first, DType::float64) * astype(second, DType::float64)).item<double>();
}

/// A grid, scaled if need be so that its squares stay in range. A long decay makes them underflow.
struct Vector {
  explicit Vector(const Array& grid) : cells(grid), squared_length(dot(grid, grid)) {
    constexpr double kSafeSquare = 1e150;
    if (squared_length > 1 / kSafeSquare && squared_length < kSafeSquare) return;
    const auto greatest = max(abs(astype(grid, DType::float64))).item<double>();
    if (greatest == 0) return;
    cells = astype(grid, DType::float64) / greatest;
    squared_length = dot(cells, cells);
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
  const BlockingScope blocking;
  // Rounded as a write would round it, so that what was written is found.
  const Array wanted = astype(pattern, grid.dtype());
  const auto matches = grid.dtype() == DType::float64
                           ? Search<double>(grid, wanted, tolerance).run()
                           : Search<float>(grid, wanted, tolerance).run();
  std::int64_t count = 0;
  for (const auto& row : matches) count += std::ssize(row);
  const auto [corners, bytes] = make_on_host({count, 2}, DType::int64, device_of(grid));
  auto* next = reinterpret_cast<std::int64_t*>(bytes);
  for (std::size_t y = 0; y < matches.size(); ++y) {
    for (const std::int64_t x : matches[y]) {
      *next++ = static_cast<std::int64_t>(y);
      *next++ = x;
    }
  }
  return corners;
}

double similarity(const Array& grid, const Array& other) {
  constexpr std::string_view kOp = "Torus.similarity";
  cell_dtype(kOp, other.dtype());
  if (grid.shape() != other.shape()) {
    fail<ShapeError>("{}: shapes {} and {} must be equal.", kOp, to_string(grid.shape()),
                     to_string(other.shape()));
  }
  const UseDevice scope(device_of(grid.device().is_auto() ? other : grid));
  const Vector first(grid);
  const Vector second(other);
  if (std::isnan(first.squared_length + second.squared_length)) {
    return std::numeric_limits<double>::quiet_NaN();
  }
  if (first.squared_length == 0 || second.squared_length == 0) {
    return first.squared_length == second.squared_length ? 1 : 0;
  }
  const double lengths = std::sqrt(first.squared_length * second.squared_length);
  return std::clamp(dot(first.cells, second.cells) / lengths, -1.0, 1.0);
}

}  // namespace breakeven::detail::grid
