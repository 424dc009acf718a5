#pragma once

#include <complex>
#include <concepts>
#include <cstdint>
#include <type_traits>

#include "breakeven/dtype.hpp"

namespace breakeven {

/// A plain number. Like a Python number under NumPy 2 it is weak: it takes the dtype of the array
/// that it meets, if that is of its own kind or a later one.
class Scalar {
 public:
  // NOLINTBEGIN(google-explicit-constructor): numbers convert, so that `x * 2` reads as it should.
  Scalar(bool value) : dtype_(DType::bool_), integer_(value ? 1 : 0) {}

  template <std::integral T>
  Scalar(T value) : dtype_(DType::int64), integer_(static_cast<std::int64_t>(value)) {
    if (std::is_unsigned_v<T> && integer_ < 0) dtype_ = DType::uint64;
  }

  template <std::floating_point T>
  Scalar(T value) : dtype_(DType::float64), number_(static_cast<double>(value)) {}

  template <std::floating_point T>
  Scalar(std::complex<T> value) : dtype_(DType::complex128), number_(value) {}
  // NOLINTEND(google-explicit-constructor)

  /// An integer beyond 64 bits, given as the nearest double. It converts to floating-point dtypes
  /// and compares with integers; anything else is an `OverflowError`.
  static Scalar huge_integer(double value) {
    Scalar result(value);
    result.huge_ = true;
    return result;
  }

  /// How the number is held: bool, int64, uint64 (from 2^63 on), float64 or complex128.
  [[nodiscard]] DType dtype() const { return dtype_; }
  [[nodiscard]] bool is_huge_integer() const { return huge_; }

  /// Returns the number as a `T`, by `static_cast`. A real `T` drops the imaginary part.
  template <class T>
  [[nodiscard]] T as() const {
    if constexpr (std::is_same_v<T, bool>) {
      return integer_ != 0 || number_ != 0.0;
    } else if constexpr (std::is_arithmetic_v<T>) {
      if (dtype_ == DType::uint64) return static_cast<T>(static_cast<std::uint64_t>(integer_));
      return dtype_ < DType::uint64 ? static_cast<T>(integer_) : static_cast<T>(number_.real());
    } else {
      using Part = typename T::value_type;
      return T(as<Part>(), static_cast<Part>(number_.imag()));
    }
  }

 private:
  DType dtype_;
  bool huge_ = false;
  std::int64_t integer_ = 0;
  std::complex<double> number_;
};

}  // namespace breakeven
