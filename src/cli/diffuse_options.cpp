// The arguments of `breakeven diffuse`.

#include <array>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cli/commands.hpp"
#include "cli/diffuse.hpp"
#include "cli/gif_writer.hpp"
#include "cli/quantities.hpp"
#include "cli/shared_options.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"

namespace breakeven::cli {
namespace {

using detail::fail;
using detail::quote;
using Text = const std::string&;
constexpr auto kRequired = Command::Need::required;

int parse_either(Text text, int first, int second) {
  const std::int64_t value = parse_count(text);
  if (value != first && value != second) {
    fail<ValueError>("it must be {} or {}, not {}.", first, second, value);
  }
  return static_cast<int>(value);
}

DType parse_dtype(Text text) {
  constexpr std::array<std::pair<DType, std::array<std::string_view, 5>>, 3> kNames{{
      {DType::float16, {"float16", "f16", "fp16", "f2", "half"}},
      {DType::float32, {"float32", "f32", "fp32", "f4", "single"}},
      {DType::float64, {"float64", "f64", "fp64", "f8", "double"}},
  }};
  for (const auto& [dtype, names] : kNames) {
    for (const std::string_view name : names) {
      if (name == lower_case(text)) return dtype;
    }
  }
  fail<ValueError>("it must be float16, float32 or float64, not {}.", quote(text));
}

/// Reads "reflect", "wrap,reflect" or "x=reflect".
void set_edges(Text text, grid::Rule& rule) {
  const std::vector<std::string> parts = split_at_commas(lower_case(text));
  const auto is_named = [](Text part) { return part.starts_with("x=") || part.starts_with("y="); };
  if (parts.size() > 2 || is_named(parts.front()) != is_named(parts.back())) {
    fail<ValueError>("{} must be one edge for both axes, or two for y and x, as in wrap,reflect.",
                     quote(text));
  }
  if (!is_named(parts.front())) {
    rule.y_edge = grid::parse_edge(parts.front());
    rule.x_edge = grid::parse_edge(parts.back());
    return;
  }
  for (Text part : parts) {
    (part.front() == 'y' ? rule.y_edge : rule.x_edge) = grid::parse_edge(part.substr(2));
  }
}

void set_range(Text text, PictureOptions& picture) {
  picture.fits_range = lower_case(text) == "auto";
  if (picture.fits_range) return;
  for (const std::string_view mark : {"..", ",", ":"}) {
    const std::size_t at = text.find(mark);
    if (at == text.npos) continue;
    picture.range = {parse_number(text.substr(0, at)), parse_number(text.substr(at + mark.size()))};
    return;
  }
  fail<ValueError>("{} must be auto, or two numbers such as -1,1.", quote(text));
}

void add_rule(Command command, DiffuseOptions& options) {
  grid::Rule& rule = options.rule;
  command.option("--rate", "R", "How far a cell moves toward its neighbours' mean (0.25)",
                 [&rule](Text text) { rule.rate = parse_number(text); });
  command.option("--decay", "D", "The share of a cell that each step takes away (0.05)",
                 [&rule](Text text) { rule.decay = parse_number(text); });
  command.flag("--no-clamp", "Do not limit cells to [0, 1]", [&rule] { rule.clamp = false; });
  command.option("--points", "N", "5 for four neighbours, 9 for eight (5)",
                 [&rule](Text text) { rule.points = parse_either(text, 5, 9); });
  command.option("--edges", "EDGE[,EDGE]", "wrap, reflect or constant; two for y and x (wrap)",
                 [&rule](Text text) { set_edges(text, rule); });
  command.option("--edge-value", "V", "What lies beyond a constant edge (0)",
                 [&options](Text text) { options.edge_value = parse_number(text); });
  command.option("--dtype", "DTYPE", "Compute in float16, float32 or float64",
                 [&options](Text text) { options.dtype = parse_dtype(text); });
}

void add_picture(Command command, PictureOptions& picture) {
  command.option("--colormap", "NAME", "heat, ice or gray (for a PNG none, for a GIF heat)",
                 [&picture](Text text) {
                   picture.colormap = lower_case(text) == "grey" ? "gray" : lower_case(text);
                 });
  command.option("--range", "LOW,HIGH", "The values of the first and last colour, or auto (0,1)",
                 [&picture](Text text) { set_range(text, picture); });
  command.option("--shrink", "N", "Make each pixel the mean of N by N cells",
                 [&picture](Text text) { picture.shrink = parse_count(text, 1); });
  command.option("--bit-depth", "N", "8 or 16, for a PNG (the input's, else 8)",
                 [&picture](Text text) { picture.bit_depth = parse_either(text, 8, 16); });
}

void add_animation(Command command, DiffuseOptions& options) {
  command.option("--animation", "FILE.gif", "Also write the steps as an animation",
                 options.animation);
  command.option("--every", "N", "Steps between frames (enough for about 100 frames)",
                 [&options](Text text) { options.every = parse_count(text, 1); });
  command.option("--fps", "N", "Frames per second, up to 50 (20)", [&options](Text text) {
    const double rate = parse_number(text);
    if (rate < GifWriter::kLeastFramesPerSecond || rate > GifWriter::kMostFramesPerSecond) {
      fail<ValueError>("a GIF can show {} to {} frames a second, not {}.",
                       GifWriter::kLeastFramesPerSecond, GifWriter::kMostFramesPerSecond, rate);
    }
    options.frames_per_second = rate;
  });
}

}  // namespace

void add_diffuse(Command program) {
  const Command command = program.subcommand("diffuse", "Let the values in a grid spread and fade");
  DiffuseOptions& options = add_action(command, run_diffuse, kFailure);
  command.option("IN", "", "A .npy or PNG file; - is standard input", options.input, kRequired);
  command.option("-o,--output", "OUT", "A .npy, .png or .gif file; - is .npy on standard output",
                 options.output);
  command.option(
      "-n,--steps", "N", "How many steps to take",
      [&options](Text text) { options.steps = parse_count(text); }, kRequired);
  add_rule(command, options);
  add_picture(command, options.picture);
  add_animation(command, options);
  add_device(command, options.device);
  command.flag("--explain", "Say where the work ran, and why", options.explains);
  add_progress(command, options.progress);
  command.footer(
      "A step is u' = (1 - rate - decay) * u + rate * (the mean of u's neighbours).\n"
      "Defaults are in brackets. Examples:\n"
      "  breakeven diffuse start.npy -o end.npy --steps 1000 --decay 0 --no-clamp\n"
      "  breakeven diffuse seeds.png -o glow.png --steps 40 --range auto --animation glow.gif");
}

}  // namespace breakeven::cli
