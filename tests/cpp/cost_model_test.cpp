#include <fstream>

#include "support.hpp"

namespace breakeven::detail {
namespace {

class CostModel : public test::WithEmptyCache {
 protected:
  static Activity activity(std::uint64_t signature = 1, double size = 1000) {
    return {&cpu_backend(), "test", signature, size, 1e-3};
  }

  static void observe_often(const Activity& activity, double seconds) {
    for (int run = 0; run < 100; ++run) observe(activity, seconds);
  }

  [[nodiscard]] std::filesystem::path cache_file() const {
    return std::filesystem::directory_iterator(folder / "cache" / "costs")->path();
  }
};

TEST_F(CostModel, StartsFromThePriorAndConvergesFromEitherSide) {
  EXPECT_EQ(predict_seconds(activity()), 1e-3);
  observe_often(activity(), 50e-3);
  EXPECT_NEAR(predict_seconds(activity()), 50e-3, 1e-4);
  observe_often(activity(), 2e-5);
  EXPECT_NEAR(predict_seconds(activity()), 2e-5, 1e-7);
}

TEST_F(CostModel, OneSlowRunMattersLittle) {
  observe_often(activity(), 1e-3);
  observe(activity(), 10.0);
  EXPECT_LT(predict_seconds(activity()), 1.5e-3);
}

TEST_F(CostModel, ThreeSlowRunsInARowAreTimedAndBelieved) {
  for (const double seconds : {0.5, 0.1, 0.2}) observe(activity(), seconds);
  EXPECT_NEAR(predict_seconds(activity()), 0.1, 1e-9);
  EXPECT_FALSE(is_due_for_timing(activity()));

  observe(activity(), 0.9);
  EXPECT_TRUE(is_due_for_timing(activity()));
  observe(activity(), 0.1);
  EXPECT_FALSE(is_due_for_timing(activity()));
  for (const double seconds : {0.9, 0.7}) observe(activity(), seconds);
  EXPECT_LT(predict_seconds(activity()), 0.15);
  observe(activity(), 0.8);
  EXPECT_NEAR(predict_seconds(activity()), 0.7, 1e-9);
}

TEST_F(CostModel, ShortSlowRunsAreBelievedOnlyOnceTheyOutlastWarming) {
  observe_often(activity(), 20e-6);
  for (int run = 0; run < 8; ++run) observe(activity(), 100e-6);
  EXPECT_LT(predict_seconds(activity()), 22e-6);
  for (int run = 0; run < 3; ++run) observe(activity(), 100e-6);
  EXPECT_NEAR(predict_seconds(activity()), 100e-6, 1e-9);
}

TEST_F(CostModel, AProbeOutlastsTheWarmingOfALoserThatIsFasterOnceWarm) {
  constexpr double kRivalSeconds = 25e-6;
  observe_often(activity(), 70e-6);
  int run_count = 0;
  for (int streak = 0; predict_seconds(activity()) > kRivalSeconds && run_count < 10'000;) {
    ++run_count;
    const double extra_seconds = predict_seconds(activity()) - kRivalSeconds;
    streak = is_due_for_probe(activity(), kRivalSeconds, extra_seconds) ? streak + 1 : 0;
    if (streak > 0) observe(activity(), streak <= 4 ? 70e-6 : 15e-6);
  }
  EXPECT_LT(run_count, 2000);
}

TEST_F(CostModel, ALoserByASlowSpellIsSoonTriedAgainAndThenRarely) {
  for (const double seconds : {20e-3, 20e-3, 20e-3, 60e-3, 60e-3, 60e-3})
    observe(activity(), seconds);
  const auto count_probes = [](int run_count) {
    int count = 0;
    for (int run = 0; run < run_count; ++run) count += is_due_for_probe(activity(), 40e-3, 20e-3);
    return count;
  };
  EXPECT_EQ(count_probes(4), 2);
  count_probes(100);
  EXPECT_LE(count_probes(100), 4);
}

TEST_F(CostModel, FollowsTheMiddleOfTimesThatScatter) {
  for (int round = 0; round < 50; ++round) {
    for (const double seconds : {0.9e-3, 1.1e-3, 1e-3}) observe(activity(), seconds);
  }
  EXPECT_NEAR(predict_seconds(activity()), 1e-3, 2e-5);
}

TEST_F(CostModel, NewWorkBorrowsFromItsFamilyAtTheSameSize) {
  observe_often(activity(1), 4e-3);
  EXPECT_NEAR(predict_seconds(activity(2)), 4e-3, 1e-4);
  EXPECT_EQ(predict_seconds(activity(2, 1e6)), 1e-3);
}

TEST_F(CostModel, ALoserIsProbedAgainAtASmallShareOfTheTime) {
  observe_often(activity(), 1e-2);
  int probe_count = 0;
  for (int run = 0; run < 10'000; ++run) probe_count += is_due_for_probe(activity(), 1e-3, 9e-3);
  EXPECT_GT(probe_count, 10);
  EXPECT_LT(probe_count * 9e-3, 0.03 * 10'000 * 1e-3);
}

TEST_F(CostModel, SettledCostsOutliveTheProcessAndColdOnesDoNot) {
  observe_often(activity(), 4e-3);
  observe(activity(1, 1e6), 1.0);
  save_costs();
  reset_costs(true);
  EXPECT_NEAR(predict_seconds(activity()), 4e-3, 1e-4);
  EXPECT_EQ(predict_seconds(activity(1, 1e6)), 1e-3);
}

TEST_F(CostModel, ADamagedCacheIsIgnored) {
  observe_often(activity(), 4e-3);
  save_costs();
  std::fstream(cache_file(), std::ios::in | std::ios::out | std::ios::binary) << "damage";
  reset_costs(true);
  EXPECT_EQ(predict_seconds(activity()), 1e-3);
}

TEST_F(CostModel, AnUnwritableCacheIsNamed) {
  std::ofstream(folder / "cache") << "a file is in the way";
  observe_often(activity(), 4e-3);
  EXPECT_THAT(save_costs, ::testing::ThrowsMessage<OSError>(::testing::HasSubstr("cache")));
}

}  // namespace
}  // namespace breakeven::detail
