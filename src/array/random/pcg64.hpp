#pragma once

#include <cstdint>

#include "core/host_device.hpp"

// O'Neill's PCG XSL RR 128/64, which is behind `numpy.random.default_rng`.

namespace breakeven::detail {

/// A linear congruential generator, so it can skip any distance in logarithmic time.
struct Pcg64 {
  using Word = __uint128_t;
  static constexpr Word kMultiplier = Word{0x2360ed051fc65da4} << 64 | 0x4385df649fccf645;

  Word state;
  Word increment;

  BREAKEVEN_HOST_DEVICE void skip(std::uint64_t count) {
    // A step taken twice is again a product and a sum.
    Word factor = kMultiplier;
    for (Word addend = increment; count > 0; count /= 2) {
      if (count % 2 == 1) state = state * factor + addend;
      addend *= factor + 1;
      factor *= factor;
    }
  }

  /// Returns a number in [0, 1).
  BREAKEVEN_HOST_DEVICE double next() {
    state = state * kMultiplier + increment;
    const auto folded = static_cast<std::uint64_t>(state ^ state >> 64);
    const auto turn = static_cast<unsigned>(state >> 122);
    const std::uint64_t bits = folded >> turn | folded << (-turn & 63U);
    return static_cast<double>(static_cast<std::int64_t>(bits >> 11)) * 0x1p-53;
  }
};

/// An index is one run of consecutive numbers.
struct DrawPcg64 {
  Pcg64 start;
  double* target;
  std::int64_t count;
  std::int64_t run_length;

  BREAKEVEN_HOST_DEVICE void operator()(std::int64_t index) const {
    const std::int64_t first = index * run_length;
    const std::int64_t last = first + run_length < count ? first + run_length : count;
    Pcg64 generator = start;
    generator.skip(static_cast<std::uint64_t>(first));
    for (std::int64_t at = first; at < last; ++at) target[at] = generator.next();
  }
};

}  // namespace breakeven::detail
