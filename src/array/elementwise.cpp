#include "breakeven/elementwise.hpp"

#include "array/apply.hpp"
#include "array/direct.hpp"
#include "array/graph.hpp"
#include "array/write.hpp"
#include "breakeven/creation.hpp"
#include "breakeven/reductions.hpp"
#include "core/fail.hpp"

namespace breakeven {
namespace detail {
namespace {

/// An op whose arguments have been checked.
struct Call {
  Call(Op op, std::span<const Operand> operands)
      : op(op),
        operands(operands),
        dtype(operand_dtype(op, operands)),
        device(device_of(row_of(op).name, operands)) {
    for (const Operand& operand : operands) {
      const Array* array = operand.array();
      if (array == nullptr || array->ndim() == 0) continue;
      if (shape.empty()) {
        shape = array->shape();
      } else if (array->shape() != shape) {
        shape = broadcast_shapes(row_of(op).name, shape, array->shape());
      }
    }
    checked_size(row_of(op).name, shape, item_size(dtype));
    if (op == Op::pow) check_power();
  }

  [[nodiscard]] std::unique_ptr<Node> node() const {
    auto node = make_node(NodeKind::op, result_dtype(op, dtype), shape, device);
    node->op = op;
    node->operand_dtype = dtype;
    for (const Operand& operand : operands) {
      if (operand.array() != nullptr) {
        add_source(*node, *operand.array());
      } else {
        const DType wanted = op == Op::where && node->source_count == 0 ? DType::bool_ : dtype;
        add_source(*node, to_constant(row_of(op).name, operand.scalar(), wanted), wanted);
      }
    }
    return node;
  }

  [[nodiscard]] Array run() const {
    if (auto result = apply_directly(op, operands, dtype, shape, device)) return std::move(*result);
    return record(node(), shape);
  }

  Op op;
  std::span<const Operand> operands;
  DType dtype;
  Device device;
  Shape shape;

