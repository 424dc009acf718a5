#pragma once

#include <nanobind/nanobind.h>

// The parts of `breakeven._core`, each defined in the file of the same name.

namespace breakeven::python {

void bind_errors(nanobind::module_& module);
void bind_interpreter(nanobind::module_& module);
void bind_dtypes(nanobind::module_& module);
void bind_devices(nanobind::module_& module);
void bind_array_type(nanobind::module_& module);
void bind_elementwise(nanobind::module_& module);
void bind_creation(nanobind::module_& module);
void bind_views(nanobind::module_& module);
void bind_selecting(nanobind::module_& module);
void bind_reductions(nanobind::module_& module);
void bind_sorting(nanobind::module_& module);
void bind_fft(nanobind::module_& module);
void bind_linalg(nanobind::module_& module);
void bind_buffers(nanobind::module_& module);
void bind_dlpack(nanobind::module_& module);
void bind_runtime(nanobind::module_& module);
void bind_bgzf(nanobind::module_& module);
void bind_grid(nanobind::module_& module);
void bind_paths(nanobind::module_& module);
void bind_random(nanobind::module_& module);
void bind_sparse(nanobind::module_& module);
void bind_numpy(nanobind::module_& module);
void bind_replay(nanobind::module_& module);
void bind_testing(nanobind::module_& module);

/// Lets `inspect.signature` read the public functions bound so far. It is in signatures.cpp.
void add_signatures(nanobind::module_& module);

}  // namespace breakeven::python
