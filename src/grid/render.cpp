// Pictures are made of array ops, so they need no kernel of their own on any device.

#include "grid/render.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "array/graph.hpp"
#include "breakeven/creation.hpp"
#include "breakeven/elementwise.hpp"
#include "breakeven/eval.hpp"
#include "breakeven/reductions.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"
#include "grid/png.hpp"

namespace breakeven::detail::grid {
namespace {

/// A channel's brightness is slope * level + offset, limited to a byte.
struct Ramp {
  int slope;
  int offset;
};
using Colormap = std::array<Ramp, 3>;

/// In the order of `kColormapNames`.
constexpr std::array<Colormap, 3> kColormaps{{
    {{{3, 0}, {3, -255}, {3, -510}}},  // Black, red, yellow, white.
    {{{2, -255}, {1, 0}, {2, 0}}},     // Black, azure, white.
    {{{1, 0}, {1, 0}, {1, 0}}},
}};

const Colormap& find_colormap(std::string_view op, std::string_view name) {
  for (std::size_t index = 0; index < kColormapNames.size(); ++index) {
    if (is_name(name, kColormapNames[index])) return kColormaps[index];
  }
  fail<ValueError>(R"({}: colormap must be "heat", "ice" or "gray", not {}.)", op, quote(name));
}

/// Returns the means of `count` runs of `length` cells along `axis`, from the cell `first` on.
Array run_means(const Array& grid, std::size_t axis, std::int64_t first, std::int64_t count,
                std::int64_t length, DType dtype) {
  const Shape& strides = Access::strides(grid);
  Shape run_shape{length, grid.shape()[0], grid.shape()[1]};
  Shape run_strides{strides[axis], strides[0], strides[1]};
  run_shape[axis + 1] = count;
  run_strides[axis + 1] *= length;
  const Array runs =
      Access::view(grid, run_shape, run_strides, Access::offset(grid) + first * strides[axis]);
  return sum(runs, 0, false, dtype) / length;
}

Array shrink_axis(const Array& grid, std::size_t axis, std::int64_t factor, DType dtype) {
  const std::int64_t length = grid.shape()[axis];
  const std::int64_t rest = length % factor;
  std::vector<Array> parts;
  if (length >= factor) parts.push_back(run_means(grid, axis, 0, length / factor, factor, dtype));
  if (rest > 0) parts.push_back(run_means(grid, axis, length - rest, 1, rest, dtype));
  return parts.size() == 1 ? parts[0] : concat(parts, static_cast<std::int64_t>(axis));
}

/// Returns float32 or float64.
Array scale_down(std::string_view op, const Array& grid, const Look& look) {
  check_plane(op, "grid", grid);
  check_look(op, look);
  const DType dtype = result_type(cell_dtype(op, grid.dtype()), DType::float32);
  if (look.shrink == 1) return astype(grid, dtype);
  // Rows first: that pass reads all of the grid, and adds whole rows at a time.
  return shrink_axis(shrink_axis(grid, 0, look.shrink, dtype), 1, look.shrink, dtype);
}

Array colour(std::string_view op, const Array& grid, const Look& look) {
  const Array level = levels(op, grid, look);
  eval(level);
  const Colormap& colormap = find_colormap(op, look.colormap.value_or(""));
  Array picture = empty({level.shape()[0], level.shape()[1], 3}, DType::uint8, level.device());
  for (std::size_t channel = 0; channel < colormap.size(); ++channel) {
    const auto [slope, offset] = colormap[channel];
    picture.set({Ellipsis{}, static_cast<std::int64_t>(channel)},
                clip(astype(level, DType::int16) * slope + offset, 0, 255));
  }
  return picture;
}

}  // namespace

Palette palette(std::string_view op, std::string_view colormap) {
  const Colormap& ramps = find_colormap(op, colormap);
  Palette colours{};
  for (std::size_t level = 0; level < colours.size(); ++level) {
    std::ranges::transform(ramps, colours[level].begin(), [&](Ramp ramp) {
      return std::clamp(ramp.slope * static_cast<int>(level) + ramp.offset, 0, 255);
    });
  }
  return colours;
}

void check_look(std::string_view op, const Look& look) {
  if (look.colormap) find_colormap(op, *look.colormap);
  if (look.shrink < 1) fail<ValueError>("{}: shrink must be 1 or more, not {}.", op, look.shrink);
  if (!std::isfinite(look.high - look.low) || look.high == look.low) {
    fail<ValueError>("{}: low and high must be finite and differ, but they are {} and {}.", op,
                     look.low, look.high);
  }
}

Array levels(std::string_view op, const Array& grid, const Look& look, DType dtype) {
  Array cells = scale_down(op, grid, look);
  const double span = look.high - look.low;
  if (!std::isnormal(static_cast<float>(span)) || std::isinf(static_cast<float>(look.low))) {
    cells = astype(cells, DType::float64);
  }
  const int top = dtype == DType::uint8 ? 255 : 65535;
  const Array share = (cells - look.low) / span;
  return astype(where(share > 0, minimum(share, 1) * top + 0.5, 0), dtype);
}

}  // namespace breakeven::detail::grid

namespace breakeven::grid {

Array render(const Array& grid, const Look& look) {
  constexpr std::string_view kRender = "render";
  if (look.colormap) return detail::grid::colour(kRender, grid, look);
  const DType dtype = detail::grid::cell_dtype(kRender, grid.dtype());
  if (look.shrink != 1) return astype(detail::grid::scale_down(kRender, grid, look), dtype);
  detail::grid::check_plane(kRender, "grid", grid);
  detail::grid::check_look(kRender, look);
  return astype(grid, dtype);
}

std::string to_png(const Array& grid, const Look& look) {
  constexpr std::string_view kToPng = "to_png";
  const bool is_gray = !look.colormap || detail::grid::is_name(*look.colormap, "gray");
  return detail::grid::encode_png(kToPng, is_gray ? detail::grid::levels(kToPng, grid, look)
                                                  : detail::grid::colour(kToPng, grid, look));
}

}  // namespace breakeven::grid
