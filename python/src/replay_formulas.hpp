#pragma once

#include <span>

#include "array/formula/formula.hpp"
#include "errors.hpp"

namespace breakeven::python {

/// These fill `results`, and return true, if the inputs are small and simple enough: numbers with
/// Arrays for the first, and with arrays of breakeven.numpy for the second.
bool run_on_arrays(const detail::Formula& formula, std::span<PyObject* const> inputs,
                   std::vector<nb::object>& results);
bool run_on_handles(const detail::Formula& formula, std::span<PyObject* const> inputs,
                    std::vector<nb::object>& results);

}  // namespace breakeven::python
