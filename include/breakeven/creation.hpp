#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "breakeven/array.hpp"

// Functions that make arrays. Without a `device`, a new array gets `default_device()` and a derived
// one gets its source's. All throw `ShapeError` for a negative length, more than `kMaxAxes` axes or
// 2^63 bytes or more, and `DeviceError` if a named device cannot serve.

namespace breakeven {

/// Copies `shape`'s elements of `dtype`, in row-major order, from host memory.
[[nodiscard]] Array asarray(const void* data, DType dtype, const Shape& shape,
                            std::optional<Device> device = {});

/// Copies `values` into an array of one axis.
template <class T>
[[nodiscard]] Array asarray(const std::vector<T>& values, std::optional<Device> device = {}) {
  const Shape shape{static_cast<std::int64_t>(values.size())};
  if constexpr (std::same_as<T, bool>) {
    const std::vector<char> bytes(values.begin(), values.end());
    return asarray(bytes.data(), DType::bool_, shape, device);
  } else {
    return asarray(values.data(), dtype_of<T>(), shape, device);
  }
}

/// The dtype defaults to `value.dtype()`. @throws OverflowError if `value` does not fit.
[[nodiscard]] Array full(const Shape& shape, const Scalar& value, std::optional<DType> dtype = {},
                         std::optional<Device> device = {});
[[nodiscard]] Array zeros(const Shape& shape, DType dtype = DType::float64,
                          std::optional<Device> device = {});
[[nodiscard]] Array ones(const Shape& shape, DType dtype = DType::float64,
                         std::optional<Device> device = {});

/// Returns an array whose elements are unspecified.
[[nodiscard]] Array empty(const Shape& shape, DType dtype = DType::float64,
                          std::optional<Device> device = {});

/// Counts from `start` up to, but not including, `stop`. The dtype defaults to int64 if all three
/// numbers are integers, else to float64. @throws ValueError if `step` is zero or a number is NaN.
[[nodiscard]] Array arange(const Scalar& start, const Scalar& stop, const Scalar& step = 1,
                           std::optional<DType> dtype = {}, std::optional<Device> device = {});

/// Returns `count` evenly spaced numbers from `start` to `stop`, which `endpoint` includes.
[[nodiscard]] Array linspace(const Scalar& start, const Scalar& stop, std::int64_t count,
                             bool endpoint = true, std::optional<DType> dtype = {},
                             std::optional<Device> device = {});

/// Returns a matrix with ones on the `diagonal`-th diagonal above the main one.
[[nodiscard]] Array eye(std::int64_t row_count, std::int64_t column_count,
                        std::int64_t diagonal = 0, DType dtype = DType::float64,
                        std::optional<Device> device = {});

/// Return `x` with zeros above (`tril`) or below (`triu`) a diagonal of its last two axes.
[[nodiscard]] Array tril(const Array& x, std::int64_t diagonal = 0);
[[nodiscard]] Array triu(const Array& x, std::int64_t diagonal = 0);

/// Returns new elements equal to `x`'s. Memory is shared until one of the two is written.
[[nodiscard]] Array copy(const Array& x);

/// Returns a copy cast to `dtype`. Complex to real drops the imaginary part. A float that is NaN or
/// outside an integer dtype's range gives an unspecified integer.
[[nodiscard]] Array astype(const Array& x, DType dtype);

/// Joins arrays along an existing axis (`concat`) or a new one (`stack`), promoting their dtypes.
[[nodiscard]] Array concat(std::span<const Array> arrays, std::int64_t axis = 0);
[[nodiscard]] Array stack(std::span<const Array> arrays, std::int64_t axis = 0);

}  // namespace breakeven
