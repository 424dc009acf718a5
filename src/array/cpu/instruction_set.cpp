#include "array/cpu/instruction_set.hpp"

#include <fmt/format.h>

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
};

// In the order of `InstructionSet`.
constexpr std::array<Candidate, 4> kCandidates{{
    {InstructionSet::baseline, "baseline", "baseline"},
    {InstructionSet::neon, "neon", "NEON"},
    {InstructionSet::avx2, "avx2", "AVX2"},
    {InstructionSet::avx512, "avx512", "AVX-512"},
}};

/// Highway could tell, but loading its library times the clock for milliseconds in every process.
bool is_supported(InstructionSet set) {
#if defined(__x86_64__)
  __builtin_cpu_init();
  const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                        __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
  if (set == InstructionSet::avx2) return has_avx2;
  if (set == InstructionSet::avx512) {
    return has_avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
           __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
  }
#elif defined(__aarch64__)
  if (set == InstructionSet::neon) return true;
#endif
  return set == InstructionSet::baseline;
}

InstructionSet choose_instruction_set() {
  const char* variable = std::getenv("BREAKEVEN_SIMD");  // NOLINT(concurrency-mt-unsafe)
  const std::string_view cap =
      variable == nullptr || *variable == '\0' ? kCandidates.back().setting : variable;

  InstructionSet best = InstructionSet::baseline;
  for (const Candidate& candidate : kCandidates) {
    if (is_supported(candidate.set)) best = candidate.set;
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
