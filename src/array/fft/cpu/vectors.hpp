#pragma once

#include <cstddef>
#include <cstring>
#include <utility>

// Every function here ends up inside one that is compiled for its vectors' instruction set. Those
// that return a vector must, even unoptimised: the registers that return it differ between sets.
#pragma GCC diagnostic ignored "-Wpsabi"

namespace breakeven::detail::fft::cpu {

/// The compiler's own vectors, which unlike Highway's have the operators that pocketfft uses.
template <class T, int size_bytes>
struct Vectors {
  using Vector [[gnu::vector_size(size_bytes)]] = T;
  static constexpr int kLaneCount = size_bytes / sizeof(T);

  [[gnu::always_inline]] static Vector load(const void* from) {
    Vector x;
    std::memcpy(&x, from, sizeof(x));
    return x;
  }
  static void store(const Vector& x, void* to) { std::memcpy(to, &x, sizeof(x)); }

  /// Lane `i` of the result is lane `first + step * i` of `low` followed by `high`.
  template <int first, int step>
  [[gnu::always_inline]] static Vector pick(const Vector& low, const Vector& high) {
    return pick<first, step>(low, high, Lanes());
  }

  /// Interleaves the lower (0) or upper (1) halves.
  template <int half>
  [[gnu::always_inline]] static Vector zip(const Vector& even, const Vector& odd) {
    return zip<half>(even, odd, Lanes());
  }

  static void transpose(Vector (&rows)[kLaneCount]) {
#pragma GCC unroll 4
    for (int round = 1; round < kLaneCount; round *= 2) {
      Vector zipped[kLaneCount];
#pragma GCC unroll 8
      for (int row = 0; row < kLaneCount / 2; ++row) {
        zipped[2 * row] = zip<0>(rows[row], rows[row + kLaneCount / 2]);
        zipped[2 * row + 1] = zip<1>(rows[row], rows[row + kLaneCount / 2]);
      }
#pragma GCC unroll 16
      for (int row = 0; row < kLaneCount; ++row) rows[row] = zipped[row];
    }
  }

 private:
  using Lanes = std::make_integer_sequence<int, kLaneCount>;

  template <int first, int step, int... lane>
  [[gnu::always_inline]] static Vector pick(const Vector& low, const Vector& high,
                                            std::integer_sequence<int, lane...> /*lanes*/) {
    return __builtin_shufflevector(low, high, (first + step * lane)...);
  }

  template <int half, int... lane>
  [[gnu::always_inline]] static Vector zip(const Vector& even, const Vector& odd,
                                           std::integer_sequence<int, lane...> /*lanes*/) {
    return __builtin_shufflevector(even, odd,
                                   (half * kLaneCount / 2 + lane / 2 + lane % 2 * kLaneCount)...);
  }
};

}  // namespace breakeven::detail::fft::cpu
