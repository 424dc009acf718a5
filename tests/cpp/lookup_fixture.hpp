#pragma once

#include <optional>
#include <string>

#include "lookup_ways.hpp"
#include "paths/cpu/resolver.hpp"

namespace breakeven::test::lookups {

/// Runs a test for each way to look up paths, which its parameter names.
class EveryWay : public WithSimulatedDevice, public ::testing::WithParamInterface<std::string> {
 public:
  static auto ways() {
    return ::testing::Values("single", "list", "packed", "planned", "async", "baseline_single",
                             "baseline_list", "simulated", "emulated", "cuda", "webgpu");
  }
  static std::string name_of(const ::testing::TestParamInfo<std::string>& info) {
    return info.param;
  }

 protected:
  void SetUp() override {
    WithSimulatedDevice::SetUp();
    if (GetParam() == "planned") outer_limit_ = detail::set_immediate_limit(-1);
    if (GetParam() != "cuda" && GetParam() != "webgpu") return;
    const std::string problem = detail::backend_for(device()).describe().problem;
    if (!problem.empty()) GTEST_SKIP() << problem;
  }

  void TearDown() override {
    if (outer_limit_) detail::set_immediate_limit(*outer_limit_);
    WithSimulatedDevice::TearDown();
  }

  /// Where this way keeps its arrays.
  [[nodiscard]] Device device() const {
    if (GetParam() == "cuda") return Device(DeviceKind::cuda);
    if (GetParam() == "webgpu") return Device(DeviceKind::webgpu);
    if (GetParam() == "planned") return Device::cpu();
    return GetParam() == "simulated" ? simulated : Device();
  }

  [[nodiscard]] static Answers ask(const paths::Index& index, const paths::PackedPaths& paths,
                                   bool follows = true) {
    return (GetParam() == "emulated" ? emulate_lookup(index, paths, follows)
                                     : index.lookup(paths, {follows}))
        .to_vector<std::int64_t>();
  }

  [[nodiscard]] Answers ask(const paths::Index& index, const Paths& paths,
                            bool follows = true) const {
    const std::string& way = GetParam();
    if (way == "list") return index.lookup(views_of(paths), {follows}).to_vector<std::int64_t>();
    if (way == "async") {
      return index.lookup_async(views_of(paths), {follows}).result().to_vector<std::int64_t>();
    }
    Answers answers;
    if (way == "single") {
      for (const std::string& path : paths) answers.push_back(index.lookup(path, follows));
    } else if (way.starts_with("baseline")) {
      const detail::paths::cpu::Resolver resolver(paths::IndexAccess::image(index),
                                                  detail::cpu::InstructionSet::baseline);
      if (way == "baseline_single") {
        for (const std::string& path : paths) answers.push_back(resolver.resolve(path, follows));
      } else {
        answers.resize(paths.size());
        resolver.resolve(resolver.tree(), views_of(paths), follows, answers.data());
      }
    } else {
      answers = ask(index,
                    follows ? packed<std::int32_t>(paths, device(), 3)
                            : packed<std::int64_t>(paths, device()),
                    follows);
    }
    return answers;
  }

 private:
  std::optional<std::int64_t> outer_limit_;
};

}  // namespace breakeven::test::lookups
