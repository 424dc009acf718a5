#pragma once

#include <optional>
#include <vector>

#include "breakeven/array.hpp"

namespace breakeven::detail {

/// Returns the row-major positions of a bool array's true elements.
Array flat_nonzero(const Array& mask, Device device);

/// Returns their indices along each axis.
std::vector<Array> nonzero(const Array& mask, Device device);

/// Returns `x[mask]` with no list of positions in between, if `x` is row-major, has the mask's
/// shape, and holds words of 4 or 8 bytes.
std::optional<Array> try_compress(const Array& x, const Array& mask, Device device);

}  // namespace breakeven::detail
