#pragma once

#include <array>

// The constants of the vectorised functions. Polynomials start at the highest power, and are Remez
// fits that minimise the relative error of the function named.

namespace breakeven::detail::cpu {

template <class T>
struct MathConstants;

template <>
struct MathConstants<float> {
  static constexpr int kFractionBits = 23;
  /// Adding this to a small number rounds it, and leaves the integer in the lowest bits.
  static constexpr float kRounder = 0x1.8p23F;

  /// Each is the sum of its parts.
  static constexpr std::array kHalfPi{0x1.921fb6p0F, -0x1.777a5cp-25F, -0x1.ee59dap-50F};
  static constexpr std::array kLogOfTwo{0x1.62e430p-1F, -0x1.05c610p-29F};

  /// sin(r) = r + r^3 P(r^2) and cos(r) = 1 + r^2 P(r^2), for |r| <= 0.79.
  static constexpr std::array kSine{-0.00019511458F, 0.008332133F, -0.16666654F};
  static constexpr std::array kCosine{2.43786e-05F, -0.0013886628F, 0.04166662F, -0.5F};
  /// expm1(r) = r + r^2 P(r), for |r| <= 0.347.
  static constexpr std::array kExponential{0.0013882505F, 0.008366596F, 0.0416672F, 0.16666543F,
                                           0.49999997F};

  /// Up to here, `kHalfPi` has enough bits to reduce an angle.
  static constexpr float kLargestAngle = 0x1p15F;
  /// Up to here, exp(x) and exp(-x) are normal numbers.
  static constexpr float kLargestExponent = 87;
  /// From here on, tanh(x) rounds to 1.
  static constexpr float kTanhSaturation = 10;
  /// Up to here, x * x is finite.
  static constexpr float kLargestSquarable = 1e19F;
};

template <>
struct MathConstants<double> {
  static constexpr int kFractionBits = 52;
  static constexpr double kRounder = 0x1.8p52;

  static constexpr std::array kHalfPi{0x1.921fb54442d18p0, 0x1.1a62633145c07p-54,
                                      -0x1.f1976b7ed8fbcp-110};
  static constexpr std::array kLogOfTwo{0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56};

  static constexpr std::array kSine{1.5894318929191038e-10, -2.5050715567836534e-08,
                                    2.755731342111514e-06,  -0.00019841269829028993,
                                    0.008333333333321442,   -0.16666666666666627};
  static constexpr std::array kCosine{-1.1351890795991876e-11,
                                      2.0875554077849495e-09,
                                      -2.755731289689535e-07,
                                      2.48015872832464e-05,
                                      -0.0013888888888860358,
                                      0.041666666666666456,
                                      -0.5};
  static constexpr std::array kExponential{
      2.5053780537150238e-08, 2.7626192935093165e-07, 2.755740793690002e-06, 2.4801504903603066e-05,
      0.00019841269718181732, 0.0013888888931853768,  0.00833333333339006,   0.041666666666575945,
      0.16666666666666588,    0.5000000000000006};

  static constexpr double kLargestAngle = 0x1p30;
  static constexpr double kLargestExponent = 708;
  static constexpr double kTanhSaturation = 20;
  static constexpr double kLargestSquarable = 1e154;
};

}  // namespace breakeven::detail::cpu
