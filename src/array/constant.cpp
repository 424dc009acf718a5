#include "array/constant.hpp"

#include <cmath>
#include <cstring>

#include "array/cpu/kernels.hpp"
#include "core/fail.hpp"

namespace breakeven::detail {
namespace {

template <class T>
Constant constant_of(T value) {
  Constant constant;
  std::memcpy(constant.bytes, &value, sizeof value);
  return constant;
}

template <class T>
T read_as(const void* element, DType dtype) {
  T value{};
  if (dtype == dtype_of<T>()) {
    std::memcpy(static_cast<void*>(&value), element, sizeof value);
    return value;
  }
  cpu::find_cast(dtype, dtype_of<T>())(element, nullptr, nullptr, &value, 1);
  return value;
}

std::string describe_number(const Scalar& scalar) {
  if (scalar.dtype() == DType::int64) return fmt::format("{}", scalar.as<std::int64_t>());
  if (scalar.dtype() == DType::uint64) return fmt::format("{}", scalar.as<std::uint64_t>());
  return fmt::format("{}", scalar.as<double>());
}

/// Rounds a real number toward zero, as Python's `int` does.
Scalar truncated(std::string_view op, const Scalar& scalar, DType dtype) {
  const auto number = scalar.as<double>();
  if (std::isnan(number)) fail<ValueError>("{}: cannot convert NaN to {}.", op, name_of(dtype));
  if (number < -0x1p63 || number >= 0x1p64) return Scalar::huge_integer(number);
  return number < 0 ? Scalar(scalar.as<std::int64_t>()) : Scalar(scalar.as<std::uint64_t>());
}

}  // namespace

bool overflows(const Scalar& scalar, DType dtype) {
  if (!is_integer(dtype)) return false;
  if (scalar.is_huge_integer()) return true;
  if (scalar.dtype() == DType::uint64) return dtype != DType::uint64;
  if (scalar.dtype() != DType::int64) return false;
  const auto value = scalar.as<std::int64_t>();
  const bool is_signed = kind_of(dtype) == DTypeKind::signed_integer;
  const auto value_bits = std::min<std::int64_t>(8 * item_size(dtype) - (is_signed ? 1 : 0), 63);
  const std::int64_t rest = value >> value_bits;
  return rest != 0 && (rest != -1 || !is_signed);
}

Constant to_constant(std::string_view op, const Scalar& scalar, DType dtype) {
  if (dtype == DType::bool_) return constant_of(scalar.as<bool>());
  if (kind_of(dtype) == DTypeKind::complex) {
    return convert(constant_of(scalar.as<std::complex<double>>()), DType::complex128, dtype);
  }
  if (scalar.dtype() == DType::complex128) {
    fail<TypeError>("{}: cannot convert a complex number to {}.", op, name_of(dtype));
  }
  if (!is_integer(dtype)) return convert(constant_of(scalar.as<double>()), DType::float64, dtype);
  const Scalar whole = scalar.dtype() == DType::float64 ? truncated(op, scalar, dtype) : scalar;
  if (overflows(whole, dtype)) {
    fail<OverflowError>("{}: {} is out of bounds for {}. Cast the array to a wider dtype first.",
                        op, describe_number(scalar), name_of(dtype));
  }
  return convert(constant_of(whole.as<std::uint64_t>()), DType::uint64, dtype);
}

Constant convert(const Constant& constant, DType from, DType to) {
  if (from == to) return constant;
  Constant result;
  cpu::find_cast(from, to)(constant.bytes, nullptr, nullptr, result.bytes, 1);
  return result;
}

Scalar to_scalar(const void* element, DType dtype) {
  switch (kind_of(dtype)) {
    case DTypeKind::boolean:
      return *static_cast<const char*>(element) != 0;
    case DTypeKind::unsigned_integer:
      return read_as<std::uint64_t>(element, dtype);
    case DTypeKind::signed_integer:
      return read_as<std::int64_t>(element, dtype);
    case DTypeKind::real:
      return read_as<double>(element, dtype);
    default:
      return read_as<std::complex<double>>(element, dtype);
  }
}

}  // namespace breakeven::detail
