#include "runtime/lifecycle.hpp"

#include <pthread.h>

#include <cstdlib>

#include "breakeven/errors.hpp"
#include "devices/registry.hpp"
#include "runtime/cost_model.hpp"
#include "runtime/locks.hpp"
#include "runtime/worker.hpp"

namespace breakeven::detail {
namespace {

/// The driver starts helper programs from inside our own calls. Such a child runs none of our
/// code, and waiting for the locks would be waiting for ourselves.
bool is_own_fork() { return is_in_blocking_scope(); }

/// The handlers may be registered several times. The outermost calls do the work.
constinit thread_local int handler_depth = 0;

void before_fork() {
  if (is_own_fork() || handler_depth++ > 0) return;
  // A child cannot load libraries if it was forked in the middle of loading one.
  lock_for_fork([] { purchase_worker().drain(10); });
}

void after_fork_in_parent() {
  if (is_own_fork() || --handler_depth > 0) return;
  distrust_pins();
  unlock_after_fork();
}

void after_fork_in_child() {
  if (is_own_fork() || --handler_depth > 0) return;
  for (Backend* backend : known_backends()) backend->after_fork_in_child();
  unlock_after_fork();
}

[[maybe_unused]] const int kHandlesForks =
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);

}  // namespace

void precede_fork_handlers() {
  pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

void settle_for_exit() {
  const BlockingScope blocking;
  evaluation_worker().drain();
  purchase_worker().drain();
  try {
    save_costs();
  } catch (const OSError&) {  // NOLINT(bugprone-empty-catch): the cache is only a head start.
  }
}

void settle_at_exit() {
  static constinit std::atomic<bool> is_arranged{false};
  if (!is_arranged.exchange(true)) {
    std::atexit([] {
      // The host language is gone by now, and with it the lock that its hooks would drop.
      mark_own_thread();
      settle_for_exit();
    });
  }
}

}  // namespace breakeven::detail
