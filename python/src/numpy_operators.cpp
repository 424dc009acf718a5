// The operators of `breakeven.numpy.ndarray`.

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <optional>

#include "arguments.hpp"
#include "breakeven/elementwise.hpp"
#include "breakeven/reductions.hpp"
#include "numpy_calls.hpp"
#include "numpy_measures.hpp"
#include "numpy_tiny.hpp"

namespace breakeven::python::numpy {
namespace {

/// Runs an operator that writes to none of its operands.
PyObject* compute(const Operator& op, Arguments operands, double count) {
  return guarded([&] {
    const bool is_native = is_large_work(count) || std::ranges::any_of(operands, prefers_native);
    return run(op, operands, is_native, Reason::small);
  });
}

/// Array's own slot, which answers `NotImplemented` where Python would raise or try the other side.
template <class Function>
Function native_slot(int number) {
  return reinterpret_cast<Function>(PyType_GetSlot(array_type, number));
}

template <unaryfunc kFunction>
PyObject* call_unary(PyObject* const* operands) {
  return kFunction(operands[0]);
}

PyObject* power(PyObject* base, PyObject* exponent) {
  return PyNumber_Power(base, exponent, Py_None);
}
PyObject* power_in_place(PyObject* base, PyObject* exponent) {
  return PyNumber_InPlacePower(base, exponent, Py_None);
}

bool holds_wide_reals(PyObject* object) {
  return is_array(object) &&
         (array_in(object).dtype() == DType::float32 || array_in(object).dtype() == DType::float64);
}

/// The powers in laws of force and radiation cost a few products, within 3 ULP, instead of a `pow`.
PyObject* native_power(PyObject* const* operands) {
  // NumPy's dtype for a power of booleans depends on the exponent's value.
  if (is_array(operands[0]) && array_in(operands[0]).dtype() == DType::bool_)
    return Py_NewRef(Py_NotImplemented);
  const std::optional<Scalar> number = exact_number(operands[1]);
  if (holds_wide_reals(operands[0]) && number && kind_of(number->dtype()) != DTypeKind::complex) {
    const Array& x = array_in(operands[0]);
    const auto exponent = number->as<double>();
    if (exponent == 3) return new_array_object(square(x) * x);
    if (exponent == 4) return new_array_object(square(square(x)));
    if (std::abs(exponent) == 1.5) {
      constexpr double kInfinity = std::numeric_limits<double>::infinity();
      const Array base = where(equal(x, -kInfinity), kInfinity, x);
      const Array raised = base * sqrt(base);
      return new_array_object(exponent > 0 ? Array(raised) : reciprocal(raised));
    }
  }
  return power(operands[0], operands[1]);
}

/// As a sum, the product of two vectors uses all cores and fuses with the work before it.
PyObject* native_product(PyObject* const* operands) {
  const Lengths lengths = lengths_of(operands[0]);
  if (lengths.size() == 1 && std::ranges::equal(lengths, lengths_of(operands[1])) &&
      holds_wide_reals(operands[0]) && holds_wide_reals(operands[1])) {
    return new_array_object(sum(array_in(operands[0]) * array_in(operands[1])));
  }
  return PyNumber_MatrixMultiply(operands[0], operands[1]);
}

template <binaryfunc kFunction>
constexpr auto kNative = call_binary<kFunction>;
template <>
constexpr auto kNative<power> = native_power;
template <>
constexpr auto kNative<PyNumber_MatrixMultiply> = native_product;

template <std::size_t kLength>
struct Name {
  // NOLINTNEXTLINE(google-explicit-constructor,modernize-avoid-c-arrays): it takes a literal.
  constexpr Name(const char (&literal)[kLength]) { std::copy_n(literal, kLength, text.data()); }
  std::array<char, kLength> text{};
};

template <Name kName, unaryfunc kFunction>
PyObject* unary(PyObject* self) {
  return compute({kName.text.data(), call_unary<kFunction>, call_unary<kFunction>}, {&self, 1},
                 count_of(lengths_of(self)));
}

template <Name kName, binaryfunc kFunction>
PyObject* binary(PyObject* first, PyObject* second) {
  return guarded([&] {
    constexpr TinyOp kTiny = tiny_op_named(kName.text.data());
    if (nb::object result = apply_tiny(kTiny, first, second)) return result.release().ptr();
    const std::array operands{first, second};
    return compute({kName.text.data(), call_binary<kFunction>, kNative<kFunction>}, operands,
                   kFunction == PyNumber_MatrixMultiply ? product_count(first, second)
                                                        : broadcast_count(operands));
  });
}

template <Name kName, binaryfunc kFunction>
PyObject* in_place(PyObject* self, PyObject* other) {
  return guarded([&] {
    constexpr TinyOp kTiny = tiny_op_named(kName.text.data());
    if (nb::object result = apply_tiny(kTiny, self, other, true)) return result.release().ptr();
    const bool is_native = writes_natively(self, count_of(lengths_of(self)));
    const nb::object source = is_native ? nb::borrow(other) : source_for_write(other);
    return run({kName.text.data(), call_binary<kFunction>, call_binary<kFunction>},
               std::array{self, source.ptr()}, is_native, Reason::small);
  });
}

template <binaryfunc kPower>
PyObject* without_modulus(PyObject* base, PyObject* exponent, PyObject* modulus) {
  return modulus == Py_None ? kPower(base, exponent) : Py_NewRef(Py_NotImplemented);
}

template <int kRelation>
constexpr Operator relation(const char* name) {
  return {name,
          [](PyObject* const* pair) { return PyObject_RichCompare(pair[0], pair[1], kRelation); },
          [](PyObject* const* pair) {
            return native_slot<richcmpfunc>(Py_tp_richcompare)(pair[0], pair[1], kRelation);
          }};
}

PyObject* compare(PyObject* self, PyObject* other, int number) {
  static constexpr std::array kRelations{
      relation<Py_LT>("less"),    relation<Py_LE>("less_equal"),
      relation<Py_EQ>("equal"),   relation<Py_NE>("not_equal"),
      relation<Py_GT>("greater"), relation<Py_GE>("greater_equal")};
  const std::array operands{self, other};
  return compute(kRelations[static_cast<std::size_t>(number)], operands, broadcast_count(operands));
}

template <Name kName, binaryfunc kFunction, binaryfunc kInPlace>
void add_pair(Slots& slots, int binary_slot, int in_place_slot) {
  slots.push_back(slot(binary_slot, &binary<kName, kFunction>));
  slots.push_back(slot(in_place_slot, &in_place<kName, kInPlace>));
}

}  // namespace

Slots operator_slots() {
  Slots slots{
      slot(Py_nb_negative, &unary<"negative", PyNumber_Negative>),
      slot(Py_nb_positive, &unary<"positive", PyNumber_Positive>),
      slot(Py_nb_absolute, &unary<"absolute", PyNumber_Absolute>),
      slot(Py_nb_invert, &unary<"invert", PyNumber_Invert>),
      slot(Py_nb_power, &without_modulus<binary<"power", power>>),
      slot(Py_nb_inplace_power, &without_modulus<in_place<"power", power_in_place>>),
      slot(Py_nb_divmod, &binary<"divmod", PyNumber_Divmod>),
      slot(Py_tp_richcompare, compare),
  };
#define BREAKEVEN_PAIR(name, Function, binary_slot, in_place_slot)                     \
  add_pair<#name, PyNumber_##Function, PyNumber_InPlace##Function>(slots, binary_slot, \
                                                                   in_place_slot)
  BREAKEVEN_PAIR(add, Add, Py_nb_add, Py_nb_inplace_add);
  BREAKEVEN_PAIR(subtract, Subtract, Py_nb_subtract, Py_nb_inplace_subtract);
  BREAKEVEN_PAIR(multiply, Multiply, Py_nb_multiply, Py_nb_inplace_multiply);
  BREAKEVEN_PAIR(divide, TrueDivide, Py_nb_true_divide, Py_nb_inplace_true_divide);
  BREAKEVEN_PAIR(floor_divide, FloorDivide, Py_nb_floor_divide, Py_nb_inplace_floor_divide);
  BREAKEVEN_PAIR(remainder, Remainder, Py_nb_remainder, Py_nb_inplace_remainder);
  BREAKEVEN_PAIR(bitwise_and, And, Py_nb_and, Py_nb_inplace_and);
  BREAKEVEN_PAIR(bitwise_or, Or, Py_nb_or, Py_nb_inplace_or);
  BREAKEVEN_PAIR(bitwise_xor, Xor, Py_nb_xor, Py_nb_inplace_xor);
  BREAKEVEN_PAIR(left_shift, Lshift, Py_nb_lshift, Py_nb_inplace_lshift);
  BREAKEVEN_PAIR(right_shift, Rshift, Py_nb_rshift, Py_nb_inplace_rshift);
  BREAKEVEN_PAIR(matmul, MatrixMultiply, Py_nb_matrix_multiply, Py_nb_inplace_matrix_multiply);
#undef BREAKEVEN_PAIR
  return slots;
}

}  // namespace breakeven::python::numpy
