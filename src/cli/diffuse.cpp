#include "cli/diffuse.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <filesystem>
#include <system_error>
#include <utility>
#include <vector>

#include "array/npy.hpp"
#include "breakeven/creation.hpp"
#include "breakeven/eval.hpp"
#include "breakeven/explain.hpp"
#include "breakeven/reductions.hpp"
#include "cli/command_line.hpp"
#include "cli/gif_writer.hpp"
#include "cli/grid_files.hpp"
#include "cli/process.hpp"
#include "cli/quantities.hpp"
#include "cli/streams.hpp"
#include "core/arithmetic.hpp"
#include "core/fail.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "grid/render.hpp"
#include "grid/stepper.hpp"
#include "runtime/recorder.hpp"

namespace breakeven::cli {
namespace {

using detail::fail;
using detail::quote_path;

constexpr std::int64_t kUsualFrameCount = 100;
constexpr std::int64_t kUsualFrameSide = 1024;
constexpr double kUsualFramesPerSecond = 20;

/// Returns "npy", "png" or the like. A stream with no such ending gets `usual`.
std::string format_of(const std::string& name, std::string_view usual) {
  const std::size_t dot = name.find_last_of("./");
  if (dot != name.npos && name[dot] == '.') return lower_case(name.substr(dot + 1));
  std::error_code ignored;
  const bool is_stream =
      name == "-" || name.starts_with("/dev/") || std::filesystem::is_other(name, ignored);
  return std::string(is_stream ? usual : "");
}

/// The files to write. An empty name is not written.
struct Outputs {
  std::string result;
  bool is_png = false;
  std::string animation;
};

Outputs name_outputs(const DiffuseOptions& options) {
  Outputs outputs{.result = options.output, .animation = options.animation};
  if (options.output.empty() && options.animation.empty()) {
    fail<UsageError>("{}: name the file to write, with -o OUT.", kDiffuse);
  }
  if (!options.animation.empty() && format_of(options.animation, "gif") != "gif") {
    fail<UsageError>("{}: an animation is a GIF, so {} must end in .gif.", kDiffuse,
                     quote_path(options.animation));
  }
  if (options.output.empty()) return outputs;
  const std::string format = format_of(options.output, "npy");
  outputs.is_png = format == "png";
  if (format == "gif" && options.animation.empty()) {
    std::swap(outputs.result, outputs.animation);
  } else if (format != "npy" && format != "png") {
    fail<UsageError>("{}: the name of the output chooses its format, so {} must end in {}.",
                     kDiffuse, quote_path(options.output),
                     options.animation.empty() ? ".npy, .png or .gif" : ".npy or .png");
  }
  return outputs;
}

/// An option that would be ignored shows that the user expects something else.
void refuse_idle_options(const DiffuseOptions& options, const Outputs& outputs) {
  const auto refuse = [](bool is_idle, std::string_view cause) {
    if (is_idle) fail<UsageError>("{}: {}.", kDiffuse, cause);
  };
  const PictureOptions& picture = options.picture;
  refuse(options.edge_value && options.rule.y_edge != grid::Edge::constant &&
             options.rule.x_edge != grid::Edge::constant,
         "--edge-value needs a constant edge. Add --edges constant");
  refuse((options.every || options.frames_per_second) && outputs.animation.empty(),
         "--every and --fps need an animation. Add --animation FILE.gif");
  refuse((picture.colormap || picture.shrink || picture.range || picture.fits_range) &&
             !outputs.is_png && outputs.animation.empty(),
         "--colormap, --range and --shrink apply to a PNG or an animation, not to a .npy file");
  refuse(picture.bit_depth && !outputs.is_png, "--bit-depth applies only to a PNG");
  refuse(picture.bit_depth == 16 && picture.colormap.value_or("gray") != "gray",
         "a colormap has 8 bits. Leave out --bit-depth 16 or --colormap");
}

grid::Rule checked_rule(const DiffuseOptions& options) {
  grid::Rule rule = options.rule;
  rule.edge_value = options.edge_value.value_or(0);
  try {
    detail::grid::make_stencil(kDiffuse, {1, 1}, options.dtype.value_or(DType::float64), rule);
    detail::grid::check_look(kDiffuse, look_of(options.picture));
  } catch (const ValueError& error) {
    throw UsageError(error.what());
  }
  return rule;
}

void check_outputs(Outputs& outputs) {
  for (std::string* name : {&outputs.result, &outputs.animation}) {
    if (!name->empty()) *name = output_path(kDiffuse, *name);
  }
  if (!outputs.result.empty() && !outputs.animation.empty() &&
      detail::is_same_file(outputs.result, outputs.animation)) {
    fail<UsageError>("{}: the output and the animation are both {}.", kDiffuse,
                     quote_path(outputs.result));
  }
}

void check_shape(const Field& field, const DiffuseOptions& options, bool is_drawn) {
  const Shape& shape = field.cells.shape();
  if (field.has_colours) return;
  const std::int64_t plane_size = shape[shape.size() - 2] * shape.back();
  const bool has_channels_last =
      shape.size() == 3 && shape[0] > 4 && shape[1] > 4 && (shape[2] == 3 || shape[2] == 4);
  if (has_channels_last) {
    warn(fmt::format(
        "{}: the last two axes of {} are y and x, so it counts as {} grids. If the last axis holds "
        "colours, move it to the front.",
        kDiffuse, to_string(shape), shape[0]));
  }
  if (is_drawn && (field.cells.size() != plane_size || plane_size == 0)) {
    fail<ShapeError>(
        "{}: a picture shows one grid with at least one cell, but {} has the shape {}. Write a "
        ".npy file.",
        kDiffuse, quote_path(options.input), to_string(shape));
  }
}

void warn_of_clamping(const Array& cells, const DiffuseOptions& options) {
  if (!options.rule.clamp || options.steps == 0 || cells.size() == 0) return;
  const auto low = min(cells).item<double>();
  const auto high = max(cells).item<double>();
  if (std::isnan(high)) {
    warn(fmt::format("{}: {} holds NaN, which the first step turns into 0, with its neighbours.",
                     kDiffuse, quote_path(options.input)));
  } else if (high >= 2 || low <= -1) {
    warn(
        fmt::format("{}: {} holds values from {:g} to {:g}, but each step clamps them to [0, 1]. "
                    "Add --no-clamp, or scale them first.",
                    kDiffuse, quote_path(options.input), low, high));
  }
}

/// The default decay fades a picture within 100 steps, which looks like a fault.
void warn_of_blank_picture(const Array& cells, const DiffuseOptions& options) {
  constexpr double kDimmest = 0.02;
  const PictureOptions& picture = options.picture;
  if (picture.range || picture.fits_range) return;
  const auto low = min(cells).item<double>();
  const auto high = max(cells).item<double>();
  const bool is_cut = low < -kDimmest || high > 1 + kDimmest;
  if (!is_cut && !(options.steps > 0 && high < kDimmest && high > low)) return;
  warn(
      fmt::format("{}: the picture shows 0 to 1, but the result runs from {:.3g} to {:.3g}. Add "
                  "--range auto to see it.",
                  kDiffuse, low, high));
}

PictureOptions frame_options(const Shape& shape, PictureOptions picture) {
  const std::int64_t side = std::max(shape[shape.size() - 2], shape.back());
  if (!picture.shrink) picture.shrink = detail::divide_up(side, kUsualFrameSide);
  if (*picture.shrink < detail::divide_up(side, GifWriter::kLongestSide)) {
    fail<UsageError>("{}: a GIF has at most {} pixels a side. Use --shrink {} or more.", kDiffuse,
                     GifWriter::kLongestSide, detail::divide_up(side, GifWriter::kLongestSide));
  }
  return picture;
}

/// Takes all the steps. An animation gets the start, some steps between, and the end.
void advance(Field& field, const grid::Rule& rule, const DiffuseOptions& options,
             GifWriter* animation) {
  std::int64_t every = options.steps;
  PictureOptions picture;
  const auto draw = [&] {
    const detail::RecordingFor nobody({});
    animation->add_frame(draw_frame(field, picture));
  };
  if (animation != nullptr) {
    every = options.every.value_or((options.steps - 1) / kUsualFrameCount + 1);
    picture = frame_options(field.cells.shape(), options.picture);
    draw();
  }
  ProgressBar bar(quote_path(options.input), options.steps, "steps", options.progress);
  for (std::int64_t done_steps = 0; done_steps < options.steps;) {
    const std::int64_t steps = std::min(every, options.steps - done_steps);
    field.cells = detail::grid::diffuse(std::move(field.cells), steps, rule,
                                        [&](std::int64_t more) { bar.show(done_steps + more); });
    done_steps += steps;
    if (animation != nullptr) draw();
  }
  eval(field.cells);
  bar.finish(options.steps);
}

/// Makes one row of each run of equal steps, such as those between the frames of an animation.
void join_repeats(detail::Recorder& recorder) {
  std::vector<detail::TimedStep> rows;
  for (auto next = recorder.steps.begin(); next != recorder.steps.end();) {
    const auto first = next;
    Step& row = rows.emplace_back(*first).step;
    while (++next != recorder.steps.end() && next->step.name == row.name &&
           next->step.device == row.device) {
      row.predicted_seconds += next->step.predicted_seconds;
      row.measured_seconds += next->step.measured_seconds;
    }
    if (next - first > 1) row.name += fmt::format(", {} times", next - first);
  }
  recorder.steps = std::move(rows);
}

}  // namespace

int run_diffuse(const DiffuseOptions& options) {
  Outputs outputs = name_outputs(options);
  refuse_idle_options(options, outputs);
  const grid::Rule rule = checked_rule(options);
  check_outputs(outputs);
  const UseDevice device(options.device.value_or(default_device()));

  Field field = read_field(options.input, outputs.is_png && !options.picture.colormap);
  const DType dtype =
      options.dtype.value_or(detail::grid::cell_dtype(kDiffuse, field.cells.dtype()));
  if (dtype != field.cells.dtype()) field.cells = astype(field.cells, dtype);
  detail::grid::make_stencil(kDiffuse, field.cells.shape(), dtype, rule);
  check_shape(field, options, outputs.is_png || !outputs.animation.empty());
  warn_of_clamping(field.cells, options);

  std::optional<GifWriter> animation;
  if (!outputs.animation.empty()) {
    animation.emplace(kDiffuse, outputs.animation,
                      detail::grid::palette(kDiffuse, options.picture.colormap.value_or("heat")),
                      options.frames_per_second.value_or(kUsualFramesPerSecond));
  }
  std::optional<Report> report;
  if (options.explains) report.emplace();
  advance(field, rule, options, animation ? &*animation : nullptr);
  if (report) {
    join_repeats(*detail::open_recorders().back());
    report->stop();
    fmt::print(stderr, "{}\n", to_string(*report));
  }

  // Neither file takes its name before both are written.
  if (animation) animation->finish();
  if (outputs.is_png) {
    warn_of_blank_picture(field.cells, options);
    detail::write_atomically(kDiffuse, outputs.result, draw_png(field, options.picture),
                             detail::Durability::synced);
  } else if (!outputs.result.empty()) {
    detail::write_npy(kDiffuse, outputs.result, field.cells);
  }
  if (animation) animation->commit();
  return 0;
}

}  // namespace breakeven::cli
