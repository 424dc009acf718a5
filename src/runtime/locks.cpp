#include "runtime/locks.hpp"

#include <mutex>
#include <utility>
#include <vector>

namespace breakeven::detail {
namespace {

struct Holdings {
  int state_depth = 0;
  int engine_depth = 0;
  std::vector<std::shared_ptr<void>>* postponed = nullptr;

  void release_postponed() {
    if (postponed != nullptr && state_depth == 0 && engine_depth == 0) {
      delete std::exchange(postponed, nullptr);
    }
  }
};

constinit std::mutex state_mutex;
constinit std::mutex engine_mutex;
constinit thread_local Holdings held;

}  // namespace

StateLock::StateLock() {
  if (held.state_depth++ == 0) state_mutex.lock();
}

StateLock::~StateLock() {
  Holdings& holdings = held;
  if (--holdings.state_depth == 0) state_mutex.unlock();
  holdings.release_postponed();
}

EngineLock::EngineLock() {
  if (held.engine_depth++ == 0) engine_mutex.lock();
}

EngineLock::~EngineLock() {
  Holdings& holdings = held;
  if (--holdings.engine_depth == 0) engine_mutex.unlock();
  holdings.release_postponed();
}

void release_outside_locks(std::shared_ptr<void> owner) {
  Holdings& holdings = held;
  if (holdings.state_depth == 0 && holdings.engine_depth == 0) return;
  if (holdings.postponed == nullptr) holdings.postponed = new std::vector<std::shared_ptr<void>>;
  holdings.postponed->push_back(std::move(owner));
}

void lock_for_fork(void (*in_between)()) {
  engine_mutex.lock();
  in_between();
  state_mutex.lock();
}

void unlock_after_fork() {
  state_mutex.unlock();
  engine_mutex.unlock();
}

}  // namespace breakeven::detail
