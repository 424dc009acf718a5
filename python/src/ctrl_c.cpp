// Python sees a signal only with the GIL, which work under the engine lock cannot take: a thread
// that forks holds it while it waits for that lock. So a handler of ours stands before Python's.

#include "ctrl_c.hpp"

#include <csignal>

#include "core/interruption.hpp"
#include "core/system.hpp"

namespace breakeven::python {
namespace {

namespace nb = nanobind;
using detail::Signal;

/// `signal.signal` displaces our handler. Looking takes system calls, too slow for every step.
constexpr double kSecondsBetweenLooks = 1e-3;

constinit std::atomic<void (*)(int)> pythons_handler{nullptr};

/// Other consumers of buffers pass the error on, and then it must not come back later.
constexpr double kSecondsToAskAgain = 1;

constinit thread_local const PyObject* interrupted_array = nullptr;
constinit thread_local double interrupted_at_seconds = 0;

void on_ctrl_c(int number) {
  pythons_handler.load()(number);
  detail::raise_signal(Signal::ctrl_c);
}

/// A program's own handler may want the work to go on.
bool has_default_handler() {
  const nb::error_scope keep_pending_error;
  PyObject* module = PyDict_GetItemString(PyImport_GetModuleDict(), "_signal");
  if (module == nullptr) return false;
  const nb::object handler = nb::steal(PyObject_CallMethod(module, "getsignal", "i", SIGINT));
  const nb::object usual = nb::getattr(module, "default_int_handler", nb::none());
  PyErr_Clear();
  return handler.is(usual);
}

/// Returns whether our handler is in place.
bool install_handler() {
  struct sigaction action {};
  if (sigaction(SIGINT, nullptr, &action) != 0) return false;
  if (action.sa_handler == on_ctrl_c) return true;
  if ((action.sa_flags & SA_SIGINFO) != 0 || action.sa_handler == SIG_DFL ||
      action.sa_handler == SIG_IGN || !has_default_handler()) {
    return false;
  }
  // Another library's handler may lead back to ours, so only the first that we met is wrapped.
  if (pythons_handler != nullptr && pythons_handler != action.sa_handler) return false;
  pythons_handler = action.sa_handler;
  action.sa_handler = on_ctrl_c;
  return sigaction(SIGINT, &action, nullptr) == 0;
}

}  // namespace

void listen_for_ctrl_c() {
  static constinit thread_local double next_look_seconds = 0;
  static constinit thread_local bool can_hear = false;
  if (const double now = detail::now_seconds(); now >= next_look_seconds) {
    next_look_seconds = now + kSecondsBetweenLooks;
    can_hear = detail::is_main_thread() && install_handler();
  }
  if (!can_hear) return;
  if (detail::is_raised(Signal::ctrl_c)) {
    // Python may have dealt with it by now. Asking makes it forget, so it is told again.
    detail::lower_signal(Signal::ctrl_c);
    if (PyOS_InterruptOccurred() != 0) {
      PyErr_SetInterrupt();
      detail::raise_signal(Signal::ctrl_c);
    }
  }
  detail::heed().between_steps = Signal::ctrl_c;
}

void stop_listening_for_ctrl_c() { detail::heed().between_steps = Signal::none; }

void set_keyboard_interrupt() {
  detail::lower_signal(Signal::ctrl_c);
  if (PyErr_CheckSignals() == 0) PyErr_SetNone(PyExc_KeyboardInterrupt);
}

void note_export(PyObject* array, bool has_failed) {
  const bool is_interrupted = has_failed && PyErr_ExceptionMatches(PyExc_KeyboardInterrupt) != 0;
  interrupted_array = is_interrupted ? array : nullptr;
  if (is_interrupted) interrupted_at_seconds = detail::now_seconds();
}

nb::object memory_view_of(PyObject* array) {
  if (interrupted_array == array &&
      detail::now_seconds() < interrupted_at_seconds + kSecondsToAskAgain) {
    PyErr_SetNone(PyExc_KeyboardInterrupt);
    interrupted_array = nullptr;
    return {};
  }
  nb::object view = nb::steal(PyMemoryView_FromObject(array));
  interrupted_array = nullptr;
  return view;
}

}  // namespace breakeven::python
