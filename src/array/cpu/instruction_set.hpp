#pragma once

#include <cstdint>

namespace breakeven::detail::cpu {

enum class InstructionSet : std::uint8_t { baseline, neon, avx2, avx512 };

/// Returns the best set that this machine has and that `BREAKEVEN_SIMD` allows.
/// @throws ValueError if that variable names no set.
InstructionSet chosen_instruction_set();

/// Compiles a plain loop, and all that it calls, once for each instruction set. NEON needs no copy
/// of its own, being part of every arm64 processor.
template <auto loop>
struct Vectorized;

template <class... Arguments, void (*loop)(Arguments...)>
struct Vectorized<loop> {
  [[gnu::flatten]] static void baseline(Arguments... arguments) { loop(arguments...); }

#ifdef __x86_64__
  // FMA is left out: g++ 12 fuses complex products even under -ffp-contract=off.
  [[gnu::flatten, gnu::target("avx2,bmi,bmi2")]] static void avx2(Arguments... arguments) {
    loop(arguments...);
  }

  [[gnu::flatten, gnu::target("avx512f,avx512vl,avx512dq,avx512bw,bmi,bmi2")]] static void avx512(
      Arguments... arguments) {
    loop(arguments...);
  }
#endif

  /// AVX-512 brings FMA with it, so loops that multiply complex numbers stop at AVX2.
  template <bool allows_avx512 = true>
  static auto choose([[maybe_unused]] InstructionSet set) {
#ifdef __x86_64__
    if constexpr (allows_avx512) {
      if (set == InstructionSet::avx512) return &avx512;
    }
    if (set >= InstructionSet::avx2) return &avx2;
#endif
    return &baseline;
  }
};

}  // namespace breakeven::detail::cpu

/// Tells the compiler that the next loop's iterations do not depend on each other.
#ifdef __clang__
#define BREAKEVEN_INDEPENDENT_ITERATIONS _Pragma("clang loop vectorize(assume_safety)")
#else
#define BREAKEVEN_INDEPENDENT_ITERATIONS _Pragma("GCC ivdep")
#endif
