#pragma once

#include <array>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

namespace breakeven {

/// The type of an array's elements.
enum class DType : std::uint8_t {
  bool_,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float16,
  bfloat16,
  float32,
  float64,
  complex64,
  complex128,
};

/// The families of dtypes. An in-place op may cast its result to the same or a later kind.
enum class DTypeKind : std::uint8_t { boolean, unsigned_integer, signed_integer, real, complex };

namespace detail {

struct DTypeRow {
  std::string_view name;
  std::uint8_t size_bytes;
  DTypeKind kind;
};

inline constexpr std::size_t kDTypeCount = 15;

inline constexpr std::array<DTypeRow, kDTypeCount> kDTypes{{
    {"bool", 1, DTypeKind::boolean},
    {"int8", 1, DTypeKind::signed_integer},
    {"int16", 2, DTypeKind::signed_integer},
    {"int32", 4, DTypeKind::signed_integer},
    {"int64", 8, DTypeKind::signed_integer},
    {"uint8", 1, DTypeKind::unsigned_integer},
    {"uint16", 2, DTypeKind::unsigned_integer},
    {"uint32", 4, DTypeKind::unsigned_integer},
    {"uint64", 8, DTypeKind::unsigned_integer},
    {"float16", 2, DTypeKind::real},
    {"bfloat16", 2, DTypeKind::real},
    {"float32", 4, DTypeKind::real},
    {"float64", 8, DTypeKind::real},
    {"complex64", 8, DTypeKind::complex},
    {"complex128", 16, DTypeKind::complex},
}};

}  // namespace detail

/// Returns NumPy's name for `dtype`.
constexpr std::string_view name_of(DType dtype) {
  return detail::kDTypes[static_cast<std::size_t>(dtype)].name;
}

/// Returns the bytes that one element takes.
constexpr std::int64_t item_size(DType dtype) {
  return detail::kDTypes[static_cast<std::size_t>(dtype)].size_bytes;
}

constexpr DTypeKind kind_of(DType dtype) {
  return detail::kDTypes[static_cast<std::size_t>(dtype)].kind;
}

/// Returns the dtype that NumPy 2 promotes two arrays to. bfloat16 promotes as float16 does, and
/// the two together give float32.
[[nodiscard]] DType result_type(DType first, DType second);

/// Says whether `from` promotes to `to`, which is NumPy's "safe" casting.
[[nodiscard]] bool can_cast(DType from, DType to);

/// Returns the dtype of the C++ type `T`.
template <class T>
constexpr DType dtype_of() {
  if constexpr (std::is_same_v<T, bool>) {
    return DType::bool_;
  } else if constexpr (std::is_integral_v<T>) {
    constexpr int first = static_cast<int>(std::is_signed_v<T> ? DType::int8 : DType::uint8);
    return static_cast<DType>(first + (sizeof(T) > 1) + (sizeof(T) > 2) + (sizeof(T) > 4));
  } else if constexpr (std::is_same_v<T, float>) {
    return DType::float32;
  } else if constexpr (std::is_same_v<T, double>) {
    return DType::float64;
  } else if constexpr (std::is_same_v<T, std::complex<float>>) {
    return DType::complex64;
  } else {
    static_assert(std::is_same_v<T, std::complex<double>>, "no dtype holds this type");
    return DType::complex128;
  }
}

}  // namespace breakeven
