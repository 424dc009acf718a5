#pragma once

#include <optional>
#include <string>

#include "breakeven/grid.hpp"
#include "cli/diffuse.hpp"

// Between the files of `breakeven diffuse` and its grid.

namespace breakeven::cli {

struct Field {
  Array cells;
  /// If so, the first axis holds a picture's red, green and blue.
  bool has_colours = false;
  /// A picture's opacity, which takes no part in the steps.
  std::optional<Array> alpha = {};
  int bit_depth = 8;
};

/// Reads a .npy or PNG file, whatever its name. Unless `keeps_colours`, a picture becomes gray.
Field read_field(const std::string& path, bool keeps_colours);

/// Returns the look that `options` ask for, without a range that depends on the cells.
grid::Look look_of(const PictureOptions& options);

/// Returns uint8 indices into a palette.
Array draw_frame(const Field& field, const PictureOptions& options);

/// Returns a PNG file.
std::string draw_png(const Field& field, const PictureOptions& options);

}  // namespace breakeven::cli
