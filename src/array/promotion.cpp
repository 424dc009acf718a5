#include "array/promotion.hpp"

#include <algorithm>
#include <optional>

#include "core/fail.hpp"

namespace breakeven::detail {
namespace {

/// The dtype that a number has when it meets no array of its own kind.
DType default_dtype(const Scalar& scalar) {
  return scalar.is_huge_integer() || scalar.dtype() == DType::uint64 ? DType::int64
                                                                     : scalar.dtype();
}

/// bool, integer, real and complex, in that order.
DTypeKind category_of(DType dtype) {
  return is_integer(dtype) ? DTypeKind::signed_integer : kind_of(dtype);
}

DType with_weak(DType strong, DType weak) {
  if (category_of(weak) <= category_of(strong)) return strong;
  return kind_of(strong) == DTypeKind::real ? result_type(strong, DType::complex64) : weak;
}

DType smallest_float(DType dtype) {
  return is_inexact(dtype) ? dtype : result_type(dtype, DType::float16);
}

/// NumPy takes the first loop that every array fits, so int8 with uint8 gives float16.
DType float_dtype(std::span<const Operand> operands, DType common) {
  if (is_inexact(common)) return common;
  std::optional<DType> dtype;
  for (const Operand& operand : operands) {
    if (operand.array() == nullptr) return smallest_float(common);
    const DType own = smallest_float(operand.array()->dtype());
    dtype = result_type(dtype.value_or(own), own);
  }
  return *dtype;
}

DType promote(Promotion promotion, std::span<const Operand> operands) {
  if (promotion == Promotion::to_bool) return DType::bool_;
  const DType common = common_dtype(operands.subspan(promotion == Promotion::selection ? 1 : 0));
  switch (promotion) {
    case Promotion::bool_as_int8:
      return common == DType::bool_ ? DType::int8 : common;
    case Promotion::to_float:
      return float_dtype(operands, common);
    case Promotion::to_float64:
      return is_inexact(common) ? common : DType::float64;
    default:
      return common;
  }
}

}  // namespace

DType common_dtype(std::span<const Operand> operands) {
  // The latest kind goes first: int8 and uint8 each fit float16, but their common dtype does not.
  std::optional<DType> strong;
  for (const Operand& operand : operands) {
    if (operand.array() != nullptr) strong = std::max(strong, {operand.array()->dtype()});
  }
  DType weak = DType::bool_;
  for (const Operand& operand : operands) {
    if (const Array* array = operand.array()) {
      strong = result_type(*strong, array->dtype());
    } else {
      weak = result_type(weak, default_dtype(operand.scalar()));
    }
  }
  if (!strong && operands.size() == 1 && operands[0].scalar().dtype() == DType::uint64) {
    return DType::uint64;
  }
  return strong ? with_weak(*strong, weak) : weak;
}

DType operand_dtype(Op op, std::span<const Operand> operands) {
  const OpRow& row = row_of(op);
  const DType dtype = promote(row.promotion, operands);
  if (!accepts(op, dtype)) {
    const bool has_logical_twin =
        dtype == DType::bool_ && (op == Op::subtract || op == Op::negative);
    fail<TypeError>("{}: not defined for {}. {}", row.name, name_of(dtype),
                    has_logical_twin ? "Use logical_xor or logical_not, or cast to an integer."
                                     : "Cast the arrays with astype first.");
  }
  return dtype;
}

}  // namespace breakeven::detail
