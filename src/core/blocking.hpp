#pragma once

namespace breakeven::detail {

/// Lets a host language drop its interpreter lock around long work. `leave` gets what `enter`
/// returned. Neither is called on breakeven's own threads, twice in a row, or with a lock held.
struct BlockingHooks {
  void* (*enter)() = nullptr;
  void (*leave)(void*) = nullptr;
};

/// Call once, before any work.
void set_blocking_hooks(BlockingHooks hooks);

/// Marks a stretch that may take long. Scopes nest.
class BlockingScope {
 public:
  BlockingScope();
  ~BlockingScope();
  BlockingScope(const BlockingScope&) = delete;
  BlockingScope& operator=(const BlockingScope&) = delete;

 private:
  void* token_ = nullptr;
};

/// Exempts the calling thread, which holds no interpreter lock, from the hooks.
void mark_own_thread();

/// True inside a `BlockingScope`, and always on breakeven's own threads.
bool is_in_blocking_scope();

}  // namespace breakeven::detail
