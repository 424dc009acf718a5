#include "devices/webgpu/native/abort_guard.hpp"

#include <atomic>
#include <csetjmp>
#include <csignal>

namespace breakeven::detail::webgpu {
namespace {

using SignalAction = struct sigaction;

constinit thread_local sigjmp_buf* landing = nullptr;
/// A thread's first use of `landing` may allocate, so the handler looks there only if it has to.
constinit std::atomic<int> guard_count{0};
SignalAction earlier_action{};

void on_abort(int signal) {
  if (guard_count > 0 && landing != nullptr) siglongjmp(*landing, 1);
  sigaction(signal, &earlier_action, nullptr);
  static_cast<void>(raise(signal));
}

bool install_handler() {
  SignalAction action{};
  action.sa_handler = on_abort;
  action.sa_flags = SA_NODEFER;  // So the jump need not restore a mask, which takes a system call.
  return sigaction(SIGABRT, &action, &earlier_action) == 0;
}

}  // namespace

bool survives(const std::function<void()>& function) {
  [[maybe_unused]] static const bool is_installed = install_handler();
  sigjmp_buf here;
  const auto disarm = [] {
    landing = nullptr;
    --guard_count;
  };
  if (sigsetjmp(here, 0) != 0) {
    disarm();
    return false;
  }
  landing = &here;
  ++guard_count;
  function();
  disarm();
  return true;
}

}  // namespace breakeven::detail::webgpu
