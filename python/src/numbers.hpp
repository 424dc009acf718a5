#pragma once

#include "breakeven/array.hpp"
#include "errors.hpp"

// Elements as Python numbers.

namespace breakeven::python {

nb::object to_python(const Scalar& number);
nb::object to_complex(const Array& x);
nb::object to_list(const Array& x);

}  // namespace breakeven::python
