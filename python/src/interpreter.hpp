#pragma once

#include <memory>

namespace breakeven::python {

/// Returns an owner for memory that Python lent us. Any thread may drop it at any time:
/// `release(resource)` then runs with the GIL held, at once if that thread holds it and else soon
/// after. If the interpreter has gone by then, it never runs.
std::shared_ptr<void> python_owner(void* resource, void (*release)(void*));

}  // namespace breakeven::python
