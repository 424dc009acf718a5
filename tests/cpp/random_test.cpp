#include "breakeven/random.hpp"

#include <cmath>
#include <cstdint>
#include <numbers>
#include <vector>

#include "array/portable/random_ops.hpp"
#include "support.hpp"

namespace breakeven {
namespace {

TEST(Random, GivesTheKnownAnswerOfPhilox) {
  random::Generator generator(0);
  const random::Generator copy = generator;
  EXPECT_THAT(
      generator.integers(0, UINT64_MAX, Shape{2}, DType::uint64, true).to_vector<std::uint64_t>(),
      ::testing::ElementsAre(0xe169c58d6627e8d5, 0x9b00dbd8bc57ac4c));
  EXPECT_EQ(generator.state().position, 2U);
  EXPECT_EQ(copy.state().position, 0U);
  EXPECT_THROW(random::Generator({.position = UINT64_MAX}), ValueError);
}

// No seed that a test could search for reaches the far tail.
TEST(Random, NormalVariatesInvertTheDistributionToItsEnds) {
  for (double word = 1; word <= 0x1p63; word *= 1.01) {
    const double variate = portable::random_normal(word);
    const double beyond = std::erfc(variate / std::numbers::sqrt2) / 2;
    const double density = std::exp(-variate * variate / 2) / std::sqrt(2 * std::numbers::pi);
    ASSERT_NEAR((beyond - word * 0x1p-64) / density, 0, 1e-14) << word;
    ASSERT_NEAR(portable::random_normal(static_cast<float>(-word)), -variate, 4e-6) << word;
  }
}

}  // namespace
}  // namespace breakeven
