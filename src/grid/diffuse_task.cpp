#include "grid/diffuse_task.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "core/config.hpp"
#include "core/hash.hpp"
#include "grid/cpu/diffuse.hpp"
#include "grid/cuda/launcher.hpp"
#include "grid/webgpu/launcher.hpp"

namespace breakeven::detail::grid {
namespace {

/// A fused step of a float32 cell takes as long as about this many additions.
constexpr double kOperationsPerCell = 2;
/// Kernels fuse about this many steps into a pass over memory.
constexpr std::int64_t kStepsPerPass = 10;
/// A narrower row takes as long as one of this many cells.
constexpr std::int64_t kLeastRowCells = 64;
/// A step of fewer cells takes as long as one of this many.
constexpr std::int64_t kLeastStepCells = 1024;
/// A GPU's threads meet after each step, which is all the time of so few cells.
constexpr double kGpuMeetingSeconds = 80e-9;
/// Rows of a multiple of this length are aligned for wide loads.
constexpr std::int64_t kAlignedRowCells = 16;
/// Fewer cells than this leave a GPU partly idle.
constexpr std::int64_t kLeastLaunchCells = std::int64_t{1} << 21;

/// Tells counts apart by their power of two, up to where more makes no difference in speed.
std::uint64_t magnitude(std::int64_t count, std::int64_t most) {
  return std::bit_width(static_cast<std::uint64_t>(std::min(count, most)));
}

}  // namespace

std::int64_t charged_cells(const Stencil& stencil, std::int64_t cell_count) {
  const std::int64_t row_count = cell_count / stencil.x.length;
  return std::max({cell_count, row_count * kLeastRowCells, kLeastStepCells});
}

Load load_of(const Stencil& stencil, std::int64_t cell_count, std::int64_t steps) {
  const auto pass_count = static_cast<double>(divide_up(steps, kStepsPerPass));
  const double weight = kOperationsPerCell * (stencil.type == CellType::float32 ? 1 : 2) *
                        (stencil.has_nine_points ? 1.5 : 1);
  return {.bytes = 2 * static_cast<double>(cell_count * cell_bytes(stencil.type)) * pass_count,
          .operations = static_cast<double>(charged_cells(stencil, cell_count)) * weight *
                        static_cast<double>(steps)};
}

DiffuseTask::DiffuseTask(const Array& grid, const Stencil& stencil, std::int64_t steps,
                         Buffer& source, Buffer& target)
    : shape_(grid.shape()), dtype_(grid.dtype()), stencil_(stencil), steps_(steps) {
  const std::int64_t cell_count = stencil.y.length * stencil.x.length;
  item_count = grid.size() / cell_count;
  least_launch_items = divide_up(kLeastLaunchCells, cell_count);
  ports.reserve(2);
  if (&source != &target) ports.push_back({&source, Use::read});
  ports.push_back({&target, &source == &target ? Use::update : Use::write});
  if (item_count > least_launch_items) {
    for (Port& port : ports) port.bytes_per_item = cell_count * item_size(dtype_);
  }

  load = load_of(stencil, grid.size(), steps);
  if (grid.size() <= kLeastStepCells)
    latency_seconds = static_cast<double>(steps) * kGpuMeetingSeconds;
  family = "diffuse";
  signature = hash_values(0, stencil.type, stencil.has_nine_points, stencil.y.edge, stencil.x.edge,
                          magnitude(stencil.y.length, 4096), magnitude(stencil.x.length, 4096),
                          magnitude(steps, 64), stencil.x.length % kAlignedRowCells == 0);
  result_bytes = target.size_bytes();
  result_kind = signature;
}

std::string DiffuseTask::name() const {
  return fmt::format("diffuse {} {}, {} step{}", name_of(dtype_), to_string(shape_), steps_,
                     steps_ == 1 ? "" : "s");
}

void DiffuseTask::run_on_cpu(Memory memory, Range items) const {
  const std::int64_t offset_bytes = items.first * (result_bytes / item_count);
  cpu::diffuse({stencil_, items.size(), steps_, static_cast<char*>(memory.front()) + offset_bytes,
                static_cast<char*>(memory.back()) + offset_bytes});
}

std::unique_ptr<Launcher> DiffuseTask::launcher_for([[maybe_unused]] Backend& backend) const {
#if BREAKEVEN_WITH_CUDA
  if (backend.id().kind() == DeviceKind::cuda) {
    return cuda::make_launcher(*this, stencil_, steps_, backend);
  }
#endif
#if BREAKEVEN_WITH_WEBGPU
  if (backend.id().kind() == DeviceKind::webgpu) {
    return webgpu::make_launcher(*this, stencil_, steps_, backend);
  }
#endif
  return nullptr;
}

}  // namespace breakeven::detail::grid
