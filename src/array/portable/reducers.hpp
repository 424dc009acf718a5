#pragma once

#include "array/portable/scalar_ops.hpp"

// A reducer lifts each value to a `State`, combines states in any order, and finishes the last one
// into a `Total`. States are trivial and have one layout on every device, so that a reduction may
// start on one device and finish on another.

namespace breakeven::portable {

/// Single precision is accumulated in double.
template <class T>
using Accumulator = Choose<kIsComplex<T>, complex128_t, Choose<kIsFloat<T>, double, T>>;

template <class T>
struct Sum {
  using State = Accumulator<T>;
  using Total = T;

  static State identity() { return State{}; }
  static State lift(T value, int64_t /*position*/) { return cast<State>(value); }
  static State combine(State a, State b) { return portable::add(a, b); }

  static Total finish(State state, [[maybe_unused]] double divisor) {
    if constexpr (kIsComplex<T>) {
      return cast<T>(State{state.re / divisor, state.im / divisor});
    } else if constexpr (kIsFloat<T>) {
      return cast<T>(state / divisor);
    } else {
      return state;
    }
  }
};

template <class T>
struct Prod {
  using State = Accumulator<T>;
  using Total = T;

  static State identity() { return cast<State>(1); }
  static State lift(T value, int64_t /*position*/) { return cast<State>(value); }
  static State combine(State a, State b) { return portable::multiply(a, b); }
  static Total finish(State state, double /*divisor*/) { return cast<T>(state); }
};

/// Finds the largest or smallest value. Its state is a rank: a signed integer that grows as the
/// value gets better, with NaN best of all and -0 below +0. Ranks are totally ordered, so no
/// result depends on the order of combining, and the loops are integer maxima.
template <class T, bool seeks_largest>
struct Extreme {
  using State = Choose<sizeof(T) <= 2, Choose<sizeof(T) == 1, int8_t, int16_t>,
                       Choose<sizeof(T) == 4, int32_t, int64_t>>;
  using Total = T;

  static State identity() { return static_cast<State>(kSignBit<T>); }

  static State lift(T value, int64_t /*position*/) {
    const State rank = oriented(ordered(bit_cast<State>(value)));
    // The highest rank for NaN, else the lowest. A conditional would keep folds from vectorising.
    const auto least_rank = static_cast<State>(-static_cast<State>(is_nan(value)) ^ identity());
    return combine(rank, least_rank);
  }

  static State combine(State a, State b) { return a > b ? a : b; }

  static Total finish(State state, double /*divisor*/) {
    const State bits = ordered(oriented(state));
    if constexpr (kIsFloat<T>) {
      return is_nan(bit_cast<T>(bits)) ? not_a_number<T>() : bit_cast<T>(bits);
    } else {
      return static_cast<T>(bits);
    }
  }

 private:
  /// Makes the bits of a `T` compare as signed integers. Like `oriented`, it is its own inverse.
  static State ordered(State bits) {
    if constexpr (kIsFloat<T>) return bits < 0 ? bits ^ bitwise_invert(identity()) : bits;
    return kIsSignedInteger<T> ? bits : bitwise_xor(bits, identity());
  }

  static State oriented(State order) { return seeks_largest ? order : bitwise_invert(order); }
};

/// Finds the position of the first largest or smallest value, or of the first NaN.
template <class T, bool seeks_largest>
struct FirstExtreme {
  struct State {
    int64_t rank;
    int64_t position;
  };
  using Total = int64_t;

  /// Adding zero turns -0 into +0, so that the two tie.
  static auto rank_of(T value) { return Extreme<T, seeks_largest>::lift(add(value, T{}), 0); }

  static State identity() { return {static_cast<int64_t>(kSignBit<int64_t>), 0x7fffffffffffffff}; }
  static State lift(T value, int64_t position) { return {rank_of(value), position}; }

  static State combine(State a, State b) {
    return a.rank > b.rank || (a.rank == b.rank && a.position < b.position) ? a : b;
  }

  static Total finish(State state, double /*divisor*/) { return state.position; }
};

template <class T>
using Min = Extreme<T, false>;
template <class T>
using Max = Extreme<T, true>;
template <class T>
using ArgMin = FirstExtreme<T, false>;
template <class T>
using ArgMax = FirstExtreme<T, true>;

}  // namespace breakeven::portable
