#include <fmt/format.h>
#include <gtest/gtest.h>
#include <sys/mman.h>

#include <cmath>
#include <cstring>
#include <functional>
#include <limits>
#include <memory>
#include <random>

#include "core/config.hpp"
#include "devices/registry.hpp"
#include "grid_kernel_on_host.hpp"
#include "grid_reference.hpp"

#if BREAKEVEN_WITH_CUDA
#include "grid/cuda/cuda_executor.hpp"
#endif

namespace breakeven::detail::grid::gpu {
namespace {

using Bytes = std::vector<char>;
using Values = std::function<double()>;
using enum CellType;
using enum EdgeKind;

constexpr Tiling kOneStep{};
constexpr Tiling kOnChip{Method::on_chip};
constexpr Tiling streaming(int cells_per_lane, int depth) {
  return {Method::streaming, cells_per_lane, depth, 1};
}

/// Has weights that are exact in every type.
Stencil stencil_of(CellType type, Axis y, Axis x, bool has_nine_points = false,
                   bool clamps = false) {
  return {y, x, type, has_nine_points, clamps, 0.7F, has_nine_points ? 0.035F : 0.07F, 0.3F};
}

Bytes cells_of(const Problem& problem, const Values& next) {
  Bytes bytes(problem.size_bytes());
  const int size = cell_bytes(problem.stencil.type);
  for (std::size_t at = 0; at < bytes.size(); at += size) {
    const double wide = next();
    const auto single = static_cast<float>(wide);
    const auto half = portable::round_to_float16(single);
    std::memcpy(&bytes[at],
                size == 8   ? &wide
                : size == 4 ? &single
                            : static_cast<const void*>(&half),
                size);
  }
  return bytes;
}

double value_at(const Bytes& bytes, CellType type, std::size_t index) {
  const auto read = [&](auto cell) {
    std::memcpy(&cell, &bytes[index * sizeof cell], sizeof cell);
    return portable::cast<double>(cell);
  };
  return type == float64 ? read(0.0) : type == float32 ? read(0.0F) : read(portable::Float16{});
}

class GridKernel : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "emulated") executor_ = std::make_unique<test::EmulatedExecutor>();
#if BREAKEVEN_WITH_CUDA
    if (GetParam() == "cuda") {
      device_ = &backend_for(Device("cuda"));
      if (device_->describe().problem.empty()) {
        device_->start();
        executor_ =
            std::make_unique<cuda::CudaExecutor>(static_cast<detail::cuda::CudaDevice&>(*device_));
      }
    }
#endif
    if (!executor_) GTEST_SKIP() << "needs a CUDA GPU";
  }

  /// Few processors make high bands of small grids.
  Bytes diffuse(const Problem& problem, Tiling tiling, Bytes cells, int processor_count = 2) {
    const auto size_bytes = static_cast<std::int64_t>(cells.size());
    const Bytes poison(cells.size(), 0x7b);
    const auto source = place(cells);
    const auto target = problem.is_in_place ? source : place(poison);
    const auto scratch = place(poison);
    const Plan plan(problem, tiling, processor_count);
    executor_->run(plan, source.get(), target.get(),
                   plan.needs_scratch() ? scratch.get() : nullptr);
    if (device_ == nullptr) {
      std::memcpy(cells.data(), target.get(), cells.size());
    } else {
      device_->download(Lane::compute, cells.data(), target.get(), 0, size_bytes);
      device_->wait(Lane::compute);
    }
    return cells;
  }

  void check(const Problem& problem, Tiling tiling, const Values& next, int processor_count = 2) {
    const Stencil& stencil = problem.stencil;
    const Bytes cells = cells_of(problem, next);
    Bytes expected(cells.size());
    test::reference_diffuse(
        {stencil, problem.grid_count, problem.steps, cells.data(), expected.data()});
    const Bytes actual = diffuse(problem, tiling, cells, processor_count);
    for (std::size_t index = 0; index < cells.size() / cell_bytes(stencil.type); ++index) {
      const double left = value_at(actual, stencil.type, index);
      const double right = value_at(expected, stencil.type, index);
      if (std::isnan(right) ? std::isnan(left)
                            : left == right && std::signbit(left) == std::signbit(right))
        continue;
      FAIL() << fmt::format(
          "cell {} is {}, not {}: {} x {} x {} of {} bytes, edges {} and {}, nine points {}, "
          "clamps {}, "
          "{} steps, in place {}, method {}, {} cells a lane, depth {}",
          index, left, right, problem.grid_count, stencil.y.length, stencil.x.length,
          cell_bytes(stencil.type), static_cast<int>(stencil.y.edge),
          static_cast<int>(stencil.x.edge), stencil.has_nine_points, stencil.clamps, problem.steps,
          problem.is_in_place, static_cast<int>(tiling.method), tiling.cells_per_lane,
          tiling.most_depth);
    }
  }

  /// --gtest_shuffle with --gtest_repeat turns the seeded tests into a fuzzer.
  std::mt19937 engine{GTEST_FLAG_GET(shuffle)
                          ? static_cast<unsigned>(::testing::UnitTest::GetInstance()->random_seed())
                          : 1};
  Values ordinary = [this] { return std::uniform_real_distribution(-0.5, 1.5)(engine); };

  int between(int least, int most) { return std::uniform_int_distribution(least, most)(engine); }

 private:
  /// The copy has no slack, so sanitizers see any overrun.
  std::shared_ptr<void> place(const Bytes& bytes) {
    const auto size_bytes = static_cast<std::int64_t>(bytes.size());
    if (device_ == nullptr) {
      return {std::memcpy(std::malloc(bytes.size()), bytes.data(), bytes.size()), std::free};
    }
    void* block = device_->allocate(size_bytes);
    device_->upload(Lane::compute, block, 0, bytes.data(), size_bytes);
    return {block, [this, size_bytes](void* used) { device_->free(used, size_bytes); }};
  }

  Backend* device_ = nullptr;
  std::unique_ptr<Executor> executor_;
};

