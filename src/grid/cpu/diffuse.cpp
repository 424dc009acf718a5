#include "grid/cpu/diffuse.hpp"

#include <algorithm>
#include <atomic>
#include <vector>

#include "core/flushing_mode.hpp"
#include "core/system.hpp"
#include "devices/cpu/thread_pool.hpp"
#include "grid/clamp.hpp"
#include "grid/cpu/wavefront.hpp"

namespace breakeven::detail::grid::cpu {
namespace {

class Passes {
 public:
  Passes(const Run& run, const Tiling& tiling)
      : run_(run),
        tiling_(tiling),
        kernels_(find_row_kernels(run.stencil)),
        grid_bytes_(run.stencil.y.length * run.stencil.x.length * cell_bytes(run.stencil.type)),
        tiles_per_grid_(tiling.band_count * tiling.strip_count),
        clamping_steps_(count_clamping_steps(run.stencil, run.steps)) {
    wavefronts_.reserve(static_cast<std::size_t>(tiling.thread_count));
    for (int thread = 0; thread < tiling.thread_count; ++thread) {
      wavefronts_.emplace_back(run.stencil, tiling, kernels_);
    }
    if (tiling.pass_count == 1) return;
    const std::int64_t scratch_count =
        tiling.shares_grids ? std::min<std::int64_t>(tiling.thread_count, run.grid_count)
                            : run.grid_count;
    scratch_ = Block::on_host(scratch_count * grid_bytes_);
  }

  void run() {
    if (tiling_.shares_grids) {
      share_out(run_.grid_count, [&](std::int64_t thread, std::int64_t grid) {
        for (std::int64_t pass = 0; pass < tiling_.pass_count; ++pass) {
          for (std::int64_t tile = 0; tile < tiles_per_grid_; ++tile) {
            wavefronts_[thread].run(tile_of(pass, grid, thread, tile));
          }
        }
      });
      return;
    }
    for (std::int64_t pass = 0; pass < tiling_.pass_count; ++pass) {
      share_out(run_.grid_count * tiles_per_grid_, [&](std::int64_t thread, std::int64_t tile) {
        const std::int64_t grid = tile / tiles_per_grid_;
        wavefronts_[thread].run(tile_of(pass, grid, grid, tile % tiles_per_grid_));
      });
    }
  }

 private:
  /// Calls `function(thread, item)` for each item; no two calls at once get the same `thread`.
  template <class Function>
  void share_out(std::int64_t item_count, const Function& function) {
    const auto width = static_cast<int>(std::min<std::int64_t>(tiling_.thread_count, item_count));
    std::atomic<std::int64_t> next{width};
    parallel_for(width, {width, 1}, [&](Range threads) {
      const FlushingMode mode;
      for (std::int64_t thread = threads.first; thread < threads.last; ++thread) {
        for (std::int64_t item = thread; item < item_count; item = next++) function(thread, item);
      }
    });
  }

  [[nodiscard]] Tile tile_of(std::int64_t pass, std::int64_t grid, std::int64_t scratch_index,
                             std::int64_t index) const {
    const auto output_of = [&](std::int64_t which) {
      return (tiling_.pass_count - which) % 2 == 1
                 ? static_cast<char*>(run_.target) + grid * grid_bytes_
                 : static_cast<char*>(scratch_.handle()) + scratch_index * grid_bytes_;
    };
    const Range steps = part_of(run_.steps, tiling_.pass_count, pass);
    return {pass == 0 ? static_cast<const char*>(run_.source) + grid * grid_bytes_
                      : output_of(pass - 1),
            output_of(pass),
            part_of(run_.stencil.y.length, tiling_.band_count, index / tiling_.strip_count),
            part_of(run_.stencil.x.length, tiling_.strip_count, index % tiling_.strip_count),
            steps.size(),
            clamping_steps_ - steps.first};
  }

  const Run& run_;
  const Tiling& tiling_;
  RowKernels kernels_;
  std::int64_t grid_bytes_;
  std::int64_t tiles_per_grid_;
  std::int64_t clamping_steps_;
  std::vector<Wavefront> wavefronts_;
  Block scratch_;
};

}  // namespace

void diffuse(const Run& run, const Tiling& tiling) { Passes(run, tiling).run(); }

void diffuse(const Run& run) {
  const Tiling tiling = choose_tiling(run, find_row_kernels(run.stencil).lane_count);
  if (!tiling.timing) return diffuse(run, tiling);
  const double start_seconds = now_seconds();
  diffuse(run, tiling);
  observe(*tiling.timing, now_seconds() - start_seconds);
}

}  // namespace breakeven::detail::grid::cpu
