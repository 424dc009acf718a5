#pragma once

#include <span>

#include "array/elements.hpp"
#include "array_type.hpp"

// A loop over elements makes and drops a scalar at every step. Dropped ones are kept and filled
// again, which saves three allocations each. The GIL guards them.

namespace breakeven::python {

/// Returns a new reference, or null with a Python error set.
PyObject* new_element_object(const detail::Element& element);

/// Takes over an object whose last reference is gone, if it can serve again.
bool keep_for_reuse(ArrayObject* object);

/// Returns `op(operands...)`, as `new_element_object` does.
PyObject* new_result(detail::Op op, std::span<const Operand> operands);

}  // namespace breakeven::python
