#pragma once

#include <memory>

#include "core/blocking.hpp"

// The runtime's two locks. A thread may take either again, but never the engine lock while it
// holds only the state lock.

namespace breakeven::detail {

/// Held briefly. Guards the graph, where each buffer lives, the pools and the cost model.
class StateLock {
 public:
  StateLock();
  ~StateLock();
  StateLock(const StateLock&) = delete;
  StateLock& operator=(const StateLock&) = delete;
};

/// Held while tasks are placed and run, one at a time. Guards the devices and the planner. The
/// host language's interpreter lock is dropped meanwhile.
class EngineLock {
 public:
  EngineLock();
  ~EngineLock();
  EngineLock(const EngineLock&) = delete;
  EngineLock& operator=(const EngineLock&) = delete;

 private:
  BlockingScope blocking_;
};

/// Drops `owner` once this thread holds neither lock. Another library's deleter may wait for an
/// interpreter lock, whose holder may be waiting for ours.
void release_outside_locks(std::shared_ptr<void> owner);

/// Takes both locks for the length of a fork, and calls `in_between` when it has the first.
void lock_for_fork(void (*in_between)());
void unlock_after_fork();

}  // namespace breakeven::detail
