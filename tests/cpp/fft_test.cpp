// What the tests in Python cannot reach without a GPU, and the C++ entry points.

#include "breakeven/fft.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <complex>
#include <memory>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "array/fft/bodies.hpp"
#include "array/fft/cuda/cufft.hpp"
#include "array/fft/plan_cache.hpp"
#include "array/fft/transform.hpp"
#include "breakeven/creation.hpp"
#include "breakeven/machine.hpp"
#include "breakeven/signal.hpp"
#include "core/config.hpp"
#include "devices/registry.hpp"
#include "runtime/caches.hpp"
#include "runtime/pool.hpp"

namespace breakeven::detail::fft {
namespace {

TEST(Fft, EntryPoints) {
  const Array x = asarray(std::vector<double>{1, 2, 3, 4});
  EXPECT_EQ(breakeven::fft::rfft(x).to_vector<std::complex<double>>(),
            (std::vector<std::complex<double>>{10, {-2, 2}, -2}));
  EXPECT_EQ(signal::correlate(x, x, {.mode = signal::Mode::same}).to_vector<double>(),
            (std::vector<double>{11, 20, 30, 20}));
}

TEST(Fft, BatchesStartEveryLineOnce) {
  for (const auto& [outer, inner] : {std::pair{1, 1}, {7, 1}, {1, 7}, {2, 3}, {3, 2}}) {
    const Batches batches = batches_of({Kind::forward, DType::float32, outer, {4, 5}, inner});
    std::vector<std::int64_t> starts;
    std::vector<std::int64_t> expected;
    for (int index = 0; index < batches.call_count * batches.count; ++index) {
      starts.push_back(index / batches.count * batches.call_step +
                       index % batches.count * batches.distance);
    }
    for (int index = 0; index < outer * inner; ++index)
      expected.push_back(index / inner * 20 * inner + index % inner);
    std::ranges::sort(starts);
    EXPECT_EQ(starts, expected);
    EXPECT_EQ(batches.call_count, std::min(outer, inner));
  }
}

TEST(Fft, TheCopyOfASpectrumIsHermitian) {
  // Two spectra of the real shape (3, 4, 2).
  double source[2][3][4][2][2];
  double copy[2][3][4][2][2];
  auto* numbers = reinterpret_cast<double*>(source);
  std::iota(numbers, numbers + 96, 1);
  const CopyHermitian<double> body{numbers, reinterpret_cast<double*>(copy), 2, {4, 3}, 1};
  for (int index = 0; index < 48; ++index) body(index);
  for (int index = 0; index < 24; ++index) {
    const auto& row = copy[index / 12][index / 4 % 3][index % 4];
    const auto& opposite = copy[index / 12][(3 - index / 4 % 3) % 3][(4 - index % 4) % 4];
    for (const int x : {0, 1}) {
      EXPECT_EQ(row[x][0], opposite[x][0]);
      EXPECT_EQ(row[x][1], -opposite[x][1]);
    }
  }
}

TEST(Fft, TheCacheKeepsTheLatestPlansWithinItsLimits) {
  struct Plan {
    std::int64_t bytes;
    [[nodiscard]] std::int64_t size_bytes() const { return bytes; }
  };
  PlanCache<int, Plan> cache(3, 100);
  std::vector<int> made;
  for (const int key : {1, 2, 3, 1, 4, 1, 2, 200, 200, 2}) {
    const auto plan =
        cache.get(key, [&] { return std::make_shared<Plan>(Plan{made.emplace_back(key)}); });
    EXPECT_EQ(plan->bytes, key);
  }
  EXPECT_EQ(made, (std::vector{1, 2, 3, 4, 2, 200, 2}));
}

TEST(Fft, AFailedAllocationTrimsTheCaches) {
  static int trim_count = 0;
  on_trim([](Backend& backend) { trim_count += backend.id().is_cpu() ? 1 : 0; });
  EXPECT_EQ(Block::try_allocate(cpu_backend(), std::int64_t{1} << 59).handle(), nullptr);
  EXPECT_EQ(trim_count, 1);
  release_memory();
  EXPECT_EQ(trim_count, 2);
}

#if BREAKEVEN_WITH_CUDA
TEST(Fft, CufftHasEveryFunction) {
  const std::string problem = cuda::cufft_problem();
  if (problem.find("cannot open") != std::string::npos) GTEST_SKIP() << problem;
  EXPECT_EQ(problem, "");
}
#endif

}  // namespace
}  // namespace breakeven::detail::fft
