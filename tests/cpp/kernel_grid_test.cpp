#include <gtest/gtest.h>

#include <cfenv>
#include <limits>
#include <random>

#include "grid/clamp.hpp"
#include "grid/cpu/diffuse.hpp"
#include "grid/cpu/row_kernels.hpp"
#include "grid/cpu/tiling.hpp"
#include "grid_reference.hpp"

namespace breakeven::detail::grid {
namespace {

template <class Cell, class Number>
void expect_reference_bits(grid::Run run, bool is_in_place, double scale, std::mt19937& engine) {
  Stencil& stencil = run.stencil;
  stencil.keep = static_cast<Number>(stencil.keep);
  stencil.spread = static_cast<Number>(stencil.spread);
  std::uniform_real_distribution<double> distribution(-0.5 * scale, 1.5 * scale);
  std::vector<Cell> source(run.grid_count * stencil.y.length * stencil.x.length);
  for (Cell& cell : source) cell = portable::cast<Cell>(distribution(engine));
  std::vector<Cell> expected(source.size());
  run.source = source.data();
  run.target = expected.data();
  test::reference_diffuse(run);
  std::vector<Cell> actual(source.size());
  run.target = actual.data();
  if (is_in_place) run.source = actual.data();
  for (const auto& tiling : cpu::list_tilings(run, cpu::find_row_kernels(stencil).lane_count)) {
    std::ranges::copy(source, actual.begin());
    cpu::diffuse(run, tiling);
    EXPECT_EQ(std::memcmp(actual.data(), expected.data(), actual.size() * sizeof(Cell)), 0)
        << run.grid_count << " x " << stencil.y.length << " x " << stencil.x.length << ", "
        << run.steps << " steps, depth " << tiling.depth << ", " << tiling.strip_count << " strips";
  }
}

/// Draws all that `run` leaves open: the type, the rule and whether cells are nearly subnormal.
void check_with_random_rule(grid::Run run, std::mt19937& engine) {
  const auto pick = [&](unsigned count) { return engine() % count; };
  Stencil& stencil = run.stencil;
  stencil.type = static_cast<CellType>(pick(3));
  stencil.has_nine_points = pick(2) == 0;
  stencil.clamps = pick(2) == 0;
  const double rate = std::array{0.25, 0.1, 0.97}[pick(3)];
  stencil.keep = 1 - rate - std::array{0.0, 0.05}[pick(2)];
  stencil.spread = rate / (stencil.has_nine_points ? 8 : 4);
  stencil.edge_value = std::array{0.0, 0.5, 3.0, -1.0}[pick(4)];
  const bool is_in_place = run.steps > 1 && pick(2) == 0;
  const bool is_tiny = pick(4) == 0;
  if (stencil.type == CellType::float16) {
    expect_reference_bits<portable::Float16, float>(run, is_in_place, is_tiny ? 1e-4 : 1, engine);
  } else if (stencil.type == CellType::float32) {
    expect_reference_bits<float, float>(run, is_in_place, is_tiny ? 1e-37 : 1, engine);
  } else {
    expect_reference_bits<double, double>(run, is_in_place, is_tiny ? 1e-307 : 1, engine);
  }
}

TEST(KernelGrid, EveryTilingGivesTheBitsOfSingleSteps) {
  struct Size {
    std::int64_t grid_count, height, width, steps;
  };
  const Size sizes[] = {{1, 1, 1, 7},    {1, 1, 37, 50},   {1, 41, 1, 50},   {1, 3, 5, 99},
                        {1, 2, 2, 1},    {1, 16, 16, 3},   {1, 32, 64, 40},  {1, 9, 512, 5},
                        {1, 5, 4601, 9}, {1, 211, 307, 2}, {1, 97, 701, 23}, {3, 31, 257, 12},
                        {67, 7, 11, 13}};
  std::mt19937 engine(1);
  for (const Size& size : sizes) {
    for (int edges = 0; edges < 9; ++edges) {
      const Stencil stencil{{size.height, static_cast<EdgeKind>(edges / 3)},
                            {size.width, static_cast<EdgeKind>(edges % 3)}};
      check_with_random_rule({stencil, size.grid_count, size.steps}, engine);
    }
  }
}

TEST(KernelGrid, TheCallersRoundingIsIgnoredAndKept) {
  const std::vector<float> source(64, 0.1F);
  std::vector<float> expected(64);
  std::vector<float> actual(64);
  const Stencil stencil{.y = {8}, .x = {8}, .keep = 0.7F, .spread = 0.0625};
  cpu::diffuse({stencil, 1, 9, source.data(), expected.data()});
  std::fesetround(FE_UPWARD);
  cpu::diffuse({stencil, 1, 9, source.data(), actual.data()});
  volatile float least = std::numeric_limits<float>::denorm_min();
  volatile float sum = 1 + least;
  std::fesetround(FE_TONEAREST);
  EXPECT_GT(sum, 1);
  EXPECT_EQ(actual, expected);
}

TEST(KernelGrid, OnlyARuleThatCanLeaveTheRangeClampsEveryStep) {
  const auto count = [](double keep, double spread, double edge_value) {
    return count_clamping_steps(
        {.y = {}, .x = {}, .keep = keep, .spread = spread, .edge_value = edge_value}, 9);
  };
  EXPECT_EQ(count(0.75, 0.0625, 1), 1);
  EXPECT_EQ(count(0.75 + 0x1p-23, 0.0625, 0), 9);
  EXPECT_EQ(count(-0.25, 0.125, 0), 9);
  EXPECT_EQ(count(0.5, 0.0625, 2), 9);
}

}  // namespace
}  // namespace breakeven::detail::grid
