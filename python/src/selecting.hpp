#pragma once

#include <optional>
#include <string_view>

#include "array_type.hpp"

namespace breakeven::python {

/// Reads indices or counts. An empty list holds integers.
Array to_index_array(std::string_view operation, nb::handle object);

/// Reads what is assigned to an array of `dtype`, as `to_operand` does.
Operand to_assigned(std::string_view operation, nb::handle object, DType dtype,
                    std::optional<Array>& converted);

nb::object nonzero_tuple(std::string_view operation, nb::handle x);

}  // namespace breakeven::python
