#include "grid/webgpu/launcher.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "devices/webgpu/shader_template.hpp"
#include "grid/clamp.hpp"
#include "runtime/residency.hpp"
#include "runtime/webgpu/launcher.hpp"

namespace breakeven::detail::grid::webgpu {
namespace {

using namespace detail::webgpu;

constexpr int kPackCells = 4;
/// The shader counts twice as far, in 32 bits with a sign.
constexpr std::int64_t kMostLength = 1 << 29;
/// A binding starts early and ends late.
constexpr std::int64_t kBindingSlackBytes = 2 * kBindingAlignment;

struct Tiling {
  int packs;  ///< In a row of a thread's patch.
  int rows;   ///< Of a patch: a multiple of 4.
  int threads_across;
  int threads_down;
  int most_depth;

  [[nodiscard]] int width() const { return kPackCells * packs * threads_across; }
  [[nodiscard]] int height() const { return rows * threads_down; }
  /// Each thread shows its neighbours the four sides of its patch.
  [[nodiscard]] int workgroup_bytes() const {
    return 2 * (kPackCells * packs + rows) * threads_across * threads_down * 4;
  }
};

/// Both fit the 256 threads and 16 KiB that every adapter has for a workgroup.
constexpr Tiling kSmallTiles{1, 4, 16, 16, 8};
constexpr Tiling kLargeTiles{2, 8, 16, 8, 8};
/// Twice as tall, so that halos of twice the depth waste no more.
constexpr Tiling kTallTiles{2, 8, 16, 16, 16};
/// Fewer cells make too few large tiles to fill a GPU.
constexpr std::int64_t kLeastCellsForLargeTiles = 1 << 20;

Tiling tiling_for(const Stencil& stencil, std::int64_t grid_count, const Limits& limits) {
  const bool is_large =
      stencil.x.length >= kLargeTiles.width() &&
      grid_count * stencil.y.length * stencil.x.length >= kLeastCellsForLargeTiles;
  if (!is_large) return kSmallTiles;
  const bool is_tall = stencil.y.length >= 2 * std::int64_t{kTallTiles.height()} &&
                       kTallTiles.workgroup_bytes() <= limits.workgroup_bytes;
  return is_tall ? kTallTiles : kLargeTiles;
}

/// As in diffuse.wgsl.
struct Pass {
  std::int32_t height;
  std::int32_t width;
  std::uint32_t y_edge;
  std::uint32_t x_edge;
  float keep;
  float spread;
  float edge_value;
  std::int32_t steps = 0;
  std::int32_t clamping_steps = 0;
  std::int32_t halo_columns = 0;
  std::int32_t top = 0;
  std::int32_t bottom = 0;
  std::uint32_t band_count = 0;
  std::uint32_t strip_count = 0;
  std::uint32_t grid_count = 0;
  std::uint32_t source_origin = 0;
  std::uint32_t far_origin = 0;
  std::uint32_t target_origin = 0;
};

/// Cuts steps into passes, and each pass into dispatches whose rows fit a binding.
class Passes {
 public:
  Passes(const Stencil& stencil, std::int64_t grid_count, const Limits& limits)
      : stencil_(stencil),
        tiling_(tiling_for(stencil, grid_count, limits)),
        row_bytes_(stencil.x.length * cell_bytes(stencil.type)),
        bound_rows_((limits.binding_bytes - kBindingSlackBytes) / row_bytes_) {
    if (is_partial()) {
      require_binding(
          limits, std::min<std::int64_t>(stencil.y.length, 3) * row_bytes_ + kBindingSlackBytes);
      tiling_.most_depth =
          static_cast<int>(std::clamp<std::int64_t>(bound_rows_ / 4, 1, tiling_.most_depth));
    }
    shader_ = shader_from("grid/webgpu/diffuse.wgsl", 2, 1,
                          {{"IS_FLOAT16", stencil.type == CellType::float16},
                           {"IS_ALIGNED", stencil.x.length % kPackCells == 0},
                           {"IS_PARTIAL", is_partial()},
                           {"HAS_NINE_POINTS", stencil.has_nine_points},
                           {"HAS_CONSTANT_EDGE", stencil.y.edge == EdgeKind::constant ||
                                                     stencil.x.edge == EdgeKind::constant},
                           {"PACK_CELLS", kPackCells},
                           {"PACKS", tiling_.packs},
                           {"ROWS", tiling_.rows},
                           {"ROW_QUADS", tiling_.rows / 4},
                           {"THREADS_ACROSS", tiling_.threads_across},
                           {"THREADS_DOWN", tiling_.threads_down}});
  }

  [[nodiscard]] const Shader& shader() const { return shader_; }
  [[nodiscard]] std::int64_t grid_bytes() const { return stencil_.y.length * row_bytes_; }

  void queue(Gpu& gpu, const Run& run, std::span<const Port> ports) const {
    const bool is_in_place = run.source == run.target;
    std::int64_t pass_count = divide_up(run.steps, tiling_.most_depth);
    if (is_in_place) pass_count = round_up(pass_count, 2);  // To the scratch memory and back.
    Buffer scratch(run.grid_count * grid_bytes());
    void* spare = pass_count > 1 ? reserve(scratch, gpu, ports) : nullptr;
    const std::int64_t clamping_steps = count_clamping_steps(stencil_, run.steps);
    Run pass = run;
    for (std::int64_t index = 0; index < pass_count; ++index) {
      const Range steps = part_of(run.steps, pass_count, index);
      pass.steps = steps.size();  // A pass of none is a copy.
      pass.target = (pass_count - index) % 2 == 0 ? spare : run.target;
      queue_pass(gpu, pass, std::clamp<std::int64_t>(clamping_steps - steps.first, 0, pass.steps));
      pass.source = pass.target;
      // Lets the GPU start on a long run, and keeps each submission short of a driver's time limit.
      gpu.note_work(2 * static_cast<double>(run.grid_count * grid_bytes()) /
                    gpu.priors().memory_bytes_per_second);
    }
  }

