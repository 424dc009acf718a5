// Diffusion multiplies each Fourier mode by a number, so many steps multiply it by a power.

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <vector>

#include "array/graph.hpp"
#include "breakeven/creation.hpp"
#include "breakeven/elementwise.hpp"
#include "breakeven/eval.hpp"
#include "breakeven/fft.hpp"
#include "breakeven/grid.hpp"
#include "breakeven/reductions.hpp"
#include "breakeven/views.hpp"
#include "core/fail.hpp"
#include "devices/abilities.hpp"
#include "grid/rule.hpp"

namespace breakeven::grid {
namespace {

using detail::fail;

void check_rule_is_linear(const Rule& rule) {
  if (rule.y_edge == Edge::constant || rule.x_edge == Edge::constant) {
    fail<ValueError>(R"(diffuse: the spectral method needs edges that "wrap" or "reflect".)");
  }
  if (rule.clamp && rule.rate + rule.decay > 1) {
    fail<ValueError>(
        "diffuse: the spectral method cannot clamp, and with rate {} and decay {} a cell can fall "
        "below 0. Keep their sum within 1, or turn the clamp off.",
        rule.rate, rule.decay);
  }
}

void check_cells_need_no_clamp(const Array& cells) {
  if (all((cells >= 0) & (cells <= 1)).item<bool>()) return;
  fail<ValueError>(
      "diffuse: the spectral method cannot clamp, and the cells range from {} to {}. Take one "
      "ordinary step first, which brings them into [0, 1], or turn the clamp off.",
      min(cells).item<double>(), max(cells).item<double>());
}

/// A reflecting axis evolves as half of a ring does that holds its mirror image too.
Array as_ring(const Array& cells, std::int64_t axis, Edge edge) {
  return edge == Edge::wrap ? cells : concat(std::vector{cells, flip(cells, Shape{axis})}, axis);
}

/// Returns what each mode of `rfftn` is multiplied by. It works from the share that a mode loses in
/// a step, which keeps its digits however small it is; so a trillion steps are as exact as one.
Array gains_of(const Array& ring, std::int64_t steps, const Rule& rule) {
  const auto squared_sines = [](const Array& frequencies) {
    return square(sin(frequencies * std::numbers::pi));
  };
  const Device device = detail::device_of(ring);
  const std::int64_t height = ring.shape()[ring.ndim() - 2];
  const Array y = expand_dims(squared_sines(fft::fftfreq(height, 1, DType::float64, device)), {1});
  const Array x = squared_sines(fft::rfftfreq(ring.shape().back(), 1, DType::float64, device));
  const Array loss =
      rule.decay + rule.rate * (rule.points == 5 ? x + y : 1.5 * (x + y) - 2 * x * y);
  // A mode that loses more than all of itself changes its sign.
  const bool may_flip = 2 * rule.rate + rule.decay > 1;
  const auto step_count = static_cast<double>(steps);
  const Array exponent = step_count * log1p(-(may_flip ? clip(2 - loss, 0, loss) : loss));
  // Modes too faint to matter would only bring subnormal numbers, which are slow.
  const bool is_double = ring.dtype() == DType::float64;
  const double faintest = std::max(
      step_count * std::log(std::abs(1 - rule.decay)) - (is_double ? 80 : 40),
      std::log(is_double ? std::numeric_limits<double>::min() : std::numeric_limits<float>::min()));
  const Array size = where(exponent > faintest, exp(maximum(exponent, faintest)), 0);
  return astype(may_flip && steps % 2 == 1 ? where(loss > 1, -size, size) : size, ring.dtype());
}

/// The CPU makes the table for a device that cannot.
Array gains_beside(const Array& ring, std::int64_t steps, const Rule& rule) {
  const Device device = detail::device_of(ring);
  if (detail::has_float64(device)) return gains_of(ring, steps, rule);
  const UseDevice scope(Device::cpu());
  Array gains = gains_of(ring, steps, rule);
  eval(gains);
  detail::Access::set_device(gains, device);
  return gains;
}

}  // namespace

Array diffuse_spectral(const Array& grid, std::int64_t steps, const Rule& rule) {
  detail::grid::check_steps("diffuse", steps);
  detail::grid::make_stencil("diffuse", grid.shape(), grid.dtype(), rule);
  check_rule_is_linear(rule);
  const DType dtype = detail::grid::cell_dtype("diffuse", grid.dtype());
  if (steps == 0 || grid.size() == 0) return astype(grid, dtype);
  const DType working_dtype = dtype == DType::float16 ? DType::float32 : dtype;
  const Array cells = grid.dtype() == working_dtype ? grid : astype(grid, working_dtype);
  if (rule.clamp) check_cells_need_no_clamp(cells);

  const Array ring = as_ring(as_ring(cells, -1, rule.x_edge), -2, rule.y_edge);
  const Shape lengths{ring.shape()[ring.ndim() - 2], ring.shape().back()};
  const Array spread =
      fft::irfftn(fft::rfftn(ring, lengths) * gains_beside(ring, steps, rule), lengths);
  const Array result =
      spread[{Ellipsis{}, Slice{0, grid.shape()[grid.ndim() - 2]}, Slice{0, grid.shape().back()}}];
  return astype(rule.clamp ? clip(result, 0, 1) : result, dtype);
}

}  // namespace breakeven::grid
