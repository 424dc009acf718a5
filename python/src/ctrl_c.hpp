#pragma once

#include <nanobind/nanobind.h>

namespace breakeven::python {

/// Lets Ctrl-C stop the work that this thread is about to do without the GIL, if it would raise
/// `KeyboardInterrupt` here. Needs the GIL.
void listen_for_ctrl_c();

void stop_listening_for_ctrl_c();

/// Sets the Python error for work that was stopped.
void set_keyboard_interrupt();

/// NumPy swallows any error of the buffer protocol, and then asks the array in another way, which
/// would start the work again. So each export ends with this.
void note_export(PyObject* array, bool has_failed);

/// `PyMemoryView_FromObject` for those other ways. It first raises a swallowed interrupt.
nanobind::object memory_view_of(PyObject* array);

}  // namespace breakeven::python