 private:
  /// Refuses negative integer powers, and takes the same short cuts as NumPy.
  void check_power() {
    const Array* exponents = operands[1].array();
    if (is_integer(dtype) && size_of(shape) > 0 &&
        (exponents == nullptr ? operands[1].scalar().as<double>() < 0
                              : kind_of(exponents->dtype()) == DTypeKind::signed_integer &&
                                    any(less(*exponents, 0)).item<bool>())) {
      fail<ValueError>(
          "pow: integers cannot be raised to negative integer powers. Cast the base "
          "to a floating-point dtype first.");
    }
    if (exponents != nullptr) return;
    op = power_op(operands[1].scalar());
    if (op != Op::pow) operands = operands.first(1);
  }
};

/// Returns what comparison `op` gives when its first operand is known to be less, or greater.
bool compare_unequal(Op op, bool is_first_less) {
  if (op == Op::equal || op == Op::not_equal) return op == Op::not_equal;
  return (op == Op::less || op == Op::less_equal) == is_first_less;
}

/// Compares integers that have no integer dtype in common. Returns nothing for other operands.
std::optional<Array> compare_exactly(const Call& call) {
  for (std::size_t side = 0; side < 2; ++side) {
    const Array* array = call.operands[side].array();
    const Operand& other = call.operands[1 - side];
    if (array == nullptr) continue;
    if (other.array() == nullptr && overflows(other.scalar(), call.dtype)) {
      const bool is_array_less = other.scalar().as<double>() > 0;
      return full(call.shape, compare_unequal(call.op, is_array_less == (side == 0)), {},
                  call.device);
    }
    if (other.array() != nullptr && other.array()->dtype() == DType::uint64 &&
        kind_of(array->dtype()) == DTypeKind::signed_integer) {
      const Array wrapped = astype(*array, DType::uint64);
      std::array<Operand, 2> operands{other, other};
      operands[side] = wrapped;
      return where(less(*array, 0), compare_unequal(call.op, side == 0),
                   detail::apply(call.op, operands));
    }
  }
  return {};
}

void check_in_place(const Call& call, const Array& target, std::string_view name) {
  const DType dtype = result_dtype(call.op, call.dtype);
  if (kind_of(dtype) > kind_of(target.dtype())) {
    fail<TypeError>(
        "{}: cannot store a result of {} in place in an array of {}. Assign the result "
        "to a new name, or cast it.",
        name, name_of(dtype), name_of(target.dtype()));
  }
  if (call.shape != target.shape()) {
    fail<ShapeError>("{}: cannot store a result of shape {} in place in an array of shape {}.",
                     name, to_string(call.shape), to_string(target.shape()));
  }
  check_writable(name, target);
}

}  // namespace

Array apply(Op op, std::span<const Operand> operands) {
  const Call call(op, operands);
  if (row_of(op).promotion == Promotion::comparison) {
    if (auto result = compare_exactly(call)) return std::move(*result);
  }
  return call.run();
}

Op power_op(const Scalar& exponent) {
  const auto value = exponent.as<std::complex<double>>();
  if (value == 2.0) return Op::square;
  if (value == 1.0) return Op::positive;
  if (value == 0.5) return Op::sqrt;
  return value == -1.0 ? Op::reciprocal : Op::pow;
}

bool is_scalar(const Array& x) { return Access::is_scalar(x); }

void apply_in_place(Op op, Array& target, const Operand& other) {
  const std::array<Operand, 2> operands{target, other};
  const Call call(op, operands);
  check_in_place(call, target, row_of(op).name);
  // With no array for the result, a large update of a view needs no memory for it either.
  if (!is_small(target.size()) && result_dtype(call.op, call.dtype) == target.dtype()) {
    write(target, call.node());
  } else {
    assign(target, call.run());
  }
}

}  // namespace detail

#define BREAKEVEN_PARAMETERS_1 const Operand& x
#define BREAKEVEN_PARAMETERS_2 const Operand &x1, const Operand &x2
#define BREAKEVEN_PARAMETERS_3 const Operand &condition, const Operand &x1, const Operand &x2
#define BREAKEVEN_ARGUMENTS_1 x
#define BREAKEVEN_ARGUMENTS_2 x1, x2
#define BREAKEVEN_ARGUMENTS_3 condition, x1, x2
#define BREAKEVEN_OP(name, arity, ...)                                               \
  Array name(BREAKEVEN_PARAMETERS_##arity) {                                         \
    return detail::apply(detail::Op::name, std::array{BREAKEVEN_ARGUMENTS_##arity}); \
  }
#include "breakeven/detail/op_table.inc"
#undef BREAKEVEN_OP

Array clip(const Array& x, const std::optional<Operand>& min, const std::optional<Operand>& max) {
  // A bound beyond the range of an integer dtype limits nothing.
  const auto binds = [&](const std::optional<Operand>& bound, double outward) {
    return bound && (bound->array() != nullptr || !detail::overflows(bound->scalar(), x.dtype()) ||
                     bound->scalar().as<double>() * outward < 0);
  };
  if (!binds(min, -1)) return binds(max, 1) ? minimum(x, *max) : copy(x);
  return binds(max, 1) ? minimum(maximum(x, *min), *max) : maximum(x, *min);
}

#define BREAKEVEN_IN_PLACE(symbol, name)                   \
  Array& operator symbol(Array& x, const Operand& other) { \
    detail::apply_in_place(detail::Op::name, x, other);    \
    return x;                                              \
  }
BREAKEVEN_IN_PLACE(+=, add)
BREAKEVEN_IN_PLACE(-=, subtract)
BREAKEVEN_IN_PLACE(*=, multiply)
BREAKEVEN_IN_PLACE(/=, divide)
BREAKEVEN_IN_PLACE(%=, remainder)
BREAKEVEN_IN_PLACE(&=, bitwise_and)
BREAKEVEN_IN_PLACE(|=, bitwise_or)
BREAKEVEN_IN_PLACE(^=, bitwise_xor)
BREAKEVEN_IN_PLACE(<<=, bitwise_left_shift)
BREAKEVEN_IN_PLACE(>>=, bitwise_right_shift)
#undef BREAKEVEN_IN_PLACE

}  // namespace breakeven
