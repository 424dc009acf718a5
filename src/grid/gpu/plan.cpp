#include "grid/gpu/plan.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>

#include "core/arithmetic.hpp"

namespace breakeven::detail::grid::gpu {
namespace {

constexpr int kWarpsPerBlock = kStreamingThreads / kLanes;  // One for each scheduler.
constexpr std::int64_t kMostBandRows = 3 << 16;
constexpr std::int64_t kLeastOnChipThreads = 256;
/// A processor steps at most this many patches in one launch, which takes some milliseconds.
constexpr std::int64_t kMostPatchStepsOnChip = 1 << 23;

constexpr double kCyclesPerSecond = 1.9e9;
constexpr double kBytesPerCycleAndProcessor = 14;
constexpr double kLaunchCycles = 6000;
constexpr double kTileStartCycles = 1000;
/// The latency of memory, over the six rows that a warp fetches ahead.
constexpr double kLeastRowCycles = 200;
constexpr double kInstructionsPerPatch = 550;

bool fits_on_chip(const Stencil& stencil) {
  return divide_up(stencil.y.length, kOnChipPatchRows) * stencil.x.length <= kMostOnChipThreads;
}

/// Returns how many bits `value` has after its binary point.
int fraction_bits(double value) {
  if (value == 0) return 0;
  int exponent = 0;
  const auto digits =
      static_cast<std::uint64_t>(std::ldexp(std::frexp(std::abs(value), &exponent), 53));
  return std::max(0, 53 - exponent - std::countr_zero(digits));
}

/// Cells of at least 2^e are multiples of 2^(e - 52). Sums and rounding keep such a unit, and each
/// step divides it by 2^bits. No multiple of 2^-1022 is subnormal.
double least_safe(const Stencil& stencil, int depth) {
  const int bits = depth * std::max(fraction_bits(stencil.keep), fraction_bits(stencil.spread));
  // The 1 of the clamp must be a multiple of the unit too. No cell is at least NaN.
  if (bits > 1022) return std::numeric_limits<double>::quiet_NaN();
  return std::ldexp(1.0, bits + 52 - 1022);
}

}  // namespace

Problem problem_of(const Run& run) {
  const auto addresses =
      reinterpret_cast<std::uintptr_t>(run.source) | reinterpret_cast<std::uintptr_t>(run.target);
  return {run.stencil, run.grid_count, run.steps, run.source == run.target, addresses % 16 == 0};
}

std::vector<Tiling> ranked_tilings(const Problem& problem, int processor_count) {
  const Stencil& stencil = problem.stencil;
  if (problem.steps > 1 && fits_on_chip(stencil)) return {Tiling{Method::on_chip}};
  // Streaming counts columns in 32 bits.
  if (problem.steps == 1 || stencil.x.length > INT32_MAX) return {Tiling{}};

  std::vector<std::pair<double, Tiling>> rated{
      {Plan(problem, {}, processor_count).predicted_seconds(), {}}};
  for (const int cells_per_lane : {4, 8}) {
    std::int64_t last_pass_count = 0;
    for (const int depth : {4, 6, 8, 10, 12, kMostDepth}) {
      const Kernel deepest{.method = Method::streaming,
                           .type = stencil.type,
                           .cells_per_lane = cells_per_lane,
                           .depth = depth};
      if (deepest.resident_blocks() == 0) break;
      Tiling tiling{Method::streaming, cells_per_lane, depth};
      const std::int64_t pass_count = Plan(problem, tiling, processor_count).pass_count();
      if (std::exchange(last_pass_count, pass_count) == pass_count) continue;
      for (const int block_count : {1, 2, 3, 4, 6, 8}) {
        tiling.blocks_per_processor = block_count;
        rated.emplace_back(Plan(problem, tiling, processor_count).predicted_seconds(), tiling);
      }
    }
  }
  std::ranges::stable_sort(rated, {}, &std::pair<double, Tiling>::first);
  std::vector<Tiling> tilings(rated.size());
  std::ranges::transform(rated, tilings.begin(), &std::pair<double, Tiling>::second);
  return tilings;
}

Plan::Plan(const Problem& problem, Tiling tiling, int processor_count)
    : problem_(problem),
      tiling_(tiling),
      processor_count_(processor_count),
      pass_count_(divide_up(problem.steps, tiling.most_depth)) {
  if (tiling.method == Method::on_chip) {
    const Launch launch = cut_up(1);
    const std::int64_t patch_count =
        std::max<std::int64_t>(launch.thread_count, kLeastOnChipThreads) *
        divide_up(launch.block_count, processor_count);
    pass_count_ = divide_up(problem.steps, divide_up(kMostPatchStepsOnChip, patch_count));
  } else if (problem.is_in_place && pass_count_ % 2 == 1 && pass_count_ < problem.steps) {
    ++pass_count_;  // To the scratch memory and back.
  }
}

int Plan::steps_in(std::int64_t pass_index) const {
  return static_cast<int>(part_of(problem_.steps, pass_count_, pass_index).size());
}

Kernel Plan::kernel_for(int steps) const {
  const Stencil& stencil = problem_.stencil;
  Kernel kernel{
      .type = stencil.type, .has_nine_points = stencil.has_nine_points, .clamps = stencil.clamps};
  if (tiling_.method == Method::on_chip) {
    kernel.method = Method::on_chip;
    return kernel;
  }
  kernel.has_constant_edge =
      stencil.y.edge == EdgeKind::constant || stencil.x.edge == EdgeKind::constant;
  const int pack = stencil.type == CellType::float64 ? 2 : 4;
  if (problem_.is_aligned && stencil.x.length % pack == 0) kernel.cells_per_pack = pack;
  if (steps == 1) return kernel;
  kernel.method = Method::streaming;
  kernel.cells_per_lane = tiling_.cells_per_lane;
  kernel.depth = steps;
  if (stencil.x.edge == EdgeKind::reflect) kernel.cells_per_pack = 1;  // A mirror reverses packs.
  return kernel;
}

std::vector<Kernel> Plan::kernels() const {
  std::vector<Kernel> kernels{kernel_for(steps_in(0))};
  const Kernel last = kernel_for(steps_in(pass_count_ - 1));
  if (last.depth != kernels.front().depth) kernels.push_back(last);
  return kernels;
}

Launch Plan::cut_up(int steps) const {
  Launch launch{kernel_for(steps)};
  const Method method = launch.kernel.method;
  const std::int64_t height = problem_.stencil.y.length;
  const std::int64_t grid_count = problem_.grid_count;
  Pass& pass = launch.pass;
  pass.strip_count = divide_up(problem_.stencil.x.length, launch.kernel.strip_columns());
  pass.band_rows = method == Method::on_chip ? kOnChipPatchRows : kOneStepPatchRows;
  if (method == Method::streaming) {
    const std::int64_t warp_count =
        std::int64_t{processor_count_} * tiling_.blocks_per_processor * kWarpsPerBlock;
    const std::int64_t bands =
        std::max<std::int64_t>(1, warp_count / (pass.strip_count * grid_count));
    pass.band_rows = static_cast<int>(std::min(divide_up(height, bands), kMostBandRows));
  }
  pass.band_count = divide_up(height, pass.band_rows);

  const std::int64_t parts_per_grid = pass.band_count * pass.strip_count;
  if (method == Method::on_chip) {
    pass.steps = steps;
    pass.grids_per_block = static_cast<int>(
        std::clamp<std::int64_t>(kLeastOnChipThreads / parts_per_grid, 1, grid_count));
    launch.thread_count = static_cast<int>(round_up(parts_per_grid * pass.grids_per_block, kLanes));
    launch.block_count = divide_up(grid_count, pass.grids_per_block);
  } else {
    launch.thread_count = launch.kernel.most_threads();
    launch.block_count = divide_up(parts_per_grid * grid_count,
                                   method == Method::streaming ? kWarpsPerBlock : kOneStepThreads);
  }
  return launch;
}

Launch Plan::launch(std::int64_t pass_index) const {
  const Stencil& stencil = problem_.stencil;
  Launch launch = cut_up(steps_in(pass_index));
  Pass& pass = launch.pass;
  pass.y = stencil.y;
  pass.x = stencil.x;
  pass.grid_count = problem_.grid_count;
  if (stencil.type == CellType::float64) {
    pass.wide = {stencil.keep, stencil.spread, stencil.edge_value};
    pass.least_safe = least_safe(stencil, launch.kernel.depth);
  } else {
    pass.narrow = {static_cast<float>(stencil.keep), static_cast<float>(stencil.spread),
                   static_cast<float>(stencil.edge_value)};
  }
  return launch;
}

double Plan::predicted_seconds() const {
  const Launch launch = cut_up(steps_in(0));
  const Kernel& kernel = launch.kernel;
  const std::int64_t blocks_each = divide_up(launch.block_count, processor_count_);
  double warp_cycles = kInstructionsPerPatch;
  double reads_per_cell = 1;
  double latency_cycles = 0;
  if (kernel.method == Method::streaming) {
    const double row_count = launch.pass.band_rows + 2 * kernel.depth;
    warp_cycles = kTileStartCycles + row_count * kernel.instructions_per_row();
    latency_cycles = row_count * kLeastRowCycles * divide_up(blocks_each, kernel.resident_blocks());
    reads_per_cell = row_count / launch.pass.band_rows;  // Strips share their halos in the cache.
  }
  // A warp that has its scheduler to itself leaves it idle at every wait.
  const bool ends_alone = (blocks_each - 1) % kernel.resident_blocks() == 0;
  const double issue_cycles = warp_cycles * (1.1 * blocks_each + (ends_alone ? 0.4 : 0));
  const double moved_bytes = (1 + reads_per_cell) * problem_.size_bytes();
  const double memory_cycles =
      std::max(latency_cycles, moved_bytes / (kBytesPerCycleAndProcessor * processor_count_));
  const auto [lesser, greater] = std::minmax(issue_cycles, memory_cycles);
  return pass_count_ * (kLaunchCycles + greater + lesser / 4) / kCyclesPerSecond;
}

}  // namespace breakeven::detail::grid::gpu
