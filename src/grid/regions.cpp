#include "grid/regions.hpp"

#include <algorithm>
#include <optional>
#include <vector>

#include "array/graph.hpp"
#include "array/host_elements.hpp"
#include "array/write.hpp"
#include "breakeven/creation.hpp"
#include "breakeven/errors.hpp"
#include "breakeven/views.hpp"
#include "core/counters.hpp"
#include "devices/registry.hpp"
#include "grid/stepper.hpp"
#include "runtime/engine.hpp"
#include "runtime/locks.hpp"
#include "runtime/residency.hpp"

namespace breakeven::detail::grid {
namespace {

/// Each row is a copy of its own, so a larger region is gathered or scattered by a kernel.
constexpr std::int64_t kMostCopiedRows = 64;
constexpr std::int64_t kMostCopiedCells = 65536;

bool is_large(const Region& region) {
  return region.height > kMostCopiedRows || region.height * region.width > kMostCopiedCells;
}

/// A stretch of one axis that crosses no edge.
struct Stretch {
  std::int64_t in_grid;
  std::int64_t in_region;
  std::int64_t length;

  [[nodiscard]] Slice grid_slice() const { return {in_grid, in_grid + length}; }
  [[nodiscard]] Slice region_slice() const { return {in_region, in_region + length}; }
};

template <class Function>
void for_each_stretch(std::int64_t first, std::int64_t count, std::int64_t axis_length,
                      const Function& function) {
  for (Stretch next{wrapped(first, axis_length), 0, 0}; next.in_region < count;) {
    next.length = std::min(axis_length - next.in_grid, count - next.in_region);
    function(next);
    next = {0, next.in_region + next.length, 0};
  }
}

template <class Function>
void for_each_piece(const Array& grid, const Region& region, const Function& function) {
  for_each_stretch(region.corner.y, region.height, grid.shape()[0], [&](Stretch y) {
    for_each_stretch(region.corner.x, region.width, grid.shape()[1],
                     [&](Stretch x) { function(y, x); });
  });
}

/// Calls `copy(grid_offset_bytes, region_offset_bytes, size_bytes)` for each row of each piece.
template <class Function>
void for_each_row(const Array& grid, const Region& region, const Function& copy) {
  const std::int64_t item_bytes = item_size(grid.dtype());
  for_each_piece(grid, region, [&](Stretch y, Stretch x) {
    for (std::int64_t row = 0; row < y.length; ++row) {
      copy(((y.in_grid + row) * grid.shape()[1] + x.in_grid) * item_bytes,
           ((y.in_region + row) * region.width + x.in_region) * item_bytes, x.length * item_bytes);
    }
  });
}

Buffer& buffer_of(const Array& grid) { return current_value(*Access::storage(grid))->buffer; }

/// The host comes first.
std::vector<Backend*> holders_of(const Array& grid) {
  const StateLock lock;
  std::vector<Backend*> holders = buffer_of(grid).holders();
  if (holders.empty()) throw DeviceError(buffer_of(grid).loss());
  return holders;
}

/// Of several copies, that on an accelerator is the one that later steps want.
Backend& working_holder(const Array& grid) {
  const std::vector<Backend*> holders = holders_of(grid);
  return grid.device().is_cpu() ? *holders.front() : *holders.back();
}

}  // namespace

void run_beside(const Array& array, const std::function<void()>& work) {
  const Device holder = working_holder(array).id();
  try {
    const UseDevice scope(holder);
    work();
  } catch (const Error&) {
    if (holder.is_cpu() || holder == array.device()) throw;
    const UseDevice scope(Device::cpu());
    work();
  }
}

void read_cells(const Array& grid, const Region& region, void* target) {
  Backend& holder = *holders_of(grid).front();
  const void* block = reserve(buffer_of(grid), holder);
  for_each_row(grid, region, [&](std::int64_t from, std::int64_t to, std::int64_t size_bytes) {
    holder.download(Lane::compute, static_cast<char*>(target) + to, block, from, size_bytes);
  });
  holder.wait(Lane::compute);
  if (holder.shares_host_memory()) return;
  ++totals.downloads;
  totals.downloaded_bytes += region.height * region.width * item_size(grid.dtype());
}

void write_cells(Array& grid, const Region& region, const void* source) {
  const auto is_seen_by_others = [&] {
    const StateLock lock;
    return !is_private(grid);
  };
  if (is_seen_by_others()) {
    run_beside(grid,
               [&] { make_exclusive(*Access::storage(grid), device_of(grid), Purpose::none); });
  }
  Backend& holder = working_holder(grid);
  void* block = reserve(buffer_of(grid), holder);
  for_each_row(grid, region, [&](std::int64_t to, std::int64_t from, std::int64_t size_bytes) {
    holder.upload(Lane::compute, block, to, static_cast<const char*>(source) + from, size_bytes);
  });
  holder.wait(Lane::compute);
  if (!holder.shares_host_memory()) ++totals.uploads;
  const StateLock lock;
  buffer_of(grid).mark_written(holder);
}

Array read_region(const Array& grid, const Region& region) {
  const Shape shape{region.height, region.width};
  const bool repeats = region.height > grid.shape()[0] || region.width > grid.shape()[1];
  const Device device = device_of(grid);
  if (repeats && size_of(shape) >= grid.size()) deliver(buffer_of(grid), cpu_backend());
  if (repeats || size_of(shape) == 0 || !is_large(region) ||
      holders_of(grid).front()->shares_host_memory()) {
    const auto [cells, target] = make_on_host(shape, grid.dtype(), device);
    if (cells.size() > 0) read_cells(grid, region, target);
    return cells;
  }
  std::optional<Array> cells;
  run_beside(grid, [&] {
    cells = empty(shape, grid.dtype());
    for_each_piece(grid, region, [&](Stretch y, Stretch x) {
      cells->set({y.region_slice(), x.region_slice()}, grid[{y.grid_slice(), x.grid_slice()}]);
    });
    compute(*current_value(*Access::storage(*cells)));
  });
  Access::set_device(*cells, device);
  return *cells;
}

void write_region(Array& grid, const Region& region, const Array& values) {
  const Array cells = broadcast_to(values, {region.height, region.width});
  if (cells.size() == 0) return;
  if (!is_large(region)) {
    return write_cells(grid, region, HostElements(cells, grid.dtype()).data<char>());
  }
  run_beside(grid, [&] {
    for_each_piece(grid, region, [&](Stretch y, Stretch x) {
      grid.set({y.grid_slice(), x.grid_slice()}, cells[{y.region_slice(), x.region_slice()}]);
    });
    compute(*current_value(*Access::storage(grid)));
  });
}

}  // namespace breakeven::detail::grid
