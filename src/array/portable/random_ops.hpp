#pragma once

#include "array/portable/scalar_ops.hpp"

// The ops behind `random::Generator`. Users store seeds, so no result may ever change by a bit.
// They use only arithmetic that IEEE 754 defines exactly, and so agree on every device.

namespace breakeven::portable {

// Philox4x32-10, of Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3".
constexpr int kPhiloxRoundCount = 10;
constexpr uint32_t kPhiloxFirstFactor = 0xD2511F53;
constexpr uint32_t kPhiloxSecondFactor = 0xCD9E8D57;
constexpr uint32_t kPhiloxFirstKeyStep = 0x9E3779B9;
constexpr uint32_t kPhiloxSecondKeyStep = 0xBB67AE85;

struct WordPair {
  uint64_t low;
  uint64_t high;
};

inline uint32_t low_half(uint64_t word) { return static_cast<uint32_t>(word); }
inline uint32_t high_half(uint64_t word) { return static_cast<uint32_t>(word >> 32); }

inline WordPair philox(WordPair counter, uint64_t key) {
  uint32_t a = low_half(counter.low);
  uint32_t b = high_half(counter.low);
  uint32_t c = low_half(counter.high);
  uint32_t d = high_half(counter.high);
  for (uint32_t round = 0; round < kPhiloxRoundCount; ++round) {
    const uint64_t first = uint64_t{a} * kPhiloxFirstFactor;
    const uint64_t second = uint64_t{c} * kPhiloxSecondFactor;
    a = high_half(second) ^ b ^ (low_half(key) + round * kPhiloxFirstKeyStep);
    b = low_half(second);
    c = high_half(first) ^ d ^ (high_half(key) + round * kPhiloxSecondKeyStep);
    d = low_half(first);
  }
  return {uint64_t{b} << 32 | a, uint64_t{d} << 32 | c};
}

inline uint64_t random_word(uint64_t position, uint64_t stream, uint64_t key) {
  const WordPair block = philox({position / 2, stream}, key);
  return position % 2 == 0 ? block.low : block.high;
}

inline WordPair full_product(uint64_t a, uint64_t b) {
#ifdef __CUDACC_RTC__
  return {a * b, __umul64hi(a, b)};
#else
  const __uint128_t product = __uint128_t{a} * b;
  return {static_cast<uint64_t>(product), static_cast<uint64_t>(product >> 64)};
#endif
}

/// Up to this limit, one word makes an integer with a relative bias of at most 2^-32.
constexpr uint64_t kLargestOneWordLimit = 0xFFFFFFFF;

/// Scales the fraction 0.(word)(extra) to a number from 0 to `limit`, inclusive.
inline uint64_t random_integer(uint64_t word, uint64_t extra, uint64_t limit) {
  const uint64_t count = limit + 1;
  const WordPair scaled = full_product(word, count);
  if (limit <= kLargestOneWordLimit) return scaled.high;
  if (count == 0) return word;
  const bool carries = scaled.low + full_product(extra, count).high < scaled.low;
  return scaled.high + (carries ? 1 : 0);
}

/// The coefficients start with the constant one.
template <class T, class... Higher>
inline T power_series(T x, double coefficient, Higher... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return static_cast<T>(coefficient);
  } else {
    return power_series(x, higher...) * x + static_cast<T>(coefficient);
  }
}

/// The logarithm of a positive normal number, from the series of atanh. Libraries' results differ.
template <class T>
inline T repeatable_log(T x) {
  constexpr bool kIsDouble = sizeof(T) == 8;
  constexpr int kFractionBits = kIsDouble ? 52 : 23;
  // x = mantissa * 2^exponent, with the mantissa between sqrt(1/2) and sqrt(2).
  const Bits<T> one = bits_of(T{1});
  const Bits<T> field =
      (bits_of(x) + one - bits_of(static_cast<T>(0.7071067811865476))) >> kFractionBits;
  const T mantissa = bit_cast<T>(bits_of(x) + one - (field << kFractionBits));
  const T exponent = static_cast<T>(static_cast<int32_t>(field) - (kIsDouble ? 1023 : 127));
  const T ratio = (mantissa - 1) / (mantissa + 1);
  const T series = kIsDouble ? power_series(ratio * ratio, 2.0, 2.0 / 3, 2.0 / 5, 2.0 / 7, 2.0 / 9,
                                            2.0 / 11, 2.0 / 13, 2.0 / 15, 2.0 / 17, 2.0 / 19)
                             : power_series(ratio * ratio, 2.0, 2.0 / 3, 2.0 / 5, 2.0 / 7);
  return exponent * static_cast<T>(0.6931471805599453) + ratio * series;
}

