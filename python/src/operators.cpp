#include <array>

#include "arguments.hpp"
#include "array/apply.hpp"
#include "breakeven/errors.hpp"
#include "breakeven/linalg.hpp"
#include "breakeven/reductions.hpp"
#include "conversion.hpp"
#include "elements.hpp"

namespace breakeven::python {
namespace {

using detail::Op;

/// Anything else gets `NotImplemented`, so that its own reflected operator has a turn.
bool is_operand(PyObject* object) {
  if (is_array(object) || PyFloat_CheckExact(object) || PyLong_CheckExact(object)) return true;
  return is_array_like(object);
}

PyObject* apply_binary(Op op, PyObject* first, PyObject* second) {
  return guarded([&] {
    if (!is_operand(first) || !is_operand(second)) return Py_NewRef(Py_NotImplemented);
    const std::string_view name = detail::row_of(op).name;
    std::optional<Array> converted;  // One of the two is an array already.
    const std::array operands{to_operand(name, first, converted),
                              to_operand(name, second, converted)};
    return new_result(op, operands);
  });
}

PyObject* apply_in_place(Op op, PyObject* self, PyObject* other) {
  if (detail::is_scalar(array_in(self))) return apply_binary(op, self, other);
  return guarded([&] {
    if (!is_operand(other)) return Py_NewRef(Py_NotImplemented);
    std::optional<Array> converted;
    detail::apply_in_place(op, array_in(self),
                           to_operand(detail::row_of(op).name, other, converted));
    return Py_NewRef(self);
  });
}

template <Op kOp>
PyObject* unary(PyObject* self) {
  return guarded([self] {
    const Operand operand(array_in(self));
    return new_result(kOp, {&operand, 1});
  });
}

template <Op kOp>
PyObject* binary(PyObject* first, PyObject* second) {
  return apply_binary(kOp, first, second);
}

template <Op kOp>
PyObject* in_place(PyObject* self, PyObject* other) {
  return apply_in_place(kOp, self, other);
}

template <binaryfunc kPower>
PyObject* without_modulus(PyObject* base, PyObject* exponent, PyObject* modulus) {
  return modulus == Py_None ? kPower(base, exponent) : Py_NewRef(Py_NotImplemented);
}

PyObject* quotient_and_remainder(PyObject* first, PyObject* second) {
  return guarded([&] {
    nb::object quotient = checked(apply_binary(Op::floor_divide, first, second));
    if (!is_array(quotient)) return quotient.release().ptr();
    return PyTuple_Pack(2, quotient.ptr(),
                        checked(apply_binary(Op::remainder, first, second)).ptr());
  });
}

PyObject* compare(PyObject* self, PyObject* other, int relation) {
  static_assert(Py_LT == 0 && Py_LE == 1 && Py_EQ == 2 && Py_NE == 3 && Py_GT == 4 && Py_GE == 5);
  constexpr std::array kRelations{Op::less,      Op::less_equal, Op::equal,
                                  Op::not_equal, Op::greater,    Op::greater_equal};
  return apply_binary(kRelations[static_cast<std::size_t>(relation)], self, other);
}

int contains(PyObject* self, PyObject* value) {
  return guarded(
      [&] {
        const nb::object matches = checked(apply_binary(Op::equal, self, value));
        return is_array(matches) && any(array_in(matches)).item<bool>() ? 1 : 0;
      },
      -1);
}

PyObject* matrix_product(PyObject* first, PyObject* second) {
  return guarded([&] {
    if (!is_operand(first) || !is_operand(second)) return Py_NewRef(Py_NotImplemented);
    return new_array_object(
        matmul(to_array("matmul", first, Device()), to_array("matmul", second, Device())));
  });
}

PyObject* matrix_product_in_place(PyObject* self, PyObject* other) {
  return guarded([&] {
    if (!is_operand(other)) return Py_NewRef(Py_NotImplemented);
    Array& target = array_in(self);
    const Array product = matmul(target, to_array("matmul", other, Device()));
    if (product.shape() != target.shape()) {
      throw ShapeError("matmul: cannot store a product of shape " + to_string(product.shape()) +
                       " in place of shape " + to_string(target.shape()) + ". Use x = x @ y.");
    }
    if (kind_of(product.dtype()) > kind_of(target.dtype())) {
      throw TypeError("matmul: cannot store a product of " + std::string(name_of(product.dtype())) +
                      " in place of " + std::string(name_of(target.dtype())) + ". Use x = x @ y.");
    }
    target.set({Ellipsis()}, product);
    return Py_NewRef(self);
  });
}

template <Op kOp>
void add_pair(Slots& slots, int binary_slot, int in_place_slot) {
  slots.push_back(slot(binary_slot, &binary<kOp>));
  slots.push_back(slot(in_place_slot, &in_place<kOp>));
}

}  // namespace

Slots operator_slots() {
  Slots slots{
      slot(Py_nb_negative, &unary<Op::negative>),
      slot(Py_nb_positive, &unary<Op::positive>),
      slot(Py_nb_absolute, &unary<Op::abs>),
      slot(Py_nb_invert, &unary<Op::bitwise_invert>),
      slot(Py_nb_power, &without_modulus<binary<Op::pow>>),
      slot(Py_nb_inplace_power, &without_modulus<in_place<Op::pow>>),
      slot(Py_nb_divmod, quotient_and_remainder),
      slot(Py_nb_matrix_multiply, matrix_product),
      slot(Py_nb_inplace_matrix_multiply, matrix_product_in_place),
      slot(Py_tp_richcompare, compare),
      slot(Py_sq_contains, contains),
  };
  add_pair<Op::add>(slots, Py_nb_add, Py_nb_inplace_add);
  add_pair<Op::subtract>(slots, Py_nb_subtract, Py_nb_inplace_subtract);
  add_pair<Op::multiply>(slots, Py_nb_multiply, Py_nb_inplace_multiply);
  add_pair<Op::divide>(slots, Py_nb_true_divide, Py_nb_inplace_true_divide);
  add_pair<Op::floor_divide>(slots, Py_nb_floor_divide, Py_nb_inplace_floor_divide);
  add_pair<Op::remainder>(slots, Py_nb_remainder, Py_nb_inplace_remainder);
  add_pair<Op::bitwise_and>(slots, Py_nb_and, Py_nb_inplace_and);
  add_pair<Op::bitwise_or>(slots, Py_nb_or, Py_nb_inplace_or);
  add_pair<Op::bitwise_xor>(slots, Py_nb_xor, Py_nb_inplace_xor);
  add_pair<Op::bitwise_left_shift>(slots, Py_nb_lshift, Py_nb_inplace_lshift);
  add_pair<Op::bitwise_right_shift>(slots, Py_nb_rshift, Py_nb_inplace_rshift);
  return slots;
}

}  // namespace breakeven::python
