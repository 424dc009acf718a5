#pragma once

#include <cstdint>
#include <optional>

#include "breakeven/array.hpp"

// Convolution and correlation, with the meanings of scipy.signal.

namespace breakeven::signal {

/// Which part of the result is returned.
enum class Mode : std::uint8_t {
  full,   ///< Wherever the arrays overlap.
  same,   ///< The middle, as large as the first array.
  valid,  ///< Where one array lies within the other.
};

/// What lies beyond the ends of the first array.
enum class Boundary : std::uint8_t {
  fill,  ///< `Options::fill_value`.
  wrap,  ///< The other end.
  symm,  ///< Its mirror image, which repeats the last element.
};

/// `automatic` takes the one that is predicted to be faster, but never lets NaN or infinity spread
/// further than `direct` does. Integers too large to come out exactly are always summed directly.
enum class Method : std::uint8_t { automatic, direct, fft };

struct Options {
  Mode mode = Mode::full;
  Method method = Method::automatic;
  /// The axes to convolve, by default all. The others are a batch, and broadcast.
  std::optional<Shape> axes = {};
  Boundary boundary = Boundary::fill;
  Scalar fill_value = 0;
};

/// Return the convolution of `x1` and `x2`, or their correlation, which reverses and conjugates
/// `x2`. The dtypes promote; integers are exact, and wrap around as in a sum of products.
///
/// @throws ShapeError if the numbers of axes differ and `axes` is absent, the batches do not
///         broadcast, a convolved axis is empty, more than three are padded with anything but
///         zeros, or neither array lies within the other for `Mode::valid`.
///
/// Cost: O(results * taps) directly, and O(results * log(taps)) by transforms.
[[nodiscard]] Array convolve(const Array& x1, const Array& x2, const Options& options = {});
[[nodiscard]] Array correlate(const Array& x1, const Array& x2, const Options& options = {});

/// The same, but `axes` defaults to the last two. As in SciPy, `correlate2d` takes the middle one
/// element later along an axis where the length of `x2` is even.
[[nodiscard]] Array convolve2d(const Array& x1, const Array& x2, const Options& options = {});
[[nodiscard]] Array correlate2d(const Array& x1, const Array& x2, const Options& options = {});

}  // namespace breakeven::signal
