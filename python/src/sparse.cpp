#include "breakeven/sparse.hpp"

#include <optional>
#include <string_view>

#include "arguments.hpp"
#include "conversion.hpp"
#include "devices.hpp"
#include "grid_arguments.hpp"
#include "module.hpp"

namespace breakeven::python {
namespace {

using sparse::CsrMatrix;

constexpr std::string_view kOperation = "sparse";

template <auto make>
CsrMatrix from_arrays(nb::handle data, nb::handle first, nb::handle second, nb::handle shape) {
  std::optional<Shape> lengths;
  if (!shape.is_none()) lengths = to_integers(kOperation, "the shape", shape);
  return make(to_array(kOperation, data), to_array(kOperation, first), to_array(kOperation, second),
              lengths);
}

/// A product has read its dense factor when it returns, so a large one need not be copied.
Array to_factor(nb::handle object) {
  const UseDevice follows_the_matrix{Device()};
  return borrow("sparse.matmul", object);
}

nb::object multiply(const CsrMatrix& matrix, nb::handle other, bool is_on_the_left) {
  if (!is_array(other) && !is_array_like(other)) return nb::borrow(Py_NotImplemented);
  const Array x = to_factor(other);
  return nb::cast(is_on_the_left ? matmul(x, matrix) : matmul(matrix, x));
}

CsrMatrix scale(const CsrMatrix& matrix, nb::handle number, bool divides) {
  std::optional<Array> converted;
  const Operand operand =
      to_operand(divides ? "sparse.divide" : "sparse.multiply", number, converted);
  return divides ? matrix / operand : matrix * operand;
}

}  // namespace

void bind_sparse(nb::module_& /*module*/) {
  auto module = nb::borrow<nb::module_>(PyImport_AddModule("breakeven._sparse_core"));
  if (!module.is_valid()) throw nb::python_error();
  const auto any = nb::arg().none();
  nb::class_<CsrMatrix>(module, "Matrix")
      .def("shape", [](const CsrMatrix& self) { return to_tuple(self.shape()); })
      .def("data", &CsrMatrix::data)
      .def("indices", &CsrMatrix::indices)
      .def("indptr", &CsrMatrix::indptr)
      .def("row_indices", &CsrMatrix::row_indices)
      .def("to_dense", &CsrMatrix::to_dense)
      .def("transpose", &CsrMatrix::transpose)
      .def("with_data", [](const CsrMatrix& self,
                           nb::handle data) { return self.with_data(to_array(kOperation, data)); })
      .def(
          "to_device",
          [](const CsrMatrix& self, nb::handle device) {
            return self.to_device(to_device("sparse.to_device", device));
          },
          any)
      .def("multiply", multiply, any, nb::arg())
      .def("scale", scale, any, nb::arg());
  module.def("from_coo", from_arrays<CsrMatrix::from_coo>, any, any, any, any);
  module.def("from_csr", from_arrays<CsrMatrix::from_csr>, any, any, any, any);
  module.def(
      "from_dense", [](nb::handle x) { return CsrMatrix::from_dense(borrow(kOperation, x)); }, any);
}

}  // namespace breakeven::python