TEST_P(GridKernel, EveryPairOfEdgesHoldsForGridsSmallerThanTheHalo) {
  const std::pair<int, int> shapes[] = {{1, 1}, {1, 7}, {5, 1}, {2, 4}, {3, 5}};
  for (const Tiling tiling : {kOneStep, kOnChip, streaming(4, 6)}) {
    for (const EdgeKind y : {wrap, reflect, constant}) {
      for (const EdgeKind x : {wrap, reflect, constant}) {
        for (const auto& [height, width] : shapes) {
          check({stencil_of(float32, {height, y}, {width, x}, true), 2, 6}, tiling, ordinary, 1);
        }
      }
    }
  }
}

TEST_P(GridKernel, TilesJoinWithoutSeams) {
  for (const int width : {499, 500}) {
    for (const Tiling tiling : {kOneStep, streaming(4, 11), streaming(8, 8)}) {
      const int steps = std::max(2, tiling.most_depth);
      check({stencil_of(float32, {53, wrap}, {width, wrap}, false, true), 1, steps}, tiling,
            ordinary, 4);
    }
    // The middle tiles are clear of the edges.
    check({stencil_of(float64, {53, constant}, {width, constant}), 1, 5}, streaming(4, 5), ordinary,
          4);
  }
}

TEST_P(GridKernel, RandomProblemsMatchTheReference) {
  for (int round = 0; round < 60; ++round) {
    const auto axis = [&](int most) {
      return Axis{between(1, most) * (between(0, 1) == 0 ? 1 : 4),
                  static_cast<EdgeKind>(between(0, 2))};
    };
    Problem problem{
        stencil_of(static_cast<CellType>(round % 3), axis(12), axis(round % 2 == 0 ? 20 : 150),
                   between(0, 1) == 0, between(0, 1) == 0),
        between(1, 3), between(1, 17)};
    problem.is_in_place = problem.steps > 1 && between(0, 1) == 0;
    problem.is_aligned = between(0, 4) != 0;
    const std::vector<Tiling> tilings = ranked_tilings(problem, 1);
    check(problem, tilings[engine() % tilings.size()], ordinary, 1);
  }
}

TEST_P(GridKernel, AnyNumberOfPassesEndsInTheTarget) {
  for (const bool is_in_place : {false, true}) {
    for (const Tiling tiling : {kOneStep, streaming(4, 2)}) {
      for (int steps = 2; steps <= 6; ++steps) {
        check({stencil_of(float32, {3, wrap}, {5, wrap}), 2, steps, is_in_place}, tiling, ordinary);
      }
    }
  }
}

TEST_P(GridKernel, BlocksOnChipAreFullOrShared) {
  check({stencil_of(float64, {64, wrap}, {64, constant}), 2, 3, true}, kOnChip, ordinary);
  check({stencil_of(float16, {1, wrap}, {1024, reflect}), 2, 3}, kOnChip, ordinary);
  check({stencil_of(float32, {4096, reflect}, {1, wrap}), 1, 3}, kOnChip, ordinary);
  const int grid_count = GetParam() == "cuda" ? 3'000'001 : 1001;
  check({stencil_of(float32, {2, wrap}, {3, wrap}), grid_count, 4}, kOnChip, ordinary);
}

TEST_P(GridKernel, SpecialValuesMatchTheReference) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  for (const CellType type : {float16, float32, float64}) {
    const int least_exponent = type == float16 ? -14 : type == float32 ? -126 : -1022;
    const Values tiny = [&] {
      return std::ldexp(ordinary() - 0.5, least_exponent + between(-3, 6));
    };
    const Values rarely_odd = [&] {
      const double odd[] = {std::nan(""), kInfinity, -kInfinity, 65504};
      return between(0, 50) == 0 ? odd[between(0, 3)] : ordinary();
    };
    for (const Tiling tiling : {kOneStep, kOnChip, streaming(4, 3)}) {
      for (const bool clamps : {false, true}) {
        for (const Values& values : {tiny, rarely_odd, Values([] { return -0.0; })}) {
          check({stencil_of(type, {12, wrap}, {40, wrap}, clamps, clamps), 1, 3}, tiling, values);
        }
      }
    }
  }
}

