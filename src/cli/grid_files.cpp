#include "cli/grid_files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <tuple>
#include <vector>

#include "array/npy.hpp"
#include "breakeven/creation.hpp"
#include "breakeven/elementwise.hpp"
#include "breakeven/reductions.hpp"
#include "breakeven/views.hpp"
#include "core/fail.hpp"
#include "core/files.hpp"
#include "core/reading.hpp"
#include "core/text.hpp"
#include "grid/png.hpp"
#include "grid/render.hpp"

namespace breakeven::cli {
namespace {

using detail::grid::kPngMagic;
using detail::grid::levels;

/// Adds to `bytes` until they are `size_bytes` long or the file ends.
void read_up_to(const std::string& name, int descriptor, std::size_t size_bytes,
                std::string& bytes) {
  std::string part(std::min<std::size_t>(size_bytes, 1 << 16), '\0');
  while (bytes.size() < size_bytes) {
    const std::size_t wanted_bytes = std::min(part.size(), size_bytes - bytes.size());
    const std::size_t count =
        detail::read_some(kDiffuse, name, descriptor, {part.data(), wanted_bytes});
    if (count == 0) return;
    bytes.append(part, 0, count);
  }
}

Field split_channels(const detail::grid::DecodedPng& png) {
  if (png.pixels.ndim() == 2) return {.cells = png.pixels, .bit_depth = png.bit_depth};
  const Array planes = permute_dims(png.pixels, {2, 0, 1});
  const std::int64_t count = planes.shape()[0];
  return {.cells = copy(count < 3 ? planes[0] : planes[{Slice{.stop = 3}}]),
          .has_colours = count >= 3,
          .alpha = count % 2 == 0 ? std::optional(copy(planes[-1])) : std::nullopt,
          .bit_depth = png.bit_depth};
}

/// Returns the grids that a picture shows: one, or red, green and blue.
std::vector<Array> planes_of(const Field& field) {
  const Array& cells = field.cells;
  if (field.has_colours) return {cells[0], cells[1], cells[2]};
  return {reshape(cells, {cells.shape()[cells.ndim() - 2], cells.shape().back()})};
}

/// Scales `planes` down, and returns the look that is left to apply to them.
grid::Look prepare(std::vector<Array>& planes, const PictureOptions& options) {
  grid::Look look = look_of(options);
  if (!options.fits_range) return look;
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  double low = kInfinity;
  double high = -kInfinity;
  for (Array& plane : planes) {
    plane = grid::render(plane, {.shrink = look.shrink});
    low = std::min(low, min(where(isfinite(plane), plane, kInfinity)).item<double>());
    high = std::max(high, max(where(isfinite(plane), plane, -kInfinity)).item<double>());
  }
  look.shrink = 1;
  if (high > low && std::isfinite(high - low)) std::tie(look.low, look.high) = std::pair(low, high);
  return look;
}

}  // namespace

Field read_field(const std::string& path, bool keeps_colours) {
  const bool is_piped = path == "-";
  const std::string name = is_piped ? "standard input" : path;
  const detail::OpenFile file =
      is_piped ? detail::OpenFile() : detail::OpenFile(kDiffuse, path, O_RDONLY | O_NOCTTY);
  const int descriptor = is_piped ? STDIN_FILENO : file.descriptor();
  std::string bytes;
  read_up_to(name, descriptor, kPngMagic.size(), bytes);
  if (bytes.starts_with(detail::kNpyMagic)) {
    return {.cells = detail::read_npy(kDiffuse, name, descriptor, bytes)};
  }
  if (bytes != kPngMagic) {
    detail::fail<ValueError>(
        "{}: {} is {}. Save the grid with numpy.save, or the picture as a PNG.", kDiffuse,
        detail::quote_path(name),
        bytes.empty()             ? "empty"
        : bytes.starts_with("PK") ? "a .npz or zip archive, not one grid"
                                  : "neither a .npy nor a PNG file");
  }
  read_up_to(name, descriptor, bytes.max_size(), bytes);
  return split_channels(detail::grid::decode_png(kDiffuse, name, bytes, !keeps_colours));
}

grid::Look look_of(const PictureOptions& options) {
  grid::Look look{.colormap = options.colormap, .shrink = options.shrink.value_or(1)};
  if (options.range && !options.fits_range) std::tie(look.low, look.high) = *options.range;
  return look;
}

Array draw_frame(const Field& field, const PictureOptions& options) {
  std::vector<Array> planes = planes_of(field);
  // The luma of Rec. 601, as when a picture is read as gray.
  if (field.has_colours) planes = {planes[0] * 0.299 + planes[1] * 0.587 + planes[2] * 0.114};
  const grid::Look look = prepare(planes, options);
  return levels(kDiffuse, planes[0], look);
}

std::string draw_png(const Field& field, const PictureOptions& options) {
  std::vector<Array> planes = planes_of(field);
  const grid::Look look = prepare(planes, options);
  if (look.colormap.value_or("gray") != "gray") return grid::to_png(planes[0], look);
  const DType dtype =
      options.bit_depth.value_or(field.bit_depth) == 8 ? DType::uint8 : DType::uint16;
  for (Array& plane : planes) plane = levels(kDiffuse, plane, look, dtype);
  if (field.alpha) {
    planes.push_back(levels(kDiffuse, *field.alpha, {.shrink = options.shrink.value_or(1)}, dtype));
  }
  return detail::grid::encode_png(kDiffuse, planes.size() == 1 ? planes[0] : stack(planes, -1));
}

}  // namespace breakeven::cli
