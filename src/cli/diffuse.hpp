#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "breakeven/grid.hpp"
#include "cli/progress_bar.hpp"

namespace breakeven::cli {

/// What messages begin with.
inline constexpr std::string_view kDiffuse = "diffuse";

/// How pictures and animations show a grid.
struct PictureOptions {
  std::optional<std::string> colormap;
  std::optional<std::int64_t> shrink;
  std::optional<std::pair<double, double>> range;
  bool fits_range = false;  ///< To each picture's least and greatest value.
  std::optional<int> bit_depth;
};

struct DiffuseOptions {
  std::string input;
  std::string output;
  std::int64_t steps = 0;
  grid::Rule rule;
  std::optional<double> edge_value;
  std::optional<DType> dtype;
  std::optional<Device> device;
  PictureOptions picture;
  std::string animation;
  std::optional<std::int64_t> every;
  std::optional<double> frames_per_second;
  bool explains = false;
  ShowProgress progress = ShowProgress::automatic;
};

/// Returns the exit status.
int run_diffuse(const DiffuseOptions& options);

}  // namespace breakeven::cli
