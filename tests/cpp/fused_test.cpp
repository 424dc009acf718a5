#include "breakeven/fused.hpp"

#include "support.hpp"

namespace breakeven::test {
namespace {

const auto kDamp = [](auto x, auto rate) { return x * exp(-(rate * x) * x) + where(x > 0, 1, x); };

Symbol twice(const Symbol& x) { return 2 * x; }

class FusedFunction : public WithSimulatedDevice {};

TEST_F(FusedFunction, GivesTheBitsOfThePlainFunction) {
  const Fused damp = fused(kDamp);
  for (const Device device : {Device(), Device::cpu(), simulated}) {
    for (const std::size_t count : {0, 1, 700, 50'000}) {
      for (const DType dtype : {DType::float32, DType::float64, DType::float16, DType::int32}) {
        const Array x = astype(asarray(random_floats(count), device), dtype);
        const Array backwards = x[{Slice{.step = -2}}];
        EXPECT_EQ(damp(x, 0.1).dtype(), kDamp(x, 0.1).dtype());
        EXPECT_EQ(damp(x, 0.1).device(), device);
        EXPECT_EQ(damp(x, 0.1).to_vector<double>(), kDamp(x, 0.1).to_vector<double>());
        EXPECT_EQ(damp(backwards, 3).to_vector<double>(), kDamp(backwards, 3).to_vector<double>());
        EXPECT_EQ(damp(x, abs(x)).to_vector<double>(), kDamp(x, abs(x)).to_vector<double>());
      }
    }
  }
}

TEST_F(FusedFunction, BroadcastsAndReportsErrorsAsTheOpsDo) {
  const Fused plus = fused([](auto x, auto y) { return x + y; });
  EXPECT_EQ(plus(ones({2, 1}), ones({3})).shape(), (Shape{2, 3}));
  EXPECT_EQ(plus(1, 2).item<int>(), 3);
  EXPECT_THROW((void)plus(ones({2}), ones({3})), ShapeError);
  EXPECT_THROW((void)plus(ones({2}, DType::int8), 300), OverflowError);
  EXPECT_THROW((void)plus(ones({2})), TypeError);
}

TEST_F(FusedFunction, TakesPlainFunctionsAndResultsThatAreArguments) {
  EXPECT_EQ(fused(twice)(ones({2})).to_vector<int>(), (std::vector{2, 2}));
  const Fused second = fused([](auto /*x*/, auto y) { return y; });
  EXPECT_EQ(second(1, ones({3})).size(), 3);
  EXPECT_EQ(second(ones({3}), 5).item<int>(), 5);
}

TEST_F(FusedFunction, RefusesASymbolOfAnotherFunction) {
  static_assert(!std::is_constructible_v<bool, Symbol>);
  static std::optional<Symbol> kept;
  (void)fused([](auto x) { return kept.emplace(x); });
  EXPECT_THROW((void)fused([](auto x) { return x + *kept; }), ValueError);
}

}  // namespace
}  // namespace breakeven::test
