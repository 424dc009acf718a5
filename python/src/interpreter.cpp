// The GIL, and the end of the interpreter.

#include "interpreter.hpp"

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <exception>
#include <thread>

#include "array/cpu/blas.hpp"
#include "core/blocking.hpp"
#include "core/interruption.hpp"
#include "ctrl_c.hpp"
#include "errors.hpp"
#include "module.hpp"
#include "runtime/lifecycle.hpp"

namespace breakeven::python {
namespace {

struct Loan {
  void* resource;
  void (*release)(void*);
  Loan* next = nullptr;
};

// Loans dropped without the GIL. Waiting for it instead could deadlock with a thread that holds
// it while it forks or exits; a list without a lock stays usable in a forked child.
std::atomic<Loan*> dropped_loans = nullptr;
std::atomic<bool> exiting = false;

bool holds_gil() {
#if PY_VERSION_HEX < 0x030C0000
  return Py_IsInitialized() != 0 && PyGILState_Check() != 0;
#else
  // The stable ABI lacks PyGILState_Check, but only a thread with the GIL has a current state.
  return PyThreadState_GetDict() != nullptr;
#endif
}

void repay(Loan* loan) {
  const nb::error_scope keep_pending_error;
  loan->release(loan->resource);
  delete loan;
}

int repay_dropped_loans(void* /*unused*/ = nullptr) {
  for (Loan* loan = dropped_loans.exchange(nullptr); loan != nullptr;) {
    repay(std::exchange(loan, loan->next));
  }
  return 0;
}

void drop(Loan* loan) {
  if (holds_gil()) {
    repay(loan);
    return;
  }
  Loan* head = dropped_loans.load();
  do {
    loan->next = head;
  } while (!dropped_loans.compare_exchange_weak(head, loan));
  if (head == nullptr && !exiting) Py_AddPendingCall(repay_dropped_loans, nullptr);
}

// Before 3.14, Python ends a daemon thread that asks for the GIL during shutdown by unwinding its
// stack, which aborts the process at the first C++ destructor. This parks the thread instead.
struct ParkIfUnwound {
  bool unwinding = true;
  ~ParkIfUnwound() {
    while (unwinding) std::this_thread::sleep_for(std::chrono::hours(1));
  }
};

void* release_gil() {
  if (!holds_gil()) return nullptr;
  listen_for_ctrl_c();
  return PyEval_SaveThread();
}

void restore_gil(void* state) {
  if (state == nullptr) return;
  stop_listening_for_ctrl_c();
  ParkIfUnwound guard;
  PyEval_RestoreThread(static_cast<PyThreadState*>(state));
  repay_dropped_loans();
  guard.unwinding = false;
}

}  // namespace

std::shared_ptr<void> python_owner(void* resource, void (*release)(void*)) {
  return std::shared_ptr<Loan>(new Loan{resource, release}, drop);
}

void call_with_gil(const std::function<void()>& body) {
  std::exception_ptr error;
  ParkIfUnwound guard;
  const auto whole = detail::deaf();  // Python itself answers Ctrl-C in there.
  const PyGILState_STATE state = PyGILState_Ensure();
  try {
    body();
  } catch (const std::exception&) {
    error = std::current_exception();
  }
  PyGILState_Release(state);
  guard.unwinding = false;
  if (error) std::rethrow_exception(error);
}

void bind_interpreter(nb::module_& /*module*/) {
  detail::set_blocking_hooks({.enter = release_gil, .leave = restore_gil});
  // Daemon threads may work until the interpreter is gone, which is after its own exit handlers.
  std::atexit(detail::cpu::take_blas_from_other_threads);
  nb::module_::import_("atexit").attr("register")(nb::cpp_function([] {
    exiting = true;
    detail::raise_signal(detail::Signal::exit);
    detail::settle_for_exit();
    repay_dropped_loans();
  }));
}

}  // namespace breakeven::python
