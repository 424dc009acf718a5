#include "breakeven/linalg.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <vector>

#include "array/linalg/contraction_order.hpp"
#include "breakeven/creation.hpp"
#include "breakeven/views.hpp"
#include "core/config.hpp"
#if BREAKEVEN_WITH_CUDA
#include "array/linalg/cuda/cusolver.hpp"
#endif

namespace breakeven {
namespace {

using testing::ElementsAre;

TEST(Linalg, SolvesAndRefuses) {
  const Array a = reshape(asarray(std::vector{4.0, 2.0, 2.0, 3.0}), {2, 2});
  const Array x = linalg::solve(a, full({2}, 8));
  EXPECT_THAT(x.to_vector<double>(), ElementsAre(1, 2));
  EXPECT_EQ(einsum("i,ij,j", std::array{x, a, x}).item<double>(), 24);
  EXPECT_EQ(linalg::matrix_rank(a, 0.5).item<int>(), 1);
  EXPECT_THROW((void)linalg::inv(ones({2, 2})), linalg::LinAlgError);
}

TEST(Linalg, ChainsAreMultipliedInTheCheapestOrder) {
  using namespace detail::linalg;
  // (A (B C)) D takes 40,600 multiplications, and the next best order 41,800.
  const LabelLengths lengths{10, 5, 20, 4, 1000};
  const std::vector chain{set_of({0, 1}), set_of({1, 2}), set_of({2, 3}), set_of({3, 4})};
  std::vector<std::array<std::size_t, 2>> pairs;
  for (const Contraction& step : order_contractions(chain, set_of({0, 4}), lengths)) {
    pairs.push_back({step.first, step.second});
  }
  EXPECT_THAT(pairs, ElementsAre(ElementsAre(1, 2), ElementsAre(0, 1), ElementsAre(0, 3)));
}

#if BREAKEVEN_WITH_CUDA
TEST(Linalg, CusolverHasEveryFunction) {
  const auto& libraries = detail::linalg::cusolver();
  if (libraries.library.path().empty()) GTEST_SKIP() << libraries.problem();
  EXPECT_EQ(libraries.problem(), "");
}
#endif

}  // namespace
}  // namespace breakeven
