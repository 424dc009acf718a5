#pragma once

#include <complex>
#include <cstdint>
#include <memory>
#include <vector>

#include "array/fft/cpu/kernels.hpp"

namespace breakeven::detail::fft::cpu {

/// How lines of one length are brought into the form that the kernels take. The choice never
/// depends on the number of threads, and so neither do the results.
enum class Method : std::uint8_t {
  lanes,   ///< A line in each lane.
  matrix,  ///< A line is a matrix, whose columns and then rows fill the lanes and the threads.
  chirp,   ///< Bluestein's convolution, for lengths with a large prime factor.
  paired,  ///< An even number of reals, as half as many complex numbers.
  widened  ///< An odd number of reals, as complex numbers.
};

template <class T>
struct Plan {
  using Complex = std::complex<T>;

  [[nodiscard]] std::int64_t size_bytes() const;
  /// How many lines are best done together.
  [[nodiscard]] std::int64_t lines_at_once() const;

  Method method = Method::lanes;
  std::int64_t length = 0;
  std::shared_ptr<const void> factors;
  /// For a matrix, that of its columns; else that of the complex lines that stand in for these.
  std::shared_ptr<const Plan> inner;
  std::shared_ptr<const Plan> rows;
  std::vector<Complex> twiddles;
  std::vector<T> lane_twiddles;
  std::vector<Complex> chirp_spectrum;
};

/// What a plan is for.
struct Need {
  std::int64_t length = 0;
  bool is_real = false;
  bool has_many_lines = false;  ///< Enough to fill the lanes.
  bool is_for_columns = false;  ///< Then the method is `lanes`.

  bool operator==(const Need&) const = default;
};

template <class T>
std::shared_ptr<const Plan<T>> plan_for(const Need& need);

/// Says whether `length` has a prime factor so large that the chirp is faster.
bool is_awkward(std::int64_t length);

}  // namespace breakeven::detail::fft::cpu
