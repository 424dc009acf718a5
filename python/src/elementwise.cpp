// A Python function for each row of the op table. CPython calls them directly, for speed.

#include "breakeven/elementwise.hpp"

#include <array>
#include <utility>

#include "arguments.hpp"
#include "breakeven/errors.hpp"
#include "breakeven/linalg.hpp"
#include "elements.hpp"
#include "module.hpp"
#include "selecting.hpp"

namespace breakeven::python {
namespace {

using namespace nb::literals;
using detail::Op;

template <std::size_t... kPosition>
PyObject* apply_to(Op op, PyObject* const* arguments, std::index_sequence<kPosition...> /*all*/) {
  std::array<std::optional<Array>, sizeof...(kPosition)> converted;
  const std::array<Operand, sizeof...(kPosition)> operands{
      to_operand(detail::row_of(op).name, arguments[kPosition], converted[kPosition])...};
  return new_result(op, operands);
}

PyObject* call(Op op, PyObject* const* arguments, Py_ssize_t count) {
  return guarded([&] {
    const detail::OpRow& row = detail::row_of(op);
    if (op == Op::where && count == 1) return nonzero_tuple("where", arguments[0]).release().ptr();
    if (count != row.arity) {
      throw TypeError(message(row.name, "takes " + std::to_string(row.arity) +
                                            (row.arity == 1 ? " argument" : " arguments") +
                                            ", but got " + std::to_string(count) + "."));
    }
    if (count == 1) return apply_to(op, arguments, std::make_index_sequence<1>());
    if (count == 2) return apply_to(op, arguments, std::make_index_sequence<2>());
    return apply_to(op, arguments, std::make_index_sequence<3>());
  });
}

template <Op kOp>
PyObject* function(PyObject* /*module*/, PyObject* const* arguments, Py_ssize_t count) {
  return call(kOp, arguments, count);
}

template <Op kOp>
PyMethodDef definition(const char* name, const char* docstring) {
  // The cast through void* is how CPython takes functions of other signatures.
  return {name, reinterpret_cast<PyCFunction>(reinterpret_cast<void*>(&function<kOp>)),
          METH_FASTCALL, docstring};
}

Array clip_between(nb::handle x, nb::handle min, nb::handle max) {
  std::array<std::optional<Array>, 2> converted;
  std::optional<Operand> lower;
  std::optional<Operand> upper;
  if (!min.is_none()) lower = to_operand("clip", min, converted[0]);
  if (!max.is_none()) upper = to_operand("clip", max, converted[1]);
  return clip(to_array("clip", x, Device()), lower, upper);
}

}  // namespace

void bind_elementwise(nb::module_& module) {
#define BREAKEVEN_SIGNATURE_1 "(x, /)"
#define BREAKEVEN_SIGNATURE_2 "(x1, x2, /)"
#define BREAKEVEN_SIGNATURE_3 "(condition, x1, x2, /)"
#define BREAKEVEN_OP(name, arity, promotion, result, kinds, cost_class, summary) \
  definition<Op::name>(#name, #name BREAKEVEN_SIGNATURE_##arity "\n--\n\n" summary),
  static std::array table{
#include "breakeven/detail/op_table.inc"
      PyMethodDef{}};
#undef BREAKEVEN_OP
  if (PyModule_AddFunctions(module.ptr(), table.data()) != 0) throw nb::python_error();

  module.def("clip", clip_between, nb::arg(), "min"_a = nb::none(), "max"_a = nb::none(),
             "x limited to [min, max]. Either bound may be None.");
  module.def(
      "matmul",
      [](nb::handle x1, nb::handle x2) {
        return matmul(to_array("matmul", x1, Device()), to_array("matmul", x2, Device()));
      },
      "The matrix product, with NumPy's rules for vectors and for batches in the leading axes.");
}

}  // namespace breakeven::python