TEST_P(GridKernel, Float64IsFlushedWhereverSubnormalsArise) {
  for (const Tiling tiling : {kOneStep, kOnChip, streaming(4, 6)}) {
    // Weights with few bits let the test for safe cells come close to the subnormals.
    Problem problem{stencil_of(float64, {24, wrap}, {8, wrap}), 1, 6};
    problem.stencil.keep = problem.stencil.spread = 0x1p-40;
    for (int exponent = -800; exponent <= -720; exponent += 4) {
      check(problem, tiling,
            [&] { return std::ldexp(between(0, 1) * 2 - 1 + between(0, 3) * 0x1p-52, exponent); });
    }
    // A tile that has begun without flushing has to start again.
    int index = 0;
    check(
        {stencil_of(float64, {90, constant}, {8, wrap}), 1, 6}, tiling,
        [&] { return ordinary() * (++index < 400 ? 1 : 0x1p-1021); }, 1);
  }
}

// x86 rounds a result as if exponents had no limit, and flushes it if it is subnormal then. PTX
// does not say what `.ftz` does in this case, so only a GPU can tell if float32 agrees.
TEST_P(GridKernel, ResultsJustBelowTheLeastNormalNumberAreFlushedAsOnX86) {
  for (const CellType type : {float64, float32}) {
#ifndef __x86_64__
    if (type == float32 && GetParam() == "emulated") continue;
#endif
    const double least = type == float32 ? 0x1p-126 : 0x1p-1022;
    const double unit = type == float32 ? 0x1p-23 : 0x1p-52;
    for (const bool is_fma : {false, true}) {
      SCOPED_TRACE(fmt::format("{} bytes, {}", cell_bytes(type), is_fma ? "fma" : "product"));
      const auto product = [&](double weight, double cell) {
        Problem problem{stencil_of(type, {1, wrap}, {1, wrap})};
        problem.stencil.keep = is_fma ? 0 : weight;
        problem.stencil.spread = is_fma ? weight / 4 : 0;
        return value_at(diffuse(problem, kOneStep, cells_of(problem, [&] { return cell; })), type,
                        0);
      };
      EXPECT_EQ(product(1 - unit, least * (1 + unit)), least) << "flushed before rounding";
      EXPECT_EQ(product(1 - unit / 2, least), 0) << "rounded as a subnormal, and then kept";
    }
  }
}

INSTANTIATE_TEST_SUITE_P(On, GridKernel, ::testing::Values("emulated", "cuda"),
                         [](const auto& info) { return info.param; });

// Only the last block runs, on address space that is otherwise never touched.
TEST(GridKernelOffsets, ReachBeyondFourBillionCells) {
  const std::pair<Problem, Tiling> cases[] = {
      {{stencil_of(float32, {70'000, wrap}, {70'001, wrap})}, kOneStep},
      {{stencil_of(float32, {1, wrap}, {4'400'000'000, wrap})}, kOneStep},
      {{stencil_of(float32, {70'000, reflect}, {70'001, wrap}), 1, 2}, streaming(4, 2)},
      {{stencil_of(float32, {3, wrap}, {INT32_MAX, wrap}), 1, 2}, streaming(4, 2)},
      {{stencil_of(float32, {2, wrap}, {2, wrap}), 1'100'000'001, 2}, kOnChip}};
  for (const auto& [problem, tiling] : cases) {
    const auto size_bytes = static_cast<std::size_t>(problem.size_bytes());
    void* memory = mmap(nullptr, 2 * size_bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) GTEST_SKIP() << "needs 52 GB of address space";
    auto* source = static_cast<float*>(memory);
    const std::size_t cell_count = size_bytes / sizeof(float);
    source[cell_count - 1] = 1;
    Launch launch = Plan(problem, tiling, tiling == kOnChip ? 100'000 : 1'000'000).launch(0);
    launch.pass.source = source;
    launch.pass.target = source + cell_count;
    test::EmulatedExecutor::run_blocks(launch, launch.block_count - 1, launch.block_count);

    Stencil small = problem.stencil;
    small.y.length = std::min<std::int64_t>(small.y.length, 8);
    small.x.length = std::min<std::int64_t>(small.x.length, 8);
    std::vector<float> expected(small.y.length * small.x.length);
    expected.back() = 1;
    test::reference_diffuse({small, 1, problem.steps, expected.data(), expected.data()});
    EXPECT_EQ(source[2 * cell_count - 1], expected.back()) << problem.stencil.x.length;
    munmap(memory, 2 * size_bytes);
  }
}

}  // namespace
}  // namespace breakeven::detail::grid::gpu