template <class T>
struct Ratio {
  T numerator;
  T denominator;
};

// The three pieces of the normal quantile in Wichura's algorithm AS 241, for both precisions.

inline Ratio<float> central_quantile(float x) {
  return {power_series(x, 3.3871327179, 50.434271938, 159.29113202, 59.109374720),
          power_series(x, 1.0, 17.895169469, 78.757757664, 67.187563600)};
}

inline Ratio<float> near_quantile(float x) {
  return {power_series(x, 1.4234372777, 2.7568153900, 1.3067284816, 0.17023821103),
          power_series(x, 1.0, 0.73700164250, 0.12021132975)};
}

inline Ratio<float> far_quantile(float x) {
  return {power_series(x, 6.6579051150, 3.0812263860, 0.42868294337, 0.017337203997),
          power_series(x, 1.0, 0.24197894225, 0.012258202635)};
}

inline Ratio<double> central_quantile(double x) {
  return {power_series(x, 3.3871328727963666080, 133.14166789178437745, 1971.5909503065514427,
                       13731.693765509461125, 45921.953931549871457, 67265.770927008700853,
                       33430.575583588128105, 2509.0809287301226727),
          power_series(x, 1.0, 42.313330701600911252, 687.18700749205790830, 5394.1960214247511077,
                       21213.794301586595867, 39307.895800092710610, 28729.085735721942674,
                       5226.4952788528545610)};
}

inline Ratio<double> near_quantile(double x) {
  return {
      power_series(x, 1.42343711074968357734, 4.63033784615654529590, 5.76949722146069140550,
                   3.64784832476320460504, 1.27045825245236838258, 2.41780725177450611770e-1,
                   2.27238449892691845833e-2, 7.74545014278341407640e-4),
      power_series(x, 1.0, 2.05319162663775882187, 1.67638483018380384940,
                   6.89767334985100004550e-1, 1.48103976427480074590e-1, 1.51986665636164571966e-2,
                   5.47593808499534494600e-4, 1.05075007164441684324e-9)};
}

inline Ratio<double> far_quantile(double x) {
  return {
      power_series(x, 6.65790464350110377720, 5.46378491116411436990, 1.78482653991729133580,
                   2.96560571828504891230e-1, 2.65321895265761230930e-2, 1.24266094738807843860e-3,
                   2.71155556874348757815e-5, 2.01033439929228813265e-7),
      power_series(x, 1.0, 5.99832206555887937690e-1, 1.36929880922735805310e-1,
                   1.48753612908506148525e-2, 7.86869131145613259100e-4, 1.84631831751005468180e-5,
                   1.42151175831644588870e-7, 2.04426310338993978564e-15)};
}

/// The share of the distribution beyond a word's variate. Floats are dense near zero, so both tails
/// keep all of the word's bits.
template <class T>
inline T share_beyond(T word) {
  return magnitude(word) * static_cast<T>(0x1p-64);
}

template <class T>
inline bool is_in_tail(T word) {
  return share_beyond(word) < static_cast<T>(0.075);
}

template <class T>
inline T central_normal(T word) {
  const T inner = T{0.5} - share_beyond(word);
  const Ratio<T> quantile = central_quantile(static_cast<T>(0.180625) - inner * inner);
  return portable::copysign(quantile.numerator * inner / quantile.denominator, word);
}

template <class T>
inline T tail_normal(T word) {
  const T depth = portable::sqrt(-repeatable_log(share_beyond(word)));
  const Ratio<T> quantile =
      depth <= 5 ? near_quantile(depth - static_cast<T>(1.6)) : far_quantile(depth - 5);
  return portable::copysign(quantile.numerator / quantile.denominator, word);
}

template <class T>
inline T random_normal(T word) {
  return is_in_tail(word) ? tail_normal(word) : central_normal(word);
}

}  // namespace breakeven::portable