 private:
  [[nodiscard]] bool is_partial() const { return bound_rows_ < stencil_.y.length; }

  void queue_pass(Gpu& gpu, const Run& run, std::int64_t clamping_steps) const {
    const std::int64_t height = stencil_.y.length;
    const std::int64_t most_grids = is_partial() ? 1 : bound_rows_ / height;
    const std::int64_t part_count =
        is_partial() ? divide_up(height, bound_rows_ - 2 * run.steps) : 1;
    for (std::int64_t grid = 0; grid < run.grid_count; grid += most_grids) {
      const Run some{stencil_, std::min(most_grids, run.grid_count - grid), run.steps,
                     static_cast<const char*>(run.source) + grid * grid_bytes(),
                     static_cast<char*>(run.target) + grid * grid_bytes()};
      for (std::int64_t part = 0; part < part_count; ++part) {
        dispatch(gpu, some, part_of(height, part_count, part), clamping_steps);
      }
    }
  }

  /// Writes all rows of some grids, or some `rows` of one.
  void dispatch(Gpu& gpu, const Run& run, Range rows, std::int64_t clamping_steps) const {
    const std::int64_t height = stencil_.y.length;
    const auto bind = [&](const void* grids, Range bound, std::uint32_t& origin) {
      const char* start = static_cast<const char*>(grids) + bound.first * row_bytes_;
      origin = static_cast<std::uint32_t>((lead_bytes(start) - bound.first * row_bytes_) /
                                          cell_bytes(stencil_.type));
      return Binding{start, (run.grid_count - 1) * grid_bytes() + bound.size() * row_bytes_};
    };
    const Range near{std::max<std::int64_t>(rows.first - run.steps, 0),
                     std::min(rows.last + run.steps, height)};
    const std::int64_t far_count = std::clamp<std::int64_t>(run.steps, 1, height);
    const Range far = near.first == 0 ? Range{height - far_count, height} : Range{0, far_count};

    const std::int64_t halo_columns = round_up(run.steps, kPackCells);
    Pass pass{.height = static_cast<std::int32_t>(height),
              .width = static_cast<std::int32_t>(stencil_.x.length),
              .y_edge = static_cast<std::uint32_t>(stencil_.y.edge),
              .x_edge = static_cast<std::uint32_t>(stencil_.x.edge),
              .keep = static_cast<float>(stencil_.keep),
              .spread = static_cast<float>(stencil_.spread),
              .edge_value = static_cast<float>(stencil_.edge_value),
              .steps = static_cast<std::int32_t>(run.steps),
              .clamping_steps = static_cast<std::int32_t>(clamping_steps),
              .halo_columns = static_cast<std::int32_t>(halo_columns),
              .top = static_cast<std::int32_t>(rows.first),
              .bottom = static_cast<std::int32_t>(rows.last),
              .band_count = static_cast<std::uint32_t>(
                  divide_up(rows.size(), tiling_.height() - 2 * run.steps)),
              .strip_count = static_cast<std::uint32_t>(
                  divide_up(stencil_.x.length, tiling_.width() - 2 * halo_columns)),
              .grid_count = static_cast<std::uint32_t>(run.grid_count)};
    const std::vector<Binding> bindings{bind(run.source, near, pass.source_origin),
                                        bind(run.source, far, pass.far_origin),
                                        bind(run.target, rows, pass.target_origin)};
    gpu.dispatch(shader_, bindings, pass,
                 fold_workgroups(run.grid_count * pass.band_count * pass.strip_count));
  }

  Stencil stencil_;
  Tiling tiling_;
  std::int64_t row_bytes_;
  std::int64_t bound_rows_;  ///< How many one binding holds.
  Shader shader_;
};

}  // namespace

std::unique_ptr<Launcher> make_launcher(const Task& task, const Stencil& stencil,
                                        std::int64_t steps, Backend& backend) {
  if (stencil.type == CellType::float64) refuse(DType::float64);
  if (std::max(stencil.y.length, stencil.x.length) > kMostLength) {
    fail<Unsupported>("it takes no grid with a side of more than {} cells.", kMostLength);
  }
  const Shader shader = Passes(stencil, task.item_count, gpu_of(backend).limits()).shader();
  return detail::webgpu::make_launcher(
      task, backend, {shader}, [&task, stencil, steps](Gpu& gpu, Memory memory, Range items) {
        // The limits may not have been known before.
        const Passes passes(stencil, task.item_count, gpu.limits());
        const std::int64_t offset_bytes = items.first * passes.grid_bytes();
        passes.queue(
            gpu,
            {stencil, items.size(), steps, static_cast<const char*>(memory.front()) + offset_bytes,
             static_cast<char*>(memory.back()) + offset_bytes},
            task.ports);
      });
}

}  // namespace breakeven::detail::grid::webgpu
