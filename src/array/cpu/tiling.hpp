#pragma once

#include <span>

#include "array/space.hpp"

namespace breakeven::detail::cpu {

/// Below this length, the set-up of a run costs more than its elements.
inline constexpr std::int64_t kLeastRunLength = 32;

/// Returns the innermost axis that gives runs of a useful length, else the longest.
std::size_t choose_run_axis(const Space& space);

/// Shortens runs that are too few to give each of `thread_count` threads an equal share.
std::int64_t shared_run_length(const Space& space, std::size_t run_axis, std::int64_t run_length,
                               int thread_count);

/// Cuts a space into runs along one axis. Shorter axes inside that one are stepped through before
/// the next run, while their memory is still in cache.
class Tiling {
 public:
  Tiling(const Space& space, std::size_t run_axis, std::int64_t run_length);

  [[nodiscard]] std::int64_t count() const { return count_; }

  /// The step of an operand within a run.
  [[nodiscard]] std::int64_t stride(std::size_t operand) const {
    return space_.strides[operand][run_axis_];
  }

  struct Run {
    std::int64_t length;
    std::int64_t position;  ///< Of its first element, counted row-major.
  };

  /// Adds where the `index`-th run starts to the offset of each of the first operands.
  Run locate(std::int64_t index, std::span<std::int64_t> offsets) const;

 private:
  const Space& space_;
  std::size_t run_axis_;
  std::int64_t run_length_;
  Shape counts_;
  std::int64_t count_;
};

}  // namespace breakeven::detail::cpu
