#pragma once

#include <cstdint>
#include <optional>

#include "breakeven/array.hpp"

// Reductions over any axes, with NumPy's dtypes. An element-wise chain that feeds one is fused
// into it. NaN propagates. On a named device results repeat exactly, at any thread count.
//
// All throw `AxisError` for an axis that does not exist. min, max, argmin and argmax throw
// `ValueError` over no elements and `TypeError` for complex numbers.

namespace breakeven {

/// The axes to reduce: all by default, else one or a list.
class Axes {
 public:
  Axes() = default;
  // NOLINTBEGIN(google-explicit-constructor): `sum(x, 0)` and `sum(x, {0, 2})` should both work.
  Axes(std::int64_t axis) : list_(Shape{axis}) {}
  Axes(std::initializer_list<std::int64_t> axes) : list_(Shape(axes)) {}
  Axes(const Shape& axes) : list_(axes) {}
  // NOLINTEND(google-explicit-constructor)
  template <std::same_as<bool> T>
  explicit(false) Axes(T keepdims) = delete;

  [[nodiscard]] const std::optional<Shape>& list() const { return list_; }

 private:
  std::optional<Shape> list_;
};

/// Small integers and bools give 64-bit integers, unless `dtype` names another.
[[nodiscard]] Array sum(const Array& x, const Axes& axes = {}, bool keepdims = false,
                        std::optional<DType> dtype = {});
[[nodiscard]] Array prod(const Array& x, const Axes& axes = {}, bool keepdims = false,
                         std::optional<DType> dtype = {});

/// Integers and bools give float64.
[[nodiscard]] Array mean(const Array& x, const Axes& axes = {}, bool keepdims = false);

/// Divides by the number of elements minus `correction`. Complex input gives a real result.
[[nodiscard]] Array var(const Array& x, const Axes& axes = {}, bool keepdims = false,
                        double correction = 0);

/// Python's `std`, whose name belongs to the standard library here.
[[nodiscard]] Array stddev(const Array& x, const Axes& axes = {}, bool keepdims = false,
                           double correction = 0);

[[nodiscard]] Array min(const Array& x, const Axes& axes = {}, bool keepdims = false);
[[nodiscard]] Array max(const Array& x, const Axes& axes = {}, bool keepdims = false);

/// The int64 position of the first extreme or first NaN, counted row-major over the reduced axes.
[[nodiscard]] Array argmin(const Array& x, const Axes& axes = {}, bool keepdims = false);
[[nodiscard]] Array argmax(const Array& x, const Axes& axes = {}, bool keepdims = false);

[[nodiscard]] Array any(const Array& x, const Axes& axes = {}, bool keepdims = false);
[[nodiscard]] Array all(const Array& x, const Axes& axes = {}, bool keepdims = false);

}  // namespace breakeven
