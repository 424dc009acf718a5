// What the Python tests of grids cannot reach.

#include "breakeven/grid.hpp"

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "array/graph.hpp"
#include "grid/png.hpp"
#include "grid/render.hpp"
#include "runtime/locks.hpp"
#include "runtime/worker.hpp"
#include "support.hpp"

namespace breakeven::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

using Grid = WithSimulatedDevice;

constexpr std::int64_t kEndless = std::int64_t{1} << 50;

struct Stop {};

Array noise(std::int64_t side) {
  return reshape(asarray(random_floats(static_cast<std::size_t>(side * side))), {side, side});
}

TEST_F(Grid, LongWorkStartsOnTheCpuAndMovesToAGpuThatStartsMeanwhile) {
  const std::int64_t uploads = counter("uploads");
  std::vector<std::int64_t> reports;
  const auto on_progress = [&](std::int64_t done_steps) {
    reports.push_back(done_steps);
    detail::purchase_worker().drain();
    if (counter("uploads") > uploads || reports.size() == 1000) throw Stop();
  };
  EXPECT_THROW((void)grid::diffuse(noise(40), kEndless, {}, on_progress), Stop);
  EXPECT_EQ(counter("uploads"), uploads + 1);
  EXPECT_GT(reports.size(), 1);
  EXPECT_TRUE(std::ranges::is_sorted(reports));
}

TEST_F(Grid, SlicesLoseNoStep) {
  // Each step swaps the colours of this board, and fades them a little.
  const Array board = reshape(asarray(std::vector<double>{1, 0, 0, 1}), {2, 2});
  constexpr std::int64_t kSteps = 250'001;
  std::vector<std::int64_t> reports;
  const Array result = grid::diffuse(board, kSteps, {.rate = 1 - 0x1p-22, .decay = 0x1p-22},
                                     [&](std::int64_t done) { reports.push_back(done); });
  const auto faded = ::testing::DoubleNear(std::pow(1 - 0x1p-22, kSteps), 1e-9);
  EXPECT_THAT(result.to_vector<double>(), ElementsAre(0, faded, faded, 0));
  EXPECT_THAT(board.to_vector<double>(), ElementsAre(1, 0, 0, 1));
  EXPECT_GT(reports.size(), 1);
  EXPECT_EQ(reports.back(), kSteps);
}

TEST_F(Grid, AFailingGpuCostsOnlyTime) {
  const std::vector<float> expected = grid::diffuse(noise(300), 8).to_vector<float>();
  grid::Torus torus(grid::diffuse(noise(300).to_device(simulated), 4).to_device(Device()));
  ASSERT_THAT(torus.array().resident_on(), ElementsAre(simulated));
  detail::inject_fault("launch", 0);
  torus.step(4);
  EXPECT_THAT(torus.array().resident_on(), ElementsAre(Device::cpu()));
  EXPECT_EQ(torus.array().to_vector<float>(), expected);
}

TEST_F(Grid, ALargeRegionIsWrittenOnTheHostIfItsKernelFails) {
  grid::Torus torus(reshape(on_device(std::vector<float>(90000)), {300, 300}));
  detail::inject_fault("compile", 0);
  torus.set_region({-100, -100}, 200, 200, 0.5);
  EXPECT_EQ(sum(torus.array()).item<float>(), 20000);
}

TEST_F(Grid, StepsThatWaitAreMerged) {
  grid::Torus torus(noise(200));
  const grid::Torus handle = torus;
  const std::int64_t tasks = counter("tasks");
  {
    const detail::EngineLock busy;
    for (int step = 0; step < 100; ++step) torus.step();
  }
  handle.wait();
  EXPECT_EQ(counter("tasks"), tasks + 1);
  EXPECT_EQ(handle.step_count(), 100);
}

TEST_F(Grid, AFewStepsOfATorusGoStraightToNewMemory) {
  grid::Torus torus(noise(600));
  const grid::Torus start(torus.array());
  const auto address_after = [&](std::int64_t steps) {
    torus.step(steps);
    const Array cells = torus.array();
    const detail::StateLock lock;
    return static_cast<void*>(detail::Access::on_host(cells));
  };
  const UseDevice scope(Device::cpu());
  void* first = address_after(1);
  EXPECT_EQ(address_after(48), first);
  EXPECT_NE(address_after(8), first);
  EXPECT_EQ(torus.similarity(start), torus.similarity(noise(600)));
}

TEST_F(Grid, AnyRealArraySurvivesAFile) {
  const Array cells = permute_dims(reshape(arange(0, 24, 1, DType::int16), {2, 3, 4}), {2, 0, 1});
  grid::save(folder / "grid.npy", cells);
  const Array loaded = grid::load(folder / "grid.npy");
  EXPECT_EQ(loaded.dtype(), DType::int16);
  EXPECT_EQ(loaded.shape(), cells.shape());
  EXPECT_EQ(loaded.to_vector<int>(), cells.to_vector<int>());
  EXPECT_THROW(grid::save(folder / "grid.npy", astype(cells, DType::complex64)), TypeError);
  EXPECT_EQ(grid::load(folder / "grid.npy").size(), 24);
}

TEST_F(Grid, APaletteHoldsTheColoursOfAPicture) {
  const Array ramp = reshape(linspace(0, 1, 256), {1, 256});
  for (const std::string_view name : detail::grid::kColormapNames) {
    std::vector<std::uint8_t> bytes;
    for (const auto& colour : detail::grid::palette("test", name)) {
      bytes.insert(bytes.end(), colour.begin(), colour.end());
    }
    EXPECT_EQ(grid::render(ramp, {std::string(name)}).to_vector<std::uint8_t>(), bytes);
  }
}

TEST_F(Grid, APngKeepsSixteenBitsAndIsRefusedIfDamaged) {
  const Array pixels = reshape(asarray(std::vector<std::uint16_t>{0, 1, 258, 65535}), {2, 2});
  const std::string file = detail::grid::encode_png("test", pixels);
  const auto decode = [](const std::string& bytes) {
    return detail::grid::decode_png("test", "a.png", bytes).pixels.to_vector<float>();
  };
  EXPECT_THAT(decode(file), ElementsAre(0, 1 / 65535.0F, 258 / 65535.0F, 1));
  for (std::size_t index = 0; index < file.size(); ++index) {
    std::string flipped = file;
    flipped[index] ^= 1;
    // Newer libpngs overlook the checksum of the last chunk, which holds nothing.
    const bool matters = index + 4 < file.size();
    for (const std::string& bytes : {file.substr(0, index), matters ? flipped : ""}) {
      EXPECT_THAT([&] { decode(bytes); }, ThrowsMessage<ValueError>(HasSubstr("a.png"))) << index;
    }
  }
}

}  // namespace
}  // namespace breakeven::test
