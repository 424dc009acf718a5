#pragma once

#include <cstdint>
#include <optional>

#include "breakeven/array.hpp"

// Discrete Fourier transforms of any length, with NumPy's rules. The input is never changed.
//
// float16, bfloat16, float32 and complex64 are transformed in single precision, and all else in
// double. The error's norm is a few epsilon times the result's. Cost: O(size * log(length)).
//
// All throw `AxisError` for an axis that does not exist and `ValueError` for a length below 1.

namespace breakeven::fft {

/// Which direction divides by the number of points. With `ortho`, both divide by its square root.
enum class Norm : std::uint8_t { backward, ortho, forward };

/// Transform one axis, cut or padded with zeros to `length`.
[[nodiscard]] Array fft(const Array& x, std::optional<std::int64_t> length = {},
                        std::int64_t axis = -1, Norm norm = Norm::backward);
[[nodiscard]] Array ifft(const Array& x, std::optional<std::int64_t> length = {},
                         std::int64_t axis = -1, Norm norm = Norm::backward);

/// Returns the `length / 2 + 1` frequencies that are not negative.
/// @throws TypeError if `x` is complex.
[[nodiscard]] Array rfft(const Array& x, std::optional<std::int64_t> length = {},
                         std::int64_t axis = -1, Norm norm = Norm::backward);

/// Undoes `rfft`. `length` is the result's, by default `2 * (m - 1)` for `m` frequencies. Imaginary
/// parts that no real signal has are ignored.
[[nodiscard]] Array irfft(const Array& x, std::optional<std::int64_t> length = {},
                          std::int64_t axis = -1, Norm norm = Norm::backward);

/// The real spectrum of a signal with Hermitian symmetry, given by its first half, and the inverse.
[[nodiscard]] Array hfft(const Array& x, std::optional<std::int64_t> length = {},
                         std::int64_t axis = -1, Norm norm = Norm::backward);
[[nodiscard]] Array ihfft(const Array& x, std::optional<std::int64_t> length = {},
                          std::int64_t axis = -1, Norm norm = Norm::backward);

/// Transform several axes: by default all, or the last ones if there are `lengths`. A length of -1
/// stands for the input's. The real forms halve the last of `axes`.
/// @throws ValueError if `lengths` and `axes` differ in number.
[[nodiscard]] Array fftn(const Array& x, const std::optional<Shape>& lengths = {},
                         const std::optional<Shape>& axes = {}, Norm norm = Norm::backward);
[[nodiscard]] Array ifftn(const Array& x, const std::optional<Shape>& lengths = {},
                          const std::optional<Shape>& axes = {}, Norm norm = Norm::backward);
[[nodiscard]] Array rfftn(const Array& x, const std::optional<Shape>& lengths = {},
                          const std::optional<Shape>& axes = {}, Norm norm = Norm::backward);
[[nodiscard]] Array irfftn(const Array& x, const std::optional<Shape>& lengths = {},
                           const std::optional<Shape>& axes = {}, Norm norm = Norm::backward);

/// Return the frequencies of `fft` and `rfft`, for `length` samples that are `spacing` apart.
/// @throws TypeError if `dtype` is not a real floating-point one.
[[nodiscard]] Array fftfreq(std::int64_t length, double spacing = 1, DType dtype = DType::float64,
                            std::optional<Device> device = {});
[[nodiscard]] Array rfftfreq(std::int64_t length, double spacing = 1, DType dtype = DType::float64,
                             std::optional<Device> device = {});

/// Move the zero frequency of `axes`, by default all, to the middle, and back.
[[nodiscard]] Array fftshift(const Array& x, const std::optional<Shape>& axes = {});
[[nodiscard]] Array ifftshift(const Array& x, const std::optional<Shape>& axes = {});

}  // namespace breakeven::fft
