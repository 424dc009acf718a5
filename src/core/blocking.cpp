#include "core/blocking.hpp"

namespace breakeven::detail {
namespace {

constinit BlockingHooks installed_hooks;
constinit thread_local int scope_depth = 0;

}  // namespace

void set_blocking_hooks(BlockingHooks hooks) { installed_hooks = hooks; }

BlockingScope::BlockingScope() {
  if (scope_depth++ == 0 && installed_hooks.enter != nullptr) token_ = installed_hooks.enter();
}

BlockingScope::~BlockingScope() {
  if (--scope_depth == 0 && installed_hooks.leave != nullptr) installed_hooks.leave(token_);
}

void mark_own_thread() { scope_depth = 1; }

bool is_in_blocking_scope() { return scope_depth > 0; }

}  // namespace breakeven::detail
