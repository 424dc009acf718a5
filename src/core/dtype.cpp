#include "breakeven/dtype.hpp"

#include <algorithm>
#include <utility>

namespace breakeven {
namespace {

/// Returns the dtype of `kind` with `size_bytes`; float16 stands for the 16-bit floats.
DType find_dtype(DTypeKind kind, std::int64_t size_bytes) {
  const auto row = std::find_if(detail::kDTypes.begin(), detail::kDTypes.end(), [&](auto& entry) {
    return entry.kind == kind && entry.size_bytes == size_bytes;
  });
  return static_cast<DType>(row - detail::kDTypes.begin());
}

/// Returns the size of the smallest float that NumPy lets hold `dtype`, or each of its parts.
std::int64_t float_bytes(DType dtype) {
  if (kind_of(dtype) == DTypeKind::complex) return item_size(dtype) / 2;
  if (kind_of(dtype) == DTypeKind::real) return item_size(dtype);
  return std::min<std::int64_t>(2 * item_size(dtype), 8);
}

}  // namespace

DType result_type(DType first, DType second) {
  if (first == second) return first;
  if (kind_of(first) > kind_of(second)) std::swap(first, second);
  if (first == DType::bool_) return second;
  const DTypeKind kind = kind_of(second);
  if (kind == kind_of(first)) {
    if (item_size(first) == item_size(second)) return DType::float32;
    return item_size(first) > item_size(second) ? first : second;
  }
  if (kind == DTypeKind::signed_integer) {
    if (first == DType::uint64) return DType::float64;
    return find_dtype(kind, std::max(2 * item_size(first), item_size(second)));
  }
  if (float_bytes(first) <= float_bytes(second)) return second;
  return kind == DTypeKind::complex ? DType::complex128 : find_dtype(kind, float_bytes(first));
}

bool can_cast(DType from, DType to) { return result_type(from, to) == to; }

}  // namespace breakeven
