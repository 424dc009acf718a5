#pragma once

#include <functional>
#include <memory>

namespace breakeven::python {

/// Returns an owner for memory that Python lent us. Any thread may drop it at any time:
/// `release(resource)` then runs with the GIL held, at once if that thread holds it and else soon
/// after. If the interpreter has gone by then, it never runs.
std::shared_ptr<void> python_owner(void* resource, void (*release)(void*));

/// Runs `body` with the GIL, from work that released it. A daemon thread that does so while the
/// interpreter ends never returns.
void call_with_gil(const std::function<void()>& body);

}  // namespace breakeven::python
