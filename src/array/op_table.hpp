#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "breakeven/dtype.hpp"

namespace breakeven::detail {

enum class Op : std::uint8_t {
#define BREAKEVEN_OP(name, ...) name,
#include "array/all_ops.inc"
#undef BREAKEVEN_OP
};

/// How an op finds the one dtype that its operands are cast to.
enum class Promotion : std::uint8_t {
  common,
  comparison,    ///< As `common`, but exact for integers of any size and sign.
  bool_as_int8,  ///< As `common`, but bools count as int8.
  to_float,      ///< Integers become the smallest float that holds them.
  to_float64,    ///< If all operands are integers, float64.
  to_bool,
  selection,  ///< The first operand becomes bool; the others are `common`.
};

enum class ResultType : std::uint8_t { same, boolean, real };
enum class CostClass : std::uint8_t { simple, division, transcendental, expensive };

struct OpRow {
  std::string_view name;
  int arity;
  Promotion promotion;
  ResultType result;
  std::string_view kinds;
  CostClass cost_class;
  std::string_view summary;
};

inline constexpr std::array kOps{
#define BREAKEVEN_OP(name, arity, promotion, result, kinds, cost_class, summary)               \
  OpRow{#name,  arity, Promotion::promotion, ResultType::result, kinds, CostClass::cost_class, \
        summary},
#include "array/all_ops.inc"
#undef BREAKEVEN_OP
};

constexpr const OpRow& row_of(Op op) { return kOps[static_cast<std::size_t>(op)]; }

constexpr bool is_half(DType dtype) { return dtype == DType::float16 || dtype == DType::bfloat16; }

constexpr bool is_integer(DType dtype) {
  return kind_of(dtype) == DTypeKind::signed_integer ||
         kind_of(dtype) == DTypeKind::unsigned_integer;
}

/// Says whether `dtype` is real floating-point or complex.
constexpr bool is_inexact(DType dtype) { return kind_of(dtype) >= DTypeKind::real; }

/// Returns the time that `op` takes for one element, in additions of float32.
constexpr double weight_of(Op op, DType dtype) {
  constexpr std::array kWeights{1.0, 4.0, 8.0, 32.0};
  const CostClass cost_class = row_of(op).cost_class;
  const double weight =
      kWeights[static_cast<std::size_t>(cost_class)] * (item_size(dtype) > 4 ? 2 : 1);
  if (kind_of(dtype) != DTypeKind::complex) return weight;
  return weight * (cost_class == CostClass::simple ? 2 : 32);
}

/// Says whether `op` is defined for operands that were promoted to `dtype`.
constexpr bool accepts(Op op, DType dtype) {
  const char letter = std::string_view("biifc")[static_cast<std::size_t>(kind_of(dtype))];
  for (const char accepted : row_of(op).kinds) {
    if (accepted == letter || (accepted == 'w' && dtype == DType::uint64)) return true;
  }
  return false;
}

/// Returns the dtype that has the kernel. 16-bit floats are widened, computed and rounded again,
/// except by the ops that work on their bits.
constexpr DType compute_dtype(Op op, DType dtype) {
  return is_half(dtype) && op != Op::nextafter && op != Op::where ? DType::float32 : dtype;
}

/// Returns the dtype of a complex dtype's parts, and any other dtype unchanged.
constexpr DType real_dtype(DType dtype) {
  if (dtype == DType::complex64) return DType::float32;
  return dtype == DType::complex128 ? DType::float64 : dtype;
}

/// Returns what `op` gives for operands that were promoted to `dtype`.
constexpr DType result_dtype(Op op, DType dtype) {
  if (row_of(op).result == ResultType::boolean) return DType::bool_;
  return row_of(op).result == ResultType::real ? real_dtype(dtype) : dtype;
}

/// The reductions that have kernels; the others are built from these. Each is the struct of the
/// same name in `portable/reducers.hpp`.
enum class Reducer : std::uint8_t { sum, prod, min, max, argmin, argmax };

}  // namespace breakeven::detail
