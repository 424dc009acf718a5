#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <random>

#include "array/testing.hpp"
#include "breakeven/breakeven.hpp"
#include "devices/registry.hpp"
#include "runtime/cost_model.hpp"

namespace breakeven::test {

inline std::int64_t counter(const std::string& name) { return detail::counters().at(name); }

inline std::vector<float> random_floats(std::size_t count, unsigned seed = 1) {
  std::mt19937 engine(seed);
  std::uniform_real_distribution<float> distribution(-2, 2);
  std::vector<float> values(count);
  for (float& value : values) value = distribution(engine);
  return values;
}

/// Gives each test an empty cache and an untaught cost model.
class WithEmptyCache : public ::testing::Test {
 protected:
  void SetUp() override {
    std::string pattern = ::testing::TempDir() + "breakeven-XXXXXX";
    ASSERT_NE(mkdtemp(pattern.data()), nullptr);
    folder = pattern;
    setenv("BREAKEVEN_CACHE_DIR", (folder / "cache").c_str(), 1);
    detail::reset_costs(true);
  }

  void TearDown() override {
    detail::reset_costs(false);
    std::filesystem::remove_all(folder);
  }

  std::filesystem::path folder;
};

/// A machine with the CPU and the simulated device, idle, whose costs are their priors.
class WithSimulatedDevice : public WithEmptyCache {
 protected:
  void SetUp() override {
    WithEmptyCache::SetUp();
    detail::reset_costs(false);
    real_accelerators_ = detail::automatic_accelerators();
    for (detail::Backend* backend : real_accelerators_) detail::set_automatic(*backend, false);
    simulated = detail::simulate_device(true);
    detail::inject_fault("reset", 0);
  }

  void TearDown() override {
    detail::inject_fault("reset", 0);
    detail::simulate_device(false);
    for (detail::Backend* backend : real_accelerators_) detail::set_automatic(*backend, true);
    WithEmptyCache::TearDown();
  }

  /// Returns an array of the automatic device that only the simulated one holds.
  [[nodiscard]] Array on_device(const std::vector<float>& values) const {
    return asarray(values, simulated).to_device(Device());
  }

  Device simulated;

 private:
  std::vector<detail::Backend*> real_accelerators_;
};

}  // namespace breakeven::test
