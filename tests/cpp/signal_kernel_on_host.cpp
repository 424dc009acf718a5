#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <random>
#include <vector>

// The kernels need the intrinsics first.
#include "warp_intrinsics.hpp"

#include "array/signal/cuda/lines.cuh"
#include "array/signal/cuda/tiles.cuh"

namespace breakeven::detail::signal {
namespace {

Axis full(std::int64_t length, std::int64_t tap_count) {
  return {length, tap_count, length + tap_count - 1, 0};
}

Axis valid(std::int64_t length, std::int64_t tap_count) {
  return {length, tap_count, length - tap_count + 1, tap_count - 1};
}

/// Small whole numbers sum exactly in any order. Vectors of exact size let sanitizers see overruns.
void expect_the_results_of_the_body(bool is_tiled, Geometry geometry, float fill, float last_tap) {
  std::mt19937 engine(1);
  const auto numbers = [&](std::int64_t count) {
    std::vector<float> values(static_cast<std::size_t>(count));
    for (float& value : values) value = static_cast<float>(engine() % 9 + 1);
    return values;
  };
  geometry.signal_distance = 1;
  for (const Axis& axis : geometry.axes) geometry.signal_distance *= axis.signal_length;
  geometry.kernel_distance = geometry.tap_count();
  geometry.pads_with_zeros = geometry.edge == Edge::fill && fill == 0;
  const std::vector<float> signal = numbers(geometry.batch_count * geometry.signal_distance);
  std::vector<float> kernel = numbers(geometry.batch_count * geometry.kernel_distance);
  kernel.back() = last_tap;
  std::vector<float> results = numbers(geometry.result_count());
  SumProducts<float> body{{signal.data(), geometry, {fill, 0}}, kernel.data(), results.data()};
  const std::int64_t block_count = is_tiled ? count_tiles(geometry) : count_stretches(geometry);
  test::emulator::launch(static_cast<unsigned>(block_count), kThreadsPerTile, [&] {
    is_tiled ? sum_products_in_tiles(body) : sum_products_in_lines(body);
  });

  std::vector<float> expected(results.size());
  body.result = expected.data();
  for (std::int64_t index = 0; index < geometry.result_count(); ++index) body(index);
  EXPECT_EQ(results, expected);
}

void check_every_edge(bool is_tiled, Geometry geometry) {
  expect_the_results_of_the_body(is_tiled, geometry, 0, INFINITY);
  for (const Edge edge : {Edge::fill, Edge::wrap, Edge::symm}) {
    geometry.edge = edge;
    expect_the_results_of_the_body(is_tiled, geometry, 3, 1);
  }
}

TEST(SignalKernel, TilesGiveTheResultsOfTheBody) {
  check_every_edge(true, {{{}, full(40, 3), full(70, 5)}});
  check_every_edge(true, {{{}, full(5, 17), full(9, 33)}});
  check_every_edge(true, {{{}, valid(47, 16), valid(79, 16)}});
  check_every_edge(true, {{full(2, 2), valid(33, 1), full(30, 2)}, 2});
}

TEST(SignalKernel, LinesGiveTheResultsOfTheBody) {
  check_every_edge(false, {{{}, {}, full(4000, 9)}});
  check_every_edge(false, {{{}, {}, full(100, 275)}});
  check_every_edge(false, {{{}, {}, valid(kStretchLength + 255, 256)}});
  check_every_edge(false, {{full(1, 2), full(2, 2), valid(500, 3)}, 2});
}

}  // namespace
}  // namespace breakeven::detail::signal
