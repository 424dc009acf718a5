#include "grid/cpu/tiling.hpp"

#include <algorithm>
#include <limits>

#include "core/arithmetic.hpp"
#include "devices/cpu/thread_pool.hpp"
#include "grid/cpu/row_kernels.hpp"

namespace breakeven::detail::grid::cpu {
namespace {

/// The rows of a block have to stay in the first-level cache from one step to the next.
constexpr std::int64_t kMostRowBytes = 2304;
constexpr std::int64_t kDeepest = 64;
constexpr std::int64_t kShallowest = 1;

// Costs are in units of one step of one vector.
constexpr double kSecondsPerUnit = 0.7e-9;
constexpr double kCachedPassCost = 6;
constexpr double kUncachedPassCost = 16;
constexpr double kRowCost = 3;
constexpr double kGatherThreadsCost = 5000;
constexpr std::int64_t kCachedGridBytes = kMebibyte;

/// In place, the passes have to be an even number to end where they began.
std::int64_t count_passes(const Run& run, std::int64_t depth) {
  const std::int64_t count = divide_up(run.steps, depth);
  if (run.source != run.target || count % 2 == 0) return count;
  return count < run.steps ? count + 1 : count - 1;
}

Tiling cut_strips(const Run& run, std::int64_t depth, int lane_count) {
  const Axis x = run.stencil.x;
  const std::int64_t most_cells = kMostRowBytes / (run.stencil.type == CellType::float64 ? 8 : 4);
  Tiling tiling;
  tiling.pass_count = count_passes(run, depth);
  tiling.depth = divide_up(run.steps, tiling.pass_count);
  const bool is_ring =
      x.edge == EdgeKind::wrap && x.length % lane_count == 0 && x.length <= most_cells;
  tiling.margin = is_ring ? 0 : tiling.depth;
  tiling.strip_count = divide_up(x.length, most_cells - 2 * tiling.margin);
  tiling.vector_count =
      divide_up(divide_up(x.length, tiling.strip_count) + 2 * tiling.margin, lane_count);
  return tiling;
}

double cost_of(const Run& run, const Tiling& tiling) {
  const Stencil& stencil = run.stencil;
  const bool is_cached = stencil.y.length * stencil.x.length * 4 <= kCachedGridBytes;
  const auto rows = static_cast<double>(
      round_up(divide_up(stencil.y.length, tiling.band_count) + 2 * tiling.depth, kBlockRows));
  const auto depth = static_cast<double>(tiling.depth);
  const double tile_cost =
      (static_cast<double>(tiling.vector_count) + kRowCost) *
      (rows * (is_cached ? kCachedPassCost : kUncachedPassCost) + depth * (rows - depth));
  const std::int64_t tile_count = run.grid_count * tiling.band_count * tiling.strip_count;
  const bool gathers = tiling.thread_count > 1 && !tiling.shares_grids;
  return static_cast<double>(tiling.pass_count) *
         (static_cast<double>(divide_up(tile_count, tiling.thread_count)) * tile_cost +
          (gathers ? kGatherThreadsCost : 0));
}

}  // namespace

Tiling choose_tiling(const Run& run, int lane_count) {
  const Stencil& stencil = run.stencil;
  const auto vectors = static_cast<double>(run.grid_count * stencil.y.length *
                                           divide_up(stencil.x.length, lane_count));
  const int threads = useful_thread_count(
      vectors * (static_cast<double>(run.steps) + kCachedPassCost) * kSecondsPerUnit);
  const bool shares_grids = threads == 1 || run.grid_count >= 4 * threads;
  const std::int64_t most_bands =
      shares_grids ? 1 : std::min<std::int64_t>(threads, stencil.y.length);

  Tiling best;
  double least_cost = std::numeric_limits<double>::infinity();
  for (std::int64_t depth = kShallowest; depth <= kDeepest; depth += 1 + depth / 3) {
    Tiling tiling = cut_strips(run, depth, lane_count);
    tiling.thread_count = threads;
    tiling.shares_grids = shares_grids;
    for (; tiling.band_count <= most_bands; ++tiling.band_count) {
      const double cost = cost_of(run, tiling);
      if (cost >= least_cost) continue;
      least_cost = cost;
      best = tiling;
    }
    if (depth >= run.steps) break;
  }
  return best;
}

}  // namespace breakeven::detail::grid::cpu
