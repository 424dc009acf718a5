#pragma once

#include <vector>

#include "breakeven/array.hpp"

namespace breakeven::detail {

/// Returns the row-major positions of a bool array's true elements.
Array flat_nonzero(const Array& mask, Device device);

/// Returns their indices along each axis.
std::vector<Array> nonzero(const Array& mask, Device device);

}  // namespace breakeven::detail
