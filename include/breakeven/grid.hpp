#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "breakeven/array.hpp"

// Diffusion on grids whose edges wrap. The last two axes of an array are y and x.

namespace breakeven::grid {

/// What lies beyond the two ends of an axis.
enum class Edge : std::uint8_t {
  wrap,      ///< The other end.
  reflect,   ///< The edge cell again, so that nothing flows out.
  constant,  ///< `Rule::edge_value`.
};

/// Reads "wrap", "reflect" or "constant", in any letter case. @throws ValueError
[[nodiscard]] Edge parse_edge(std::string_view name);
[[nodiscard]] std::string to_string(Edge edge);

/// One step: u' = (1 - rate - decay) * u + rate * (the mean of u's neighbours).
///
/// Rate and decay are at least zero, and 2 * rate + decay is at most 2 (1.5 * rate + decay for 9
/// points); beyond that a step would amplify noise.
struct Rule {
  double rate = 0.25;
  double decay = 0.05;
  bool clamp = true;  ///< Limits each step's result to [0, 1], and turns NaN into 0.
  int points = 5;     ///< 5 for four neighbours, 9 for eight.
  Edge y_edge = Edge::wrap;
  Edge x_edge = Edge::wrap;
  double edge_value = 0;
};

/// Is told on the caller's thread, a few times a second, how many steps are done. It may throw.
using Progress = std::function<void(std::int64_t done_steps)>;

/// Returns `grid` after `steps` diffusion steps. The input is unchanged.
///
/// @param grid   Real, with any strides; leading axes are a batch. float16, float32 and float64
///               keep their dtype, bfloat16 becomes float32, and the others float64. float16 is
///               computed in float32 and rounded after every step.
/// @param steps  Zero or more; zero returns a copy.
/// @throws ValueError if `grid` has fewer than two axes or the rule is unstable.
///
/// The result has the same bits on CPU and CUDA, however the steps are divided among calls.
/// Subnormal float32 and float64 numbers count as zero.
/// Cost: O(cells * steps) time, two grids of memory. Thread-safe.
[[nodiscard]] Array diffuse(const Array& grid, std::int64_t steps, const Rule& rule = {},
                            const Progress& on_progress = {});

/// As `diffuse`, but takes all the steps at once, by Fourier transforms.
///
/// @throws ValueError also for a constant edge, or if the clamp could act: it is on, and a cell is
///         outside [0, 1] or rate + decay exceeds 1.
///
/// The error is a few epsilon times the largest cell, whatever `steps` is. NaN reaches every cell.
/// Cost: O(cells * log(cells)) time and four grids of memory, twice that for each reflecting axis.
[[nodiscard]] Array diffuse_spectral(const Array& grid, std::int64_t steps, const Rule& rule = {});

/// Reads a .npy file of any order, byte order and real dtype.
/// @throws FileError; ValueError if it is damaged or holds something else.
[[nodiscard]] Array load(const std::filesystem::path& path);

/// Writes a .npy file, whole or not at all. @throws FileError
void save(const std::filesystem::path& path, const Array& grid);

struct Cell {
  std::int64_t y = 0;
  std::int64_t x = 0;

  friend bool operator==(Cell, Cell) = default;
};

/// How a grid becomes a picture.
struct Look {
  /// "heat", "ice" or "gray" gives RGB bytes on a last axis of 3. Without it, cells stay numbers.
  std::optional<std::string> colormap = {};
  /// Each pixel is the mean of a square of this many cells a side, or of what the edge leaves.
  std::int64_t shrink = 1;
  double low = 0;  ///< The values of the first and the last colour.
  double high = 1;
};

/// Scales down and colours a grid of two axes, on the device that holds it.
[[nodiscard]] Array render(const Array& grid, const Look& look);

/// Returns `render(grid, look)` as the bytes of a PNG file; gray if the look has no colormap.
[[nodiscard]] std::string to_png(const Array& grid, const Look& look = {});

class Frames;

/// A live grid of two axes that stays on its device.
///
/// Coordinates wrap, whatever the rule's edges. Copying a `Torus` makes another handle to the same
/// grid. Any thread may use it, and calls take effect in the order in which they were made.
class Torus {
 public:
  /// Copies `grid`, whose dtype is treated as in `diffuse`. @throws ValueError if it is empty.
  explicit Torus(const Array& grid, const Rule& rule = {});
  [[nodiscard]] static Torus load(const std::filesystem::path& path, const Rule& rule = {});
  void save(const std::filesystem::path& path) const;

