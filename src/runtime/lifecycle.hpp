#pragma once

namespace breakeven::detail {

/// Waits for all background work and saves the cost model. It runs at exit by itself; a host
/// language calls it earlier, while foreign memory can still be released. Work may go on after it.
void settle_for_exit();

/// Has `settle_for_exit` called at exit. Call it before leaving anything for it to do.
void settle_at_exit();

/// Makes `fork` wait for the running task before it calls the handlers of libraries that have been
/// loaded so far, which may stop threads that the task needs.
void precede_fork_handlers();

}  // namespace breakeven::detail
