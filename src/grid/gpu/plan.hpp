#pragma once

#include <cstdint>
#include <vector>

#include "grid/gpu/kernel.hpp"
#include "grid/stencil.hpp"

// Which kernels take grids through their steps, and how grids are cut up. No choice here changes
// a result.

namespace breakeven::detail::grid::gpu {

/// A `Run` without its memory.
struct Problem {
  Stencil stencil;
  std::int64_t grid_count = 1;
  std::int64_t steps = 1;
  bool is_in_place = false;
  bool is_aligned = true;  ///< Source and target start at multiples of 16 bytes.

  [[nodiscard]] std::int64_t grid_bytes() const {
    return stencil.y.length * stencil.x.length * cell_bytes(stencil.type);
  }
  [[nodiscard]] std::int64_t size_bytes() const { return grid_count * grid_bytes(); }
};

Problem problem_of(const Run& run);

struct Tiling {
  Method method = Method::one_step;
  // Only when streaming.
  int cells_per_lane = 1;
  int most_depth = 1;
  int blocks_per_processor = 1;  ///< Bands are as high as gives about this many.

  bool operator==(const Tiling&) const = default;
};

/// Returns the tilings that suit `problem`, from the one that is predicted to be fastest on.
std::vector<Tiling> ranked_tilings(const Problem& problem, int processor_count);

class Plan {
 public:
  Plan(const Problem& problem, Tiling tiling, int processor_count);

  [[nodiscard]] const Problem& problem() const { return problem_; }
  [[nodiscard]] Tiling tiling() const { return tiling_; }
  [[nodiscard]] std::int64_t pass_count() const { return pass_count_; }
  [[nodiscard]] bool alternates() const { return tiling_.method != Method::on_chip; }
  [[nodiscard]] bool needs_scratch() const { return alternates() && pass_count_ > 1; }

  /// One or two, whatever the number of grids.
  [[nodiscard]] std::vector<Kernel> kernels() const;

  /// Leaves the source and the target open.
  [[nodiscard]] Launch launch(std::int64_t pass_index) const;

  /// On a GPU like the H200, from counts of instructions and bytes. Not for a plan on chip.
  [[nodiscard]] double predicted_seconds() const;

 private:
  [[nodiscard]] int steps_in(std::int64_t pass_index) const;
  [[nodiscard]] Kernel kernel_for(int steps) const;
  [[nodiscard]] Launch cut_up(int steps) const;

  Problem problem_;
  Tiling tiling_;
  int processor_count_;
  std::int64_t pass_count_;
};

}  // namespace breakeven::detail::grid::gpu
