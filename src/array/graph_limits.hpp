#pragma once

#include "array/value.hpp"

// Bounds what pending work may cost: the size of a kernel, the depth of recursion, and the memory
// of inputs that the user has let go of.

namespace breakeven::detail {

/// Counts a new node, and says whether something has to be computed now. Needs the state lock.
bool exceeds_limits(Node& node);

/// Computes what it takes to bring the graph under `value` within bounds. Needs the engine lock.
void enforce_limits(const std::shared_ptr<Value>& value);

}  // namespace breakeven::detail
