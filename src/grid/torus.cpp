#include <algorithm>
#include <cmath>
#include <cstring>
#include <optional>

#include "array/constant.hpp"
#include "array/graph.hpp"
#include "array/npy.hpp"
#include "array/value.hpp"
#include "breakeven/creation.hpp"
#include "breakeven/elementwise.hpp"
#include "breakeven/eval.hpp"
#include "breakeven/grid.hpp"
#include "breakeven/views.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"
#include "devices/abilities.hpp"
#include "grid/live_grid.hpp"
#include "grid/matching.hpp"
#include "grid/regions.hpp"

namespace breakeven::grid {
namespace {

using detail::Constant;
using detail::fail;
using detail::StateLock;
using detail::grid::LiveGrid;
using detail::grid::Region;
using detail::grid::wrapped;

constexpr std::string_view kTorus = "Torus";

Cell wrapped_in(const Shape& shape, Cell cell) {
  return {wrapped(cell.y, shape[0]), wrapped(cell.x, shape[1])};
}

/// Returns a cell's memory if it can be used with no more ado. Needs the state lock.
char* idle_cell(LiveGrid& live, Cell cell, bool will_write) {
  char* cells = live.idle_cells(will_write);
  const auto [y, x] = wrapped_in(live.shape, cell);
  return cells == nullptr ? nullptr : cells + (y * live.shape[1] + x) * item_size(live.dtype);
}

double number_in(const void* cell, DType dtype) {
  return detail::to_scalar(cell, dtype).as<double>();
}

double read_cell(const Array& grid, Cell cell) {
  Constant element;
  detail::grid::read_cells(grid, {cell}, element.bytes);
  return number_in(element.bytes, grid.dtype());
}

/// Sets a cell to `change(read)`, where calling `read` returns its old value.
template <class Change>
void change_cell(LiveGrid& live, Cell cell, const Change& change) {
  const auto new_bytes = [&](const auto& read) {
    return detail::to_constant(kTorus, change(read), live.dtype);
  };
  {
    const StateLock lock;
    if (char* bytes = idle_cell(live, cell, true)) {
      std::memcpy(bytes, new_bytes([&] { return number_in(bytes, live.dtype); }).bytes,
                  static_cast<std::size_t>(item_size(live.dtype)));
      return;
    }
  }
  live.write([&](Array& grid) {
    detail::grid::write_cells(grid, {cell}, new_bytes([&] { return read_cell(grid, cell); }).bytes);
  });
}

void check_strength(std::string_view op, double strength) {
  if (!std::isfinite(strength))
    fail<ValueError>("{}: strength must be finite, not {}.", op, strength);
}

/// Returns the distinct cells at most `reach` rows and columns away, each by its shortest way. The
/// centre is at half its height and width.
Region region_around(const Shape& shape, Cell center, std::int64_t reach) {
  const auto length = [&](std::int64_t most) { return reach >= most / 2 ? most : 2 * reach + 1; };
  const auto [y, x] = wrapped_in(shape, center);
  return {{y - length(shape[0]) / 2, x - length(shape[1]) / 2}, length(shape[0]), length(shape[1])};
}

/// Adds a cone to the middle of `cells`.
Array with_cone(const Array& cells, double radius, double strength) {
  const DType dtype = detail::working_dtype(detail::device_of(cells), cells.dtype());
  const auto squared_offsets = [dtype](std::int64_t length) {
    return square(arange(-(length / 2), length - length / 2, 1, dtype));
  };
  const Array distance =
      sqrt(expand_dims(squared_offsets(cells.shape()[0]), {1}) + squared_offsets(cells.shape()[1]));
  const Array raised = minimum(cells + (1 - distance / radius) * strength, 1);
  return astype(where(distance < radius, raised, cells), cells.dtype());
}

/// Returns a number as an array with no axes, with no device at work.
Array constant_array(const Scalar& number, DType dtype) {
  const Constant constant = detail::to_constant(kTorus, number, dtype);
  return asarray(constant.bytes, dtype, {}, Device());
}

void check_fit(const Shape& values, const Shape& region) {
  bool fits = values.size() <= region.size();
  for (std::size_t back = 1; fits && back <= values.size(); ++back) {
    const std::int64_t length = values[values.size() - back];
    fits = length == 1 || length == region[region.size() - back];
  }
  if (!fits) {
    fail<ShapeError>("Torus: cannot broadcast shape {} to a region of shape {}.",
                     breakeven::to_string(values), breakeven::to_string(region));
  }
}

}  // namespace

Torus::Torus(const Array& grid, const Rule& rule) {
  detail::grid::check_plane(kTorus, "grid", grid);
  state_ =
      std::make_shared<State>(astype(grid, detail::grid::cell_dtype(kTorus, grid.dtype())), rule);
}

Torus Torus::load(const std::filesystem::path& path, const Rule& rule) {
  const Array grid = detail::read_npy("Torus.load", path);
  detail::grid::check_plane("Torus.load", "array in " + detail::quote_path(path.native()), grid);
  return Torus(grid, rule);
}

void Torus::save(const std::filesystem::path& path) const {
  detail::write_npy("Torus.save", path, array());
}

std::int64_t Torus::height() const { return state_->shape[0]; }
std::int64_t Torus::width() const { return state_->shape[1]; }
DType Torus::dtype() const { return state_->dtype; }
Device Torus::device() const { return state_->device; }
Rule Torus::rule() const { return state_->rule(); }
void Torus::set_rule(const Rule& rule) { state_->set_rule(rule); }
void Torus::step(std::int64_t steps) { state_->step(steps); }
std::int64_t Torus::step_count() const { return state_->step_count(); }
void Torus::wait(const Progress& on_progress) const { state_->wait(on_progress); }
Array Torus::array() const { return state_->snapshot(); }

double Torus::get(Cell cell) const {
  {
    const StateLock lock;
    if (const char* bytes = idle_cell(*state_, cell, false)) return number_in(bytes, dtype());
  }
  double value = 0;
  state_->read([&](const Array& grid) { value = read_cell(grid, cell); });
  return value;
}

void Torus::set(Cell cell, double value) {
  change_cell(*state_, cell, [&](const auto& /*read*/) { return value; });
}

Array Torus::region(Cell corner, std::int64_t height, std::int64_t width) const {
  detail::checked_size(kTorus, {height, width}, item_size(dtype()));
  std::optional<Array> cells;
  state_->read([&](const Array& grid) {
    cells = detail::grid::read_region(grid, {corner, height, width});
  });
  return *cells;
}

void Torus::set_region(Cell corner, std::int64_t height, std::int64_t width,
                       const Operand& values) {
  const Shape shape{height, width};
  detail::checked_size(kTorus, shape, item_size(dtype()));
  if (height > this->height() || width > this->width()) {
    fail<ValueError>("Torus: cannot write a region of shape {}, which would overlap itself on {}.",
                     breakeven::to_string(shape), breakeven::to_string(state_->shape));
  }
  const Array cells = values.array() ? *values.array() : constant_array(values.scalar(), dtype());
  detail::grid::cell_dtype(kTorus, cells.dtype());
  check_fit(cells.shape(), shape);
  state_->write([&](Array& grid) {
    detail::grid::write_region(grid, {corner, height, width}, cells);
  });
}

void Torus::fill(double value) {
  state_->overwrite([&](Array& grid) {
    const auto filled = [&](Device device) { return full(grid.shape(), value, dtype(), device); };
    std::optional<Array> cells;
    if (grid.resident_on().empty()) {
      cells = filled(device());
    } else {
      detail::grid::run_beside(grid, [&] { eval(*(cells = filled(default_device()))); });
    }
    detail::Access::set_device(*cells, device());
    grid = *cells;
  });
}

void Torus::activate(Cell cell, double strength) {
  check_strength("Torus.activate", strength);
  change_cell(*state_, cell, [&](const auto& read) { return std::min(read() + strength, 1.0); });
}

void Torus::activate_radius(Cell center, double radius, double strength) {
  constexpr std::string_view kOp = "Torus.activate_radius";
  check_strength(kOp, strength);
  if (!(radius >= 0)) fail<ValueError>("{}: radius must be zero or more, not {}.", kOp, radius);
  if (radius <= 1) return activate(center, strength);
  const double reach = std::min(std::ceil(radius) - 1, static_cast<double>(height() + width()));
  const Region region = region_around(state_->shape, center, static_cast<std::int64_t>(reach));
  state_->write([&](Array& grid) {
    const Array cells = [&] {
      const UseDevice scope(device());
      return detail::grid::read_region(grid, region);
    }();
    std::optional<Array> raised;
    detail::grid::run_beside(cells, [&] { eval(*(raised = with_cone(cells, radius, strength))); });
    detail::grid::write_region(grid, region, *raised);
  });
}

std::vector<Cell> Torus::neighbors(Cell center, std::int64_t radius) const {
  if (radius < 0) fail<ValueError>("Torus.neighbors: radius must be zero or more, not {}.", radius);
  const auto [corner, row_count, column_count] = region_around(state_->shape, center, radius);
  std::vector<Cell> cells;
  cells.reserve(static_cast<std::size_t>(row_count * column_count));
  for (std::int64_t row = 0; row < row_count; ++row) {
    for (std::int64_t column = 0; column < column_count; ++column) {
      if (row == row_count / 2 && column == column_count / 2) continue;
      cells.push_back(wrapped_in(state_->shape, {corner.y + row, corner.x + column}));
    }
  }
  return cells;
}

Array Torus::find_pattern(const Array& pattern, double tolerance) const {
  return detail::grid::find_pattern(array(), pattern, tolerance);
}

double Torus::similarity(const Array& other) const {
  return detail::grid::similarity(array(), other);
}

}  // namespace breakeven::grid
