#pragma once

#include "array/value.hpp"

namespace breakeven::detail {

/// Returns a copy, with no axes, of the element `offset` of the storage of `x`. Reading many from
/// a device brings all of the storage to the host.
Array read_element(const Array& x, std::int64_t offset);

}  // namespace breakeven::detail
