#pragma once

#include <atomic>
#include <cstdint>
#include <exception>

// Stops long work early. Only a host language asks for that, so C++ callers never see it.

namespace breakeven::detail {

/// No `Error`, so that nothing takes it for a failure to recover from.
class Interrupted : public std::exception {
 public:
  [[nodiscard]] const char* what() const noexcept override { return "the work was interrupted."; }
};

enum class Signal : std::uint8_t { none = 0, ctrl_c = 1, exit = 2 };

extern constinit std::atomic<unsigned> raised_signals;

/// Safe in a signal handler.
inline void raise_signal(Signal signal) { raised_signals |= static_cast<unsigned>(signal); }
inline void lower_signal(Signal signal) { raised_signals &= ~static_cast<unsigned>(signal); }
inline bool is_raised(Signal signal) {
  return (raised_signals.load(std::memory_order_relaxed) & static_cast<unsigned>(signal)) != 0;
}

/// What stops a thread's work.
struct Heed {
  Signal between_steps = Signal::none;
  Signal amid_step = Signal::none;
};

/// The calling thread's. It starts deaf.
Heed& heed();

/// Replaces it for a stretch.
class HeedScope {
 public:
  explicit HeedScope(Heed inner) : outer_(heed()) { heed() = inner; }
  ~HeedScope() { heed() = outer_; }
  HeedScope(const HeedScope&) = delete;
  HeedScope& operator=(const HeedScope&) = delete;

 private:
  Heed outer_;
};

/// For a stretch that has to finish.
inline HeedScope deaf() { return HeedScope({}); }

/// For a step that may be left half done, since no one can see what it writes.
inline HeedScope discardable() { return HeedScope({heed().between_steps, heed().between_steps}); }

/// For places where all is in order. @throws Interrupted
inline void stop_between_steps() {
  if (raised_signals.load(std::memory_order_relaxed) != 0 && is_raised(heed().between_steps)) {
    throw Interrupted();
  }
}

/// For the loops of kernels. @throws Interrupted, but only in a discardable step.
inline void stop_amid_step() {
  if (raised_signals.load(std::memory_order_relaxed) != 0 && is_raised(heed().amid_step)) {
    throw Interrupted();
  }
}

}  // namespace breakeven::detail
