#pragma once

#include <complex>
#include <cstdint>
#include <memory>

// pocketfft, run on one line in each lane of the widest vectors that the processor has.

namespace breakeven::detail::fft::cpu {

/// Where lines lie, in elements. Rows have a `step` of 1, and columns a `pitch` of 1.
template <class Element>
struct Lines {
  Element* first;
  std::int64_t pitch;  ///< From a line to the next.
  std::int64_t step = 1;

  [[nodiscard]] Element* line(std::int64_t index) const { return first + index * pitch; }
  [[nodiscard]] Lines from(std::int64_t index) const { return {line(index), pitch, step}; }
  // NOLINTNEXTLINE(google-explicit-constructor): as for pointers.
  operator Lines<const Element>() const { return {first, pitch, step}; }
};

/// As many lines as a vector has lanes, or fewer. Source and target may be the same.
template <class T>
struct Group {
  const void* factors;  ///< From `Kernels::factorize`.
  std::int64_t length;
  std::int64_t count;
  Lines<const std::complex<T>> source;
  Lines<std::complex<T>> target;
  bool is_backward;
  T scale;
  /// If given, element `k` of each result is multiplied by `shared_twiddles[k]` and by its lane of
  /// the `k`-th pair of vectors, real and imaginary, in `lane_twiddles`.
  const std::complex<T>* shared_twiddles = nullptr;
  const T* lane_twiddles = nullptr;
};

/// Tables hold the factors of the forward direction, and `is_backward` conjugates them.
template <class T>
struct Kernels {
  using Complex = std::complex<T>;

  std::int64_t lane_count;
  std::shared_ptr<const void> (*factorize)(std::int64_t length);
  void (*transform)(const Group<T>& group);

  void (*multiply)(const Complex* source, const Complex* factors, Complex* target,
                   std::int64_t count, bool is_backward);

  /// Converts between the spectrum of `2 * half` reals and that of the `half` complex numbers that
  /// they pair up to. Does elements `k` and `half - k`, for `0 < first <= k < last <= half / 2 +
  /// 1`. `twiddles[k]` is `-i * exp(-pi * i * k / half)`.
  void (*untangle)(const Complex* source, const Complex* twiddles, Complex* target,
                   std::int64_t half, std::int64_t first, std::int64_t last, bool is_backward);
};

template <class T>
const Kernels<T>& kernels();

/// The powers of `exp(-2 * pi * i / order)`, from 0 to `order - 1`.
class Roots {
 public:
  explicit Roots(std::int64_t order);
  std::complex<double> operator[](std::int64_t power) const;

 private:
  std::shared_ptr<const void> tables_;
};

/// Returns pocketfft's guess at the time that `length` takes when split into its prime factors.
double factored_cost(std::int64_t length);

}  // namespace breakeven::detail::fft::cpu
