#pragma once

#include <optional>

#include "breakeven/array.hpp"

namespace breakeven::detail {

/// The commonest small calls, `x[indices]` of two vectors on the host, need no selection. These
/// decline any other.
std::optional<Array> gather_from_line(const Array& x, const Array& indices, Device device);
bool scatter_to_line(const Array& x, const Array& indices, const Operand& source, Device device);

}  // namespace breakeven::detail
