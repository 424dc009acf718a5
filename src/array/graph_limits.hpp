#pragma once

#include "array/value.hpp"

// Bounds what pending work may cost: the size of a kernel, the depth of recursion, and the memory
// of inputs that the user has let go of.

namespace breakeven::detail {

/// Counts a new node, and says whether something has to be computed now. Needs the state lock.
bool exceeds_limits(Node& node);

/// Computes what it takes to bring the graph under `value` within bounds. Needs the engine lock.
void enforce_limits(Value& value);

/// Notes that a value has been computed, which pending work may hold on to. Needs the state lock.
void watch_if_read(Value& value);

/// Returns what to compute so that inputs which only pending work holds are freed; nothing while
/// these are few or small. Needs the state lock.
std::vector<std::shared_ptr<Value>> ends_of_orphans();

}  // namespace breakeven::detail
