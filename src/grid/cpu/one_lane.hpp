#pragma once

#include <algorithm>
#include <cmath>

#include "array/portable/scalar_types.hpp"

namespace breakeven::detail::grid::cpu {

/// A vector of one number, for a row's ends and for processors without the vectors that we use.
/// Highway's own fallback neither fuses a multiplication and an addition nor rounds float16 right.
template <class T>
struct OneLane {
  static constexpr int kCount = 1;
  static constexpr int kRowsAtOnce = 1;
  using Vector = T;

  static T repeat(T value) { return value; }
  static T load(const T* from) { return *from; }
  static void store(T x, T* to) { *to = x; }
  static T fma(T a, T b, T c) { return std::fma(a, b, c); }
  static T clamp(T x) { return x > 0 ? std::min<T>(x, 1) : 0; }
  static T rotate(T x, int /*distance*/) { return x; }
  static T round_to_half(T x) { return portable::widen(portable::round_to_float16(x)); }
};

}  // namespace breakeven::detail::grid::cpu