  [[nodiscard]] std::int64_t height() const;
  [[nodiscard]] std::int64_t width() const;
  [[nodiscard]] DType dtype() const;
  [[nodiscard]] Device device() const;
  [[nodiscard]] Rule rule() const;
  void set_rule(const Rule& rule);

  /// Starts `steps` more steps and returns at once. A failure is thrown by the next call that
  /// needs their result. Dropping the last handle cancels them.
  void step(std::int64_t steps = 1);
  /// The steps asked for so far.
  [[nodiscard]] std::int64_t step_count() const;
  /// Waits until they are done. Progress counts as `step_count` does.
  void wait(const Progress& on_progress = {}) const;

  /// Returns the grid as it is now. Later changes to either do not reach the other.
  [[nodiscard]] Array array() const;

  // These move only the cells that they name.

  [[nodiscard]] double get(Cell cell) const;
  void set(Cell cell, double value);
  /// Returns a copy of a region, which repeats the grid if it is larger.
  [[nodiscard]] Array region(Cell corner, std::int64_t height, std::int64_t width) const;
  /// Broadcasts `values` to a region. @throws ValueError if that is larger than the grid.
  void set_region(Cell corner, std::int64_t height, std::int64_t width, const Operand& values);
  /// Sets every cell. Steps that have not been taken yet are dropped, as they would leave no trace.
  void fill(double value);

  /// Adds `strength` to a cell, up to 1.
  void activate(Cell cell, double strength = 1);
  /// Adds strength * (1 - distance / radius) to each cell within `radius`, up to 1. The distance is
  /// the shortest Euclidean one on the torus. Radius 0 activates the centre alone.
  void activate_radius(Cell center, double radius, double strength = 1);

  /// Returns the distinct other cells at most `radius` rows and columns away, row by row.
  [[nodiscard]] std::vector<Cell> neighbors(Cell center, std::int64_t radius = 1) const;

  /// Returns each top left corner at which all of `pattern` is within `tolerance` of the grid, as
  /// rows (y, x) of int64 in row-major order. A match may cross the edges.
  [[nodiscard]] Array find_pattern(const Array& pattern, double tolerance = 0) const;

  /// Returns the cosine of the angle between the grids as vectors: 1 if both are all zero, and 0 if
  /// one is. @throws ValueError if the shapes differ.
  [[nodiscard]] double similarity(const Array& other) const;
  [[nodiscard]] double similarity(const Torus& other) const { return similarity(other.array()); }

  /// Returns the snapshots after `every`, 2 * `every`, ... more steps: `count` of them, or no end.
  [[nodiscard]] Frames frames(std::int64_t every = 1, std::optional<std::int64_t> count = {},
                              const Look& look = {});

 private:
  friend class Frames;
  struct State;
  std::shared_ptr<State> state_;
};

/// A stream of snapshots. While the caller reads one, the next is being computed.
class Frames {
 public:
  /// Advances the torus and returns its picture, on the host; nothing after the last. The torus
  /// then stands at that frame, and a change to it shows in the next. For one thread at a time.
  [[nodiscard]] std::optional<Array> next(const Progress& on_progress = {});

 private:
  friend class Torus;
  struct State;
  explicit Frames(std::shared_ptr<State> state) : state_(std::move(state)) {}

  std::shared_ptr<State> state_;
};

}  // namespace breakeven::grid
