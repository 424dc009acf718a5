#include "grid/cpu/tiling.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include "core/arithmetic.hpp"
#include "core/hash.hpp"
#include "devices/cpu/thread_pool.hpp"
#include "devices/registry.hpp"
#include "grid/cpu/row_kernels.hpp"

namespace breakeven::detail::grid::cpu {
namespace {

/// A width of strip. Its costs are for one vector, in units of a step in the first-level cache.
struct Width {
  std::int64_t most_row_bytes;  ///< Zero for whole rows that are not folded.
  double step_cost;
  double cached_pass_cost;
  double uncached_pass_cost;
};

/// A block of narrow rows stays in the first-level cache. Wider ones waste less on margins and
/// stream better; whether that wins depends on the second-level cache, so it is measured.
constexpr Width kWidths[] = {{2304, 1, 5, 18}, {8704, 1.4, 5, 12}, {0, 1.7, 0, 4}};
constexpr std::int64_t kDeepest = 64;

constexpr double kSecondsPerUnit = 0.7e-9;
constexpr double kFoldedRowCost = 2;
constexpr double kMovedRowCost = 15;
constexpr double kPieceCost = 8;
constexpr double kPlainCellCost = 2;  ///< Of one that no vector covers.
constexpr double kGatherThreadsCost = 5000;
constexpr std::int64_t kCachedGridBytes = kMebibyte;
constexpr double kLeastTimedSeconds = 100e-6;
/// A tiling that is predicted to take longer than so many times the best is never tried.
constexpr double kMostHopefulRatio = 1.6;

/// In place, the passes have to be an even number to end where they began.
std::int64_t count_passes(const Run& run, std::int64_t depth) {
  const std::int64_t count = divide_up(run.steps, depth);
  if (run.source != run.target || count % 2 == 0) return count;
  return count < run.steps ? count + 1 : count - 1;
}

void cut_strips(Tiling& tiling, const Stencil& stencil, Width width, int lane_count) {
  const Axis x = stencil.x;
  const std::int64_t most_cells = width.most_row_bytes / std::max(4, cell_bytes(stencil.type));
  const bool is_ring =
      x.edge == EdgeKind::wrap && x.length % lane_count == 0 && x.length <= most_cells;
  tiling.margin = is_ring || !tiling.is_folded ? 0 : tiling.depth;
  tiling.strip_count = tiling.is_folded ? divide_up(x.length, most_cells - 2 * tiling.margin) : 1;
  tiling.vector_count =
      divide_up(divide_up(x.length, tiling.strip_count) + 2 * tiling.margin, lane_count);
}

double tile_cost(const Stencil& stencil, const Tiling& tiling, Width width, int lane_count) {
  const bool is_cached =
      stencil.y.length * stencil.x.length * cell_bytes(stencil.type) <= kCachedGridBytes;
  const double pass_cost = is_cached ? width.cached_pass_cost : width.uncached_pass_cost;
  const auto vectors = static_cast<double>(tiling.vector_count);
  const std::int64_t height = divide_up(stencil.y.length, tiling.band_count);
  if (!tiling.is_folded) {
    const std::int64_t lone_cells = stencil.x.length <= lane_count + 1 ? stencil.x.length : 2;
    return static_cast<double>(height) * (vectors * (pass_cost + width.step_cost) +
                                          static_cast<double>(lone_cells) * kPlainCellCost);
  }
  const auto rows = static_cast<double>(round_up(height + 2 * tiling.depth, kBlockRows));
  const auto depth = static_cast<double>(tiling.depth);
  // Rows shorter than a square of vectors are folded cell by cell.
  const double folding_cost = tiling.vector_count < lane_count ? lane_count / 2.0 : 0;
  // A margin is gathered in pieces: a cell at a time if it is mirrored, else a grid's row at a
  // time.
  const std::int64_t margin_cells =
      tiling.vector_count * lane_count * tiling.strip_count - stencil.x.length;
  const std::int64_t piece_count =
      stencil.x.edge == EdgeKind::reflect ? margin_cells : margin_cells / stencil.x.length;
  return (vectors + kFoldedRowCost) *
             (rows * (pass_cost + folding_cost) + width.step_cost * depth * (rows - depth)) +
         rows * (kMovedRowCost +
                 kPieceCost * static_cast<double>(tiling.strip_count == 1 ? piece_count : 0));
}

/// Returns nothing if `width` cannot serve the run.
std::optional<Tiling> best_tiling(const Run& run, Tiling tiling, Width width, int lane_count) {
  const Stencil& stencil = run.stencil;
  tiling.is_folded = width.most_row_bytes > 0;
  const bool gathers = !tiling.shares_grids;
  const std::int64_t most_bands =
      gathers ? std::min<std::int64_t>(tiling.thread_count, stencil.y.length) : 1;
  std::optional<Tiling> best;
  double least_cost = std::numeric_limits<double>::infinity();
  for (std::int64_t depth = tiling.is_folded ? std::min(kDeepest, run.steps) : 1; depth > 0;
       depth = depth * 3 / 4) {
    tiling.pass_count = count_passes(run, depth);
    tiling.depth = divide_up(run.steps, tiling.pass_count);
    if (!tiling.is_folded && (tiling.depth > 1 || stencil.type == CellType::float16)) break;
    cut_strips(tiling, stencil, width, lane_count);
    for (tiling.band_count = 1; tiling.band_count <= most_bands; ++tiling.band_count) {
      const std::int64_t round_count =
          divide_up(run.grid_count * tiling.band_count * tiling.strip_count, tiling.thread_count);
      const double cost =
          static_cast<double>(tiling.pass_count) *
          (static_cast<double>(round_count) * tile_cost(stencil, tiling, width, lane_count) +
           (gathers ? kGatherThreadsCost : 0));
      if (cost >= least_cost) continue;
      least_cost = cost;
      best = tiling;
    }
  }
  if (best) best->prior_seconds = least_cost * kSecondsPerUnit;
  return best;
}

}  // namespace

std::vector<Tiling> list_tilings(const Run& run, int lane_count) {
  const Stencil& stencil = run.stencil;
  const auto vectors = static_cast<double>(run.grid_count * stencil.y.length *
                                           divide_up(stencil.x.length, lane_count));
  Tiling shared;
  // Threads meet after each pass, unless they have grids of their own.
  const std::int64_t steps_apart = run.grid_count > 1 ? run.steps : std::min(run.steps, kDeepest);
  shared.thread_count =
      useful_thread_count(vectors * (static_cast<double>(steps_apart) + 2) * kSecondsPerUnit);
  shared.shares_grids = shared.thread_count == 1 || run.grid_count >= 4 * shared.thread_count;

  std::vector<Tiling> tilings;
  for (const Width width : kWidths) {
    const bool is_needless =
        !tilings.empty() && tilings[0].strip_count == 1 && width.most_row_bytes > 0;
    auto tiling = is_needless ? std::nullopt : best_tiling(run, shared, width, lane_count);
    if (!tiling) continue;
    if (!shared.shares_grids &&
        tiling->prior_seconds <
            4 * kGatherThreadsCost * kSecondsPerUnit * static_cast<double>(tiling->pass_count)) {
      const auto alone = best_tiling(run, {.shares_grids = true}, width, lane_count);
      if (alone->prior_seconds < tiling->prior_seconds) tiling = alone;
    }
    // Runs that differ by less than two times in cells and steps learn from each other.
    tiling->signature = hash_values(0, width.most_row_bytes, stencil.type, stencil.has_nine_points,
                                    std::bit_width<std::uint64_t>(run.steps),
                                    std::bit_width<std::uint64_t>(stencil.x.length));
    tilings.push_back(*tiling);
  }
  return tilings;
}

Tiling choose_tiling(const Run& run, int lane_count) {
  std::vector<Tiling> tilings = list_tilings(run, lane_count);
  std::ranges::sort(tilings, {}, &Tiling::prior_seconds);
  const double least_prior_seconds = tilings[0].prior_seconds;
  std::erase_if(tilings, [&](const Tiling& tiling) {
    return tiling.prior_seconds > kMostHopefulRatio * least_prior_seconds;
  });
  if (tilings.size() == 1 || least_prior_seconds < kLeastTimedSeconds) return tilings[0];

  for (Tiling& tiling : tilings) {
    tiling.timing = {&cpu_backend(), "grid tiling", tiling.signature, least_prior_seconds * 1e6,
                     tiling.prior_seconds};
  }
  const auto predicted = [](const Tiling& tiling) { return predict_seconds(*tiling.timing); };
  const Tiling& best = *std::ranges::min_element(tilings, {}, predicted);
  for (const Tiling& rival : tilings) {
    const double extra_seconds = predicted(rival) - predicted(best);
    if (&rival != &best && is_due_for_probe(*rival.timing, predicted(best), extra_seconds))
      return rival;
  }
  return best;
}

}  // namespace breakeven::detail::grid::cpu
