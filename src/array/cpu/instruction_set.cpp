#include "array/cpu/instruction_set.hpp"

#include <fmt/format.h>
#include <hwy/targets.h>

#include <array>
#include <cstdlib>
#include <string_view>

#include "array/cpu/kernels.hpp"
#include "breakeven/errors.hpp"

namespace breakeven::detail::cpu {
namespace {

struct Candidate {
  InstructionSet set;
  std::string_view setting;
  std::string_view title;
  std::int64_t highway_target;
};

// In the order of `InstructionSet`.
constexpr std::array<Candidate, 4> kCandidates{{
    {InstructionSet::baseline, "baseline", "baseline", 0},
    {InstructionSet::neon, "neon", "NEON", HWY_NEON},
    {InstructionSet::avx2, "avx2", "AVX2", HWY_AVX2},
    {InstructionSet::avx512, "avx512", "AVX-512", HWY_AVX3},
}};

InstructionSet choose_instruction_set() {
  const char* variable = std::getenv("BREAKEVEN_SIMD");  // NOLINT(concurrency-mt-unsafe)
  const std::string_view cap =
      variable == nullptr || *variable == '\0' ? kCandidates.back().setting : variable;
  const std::int64_t supported = hwy::SupportedTargets();
  InstructionSet best = InstructionSet::baseline;
  for (const Candidate& candidate : kCandidates) {
    if ((supported & candidate.highway_target) != 0) best = candidate.set;
    if (candidate.setting == cap) return best;
  }
  throw ValueError(fmt::format(
      "BREAKEVEN_SIMD: \"{}\" is no instruction set. Use baseline, avx2, avx512 or neon.", cap));
}

}  // namespace

InstructionSet chosen_instruction_set() {
  static const InstructionSet chosen = choose_instruction_set();
  return chosen;
}

std::string instruction_set() {
  return std::string(kCandidates[static_cast<std::size_t>(chosen_instruction_set())].title);
}

}  // namespace breakeven::detail::cpu
