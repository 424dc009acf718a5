#include "module.hpp"

#include "choose.hpp"

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro fixes the signature.
NB_MODULE(_core, module) {
  namespace python = breakeven::python;
  // The dtypes and the Array type live as long as the process, by design.
  nanobind::set_leak_warnings(false);
  python::bind_errors(module);
  python::bind_interpreter(module);
  python::bind_dtypes(module);
  python::bind_devices(module);
  python::bind_array_type(module);
  python::bind_elementwise(module);
  python::bind_creation(module);
  python::bind_views(module);
  python::bind_selecting(module);
  python::bind_reductions(module);
  python::bind_sorting(module);
  python::bind_fft(module);
  python::bind_linalg(module);
  python::bind_buffers(module);
  python::bind_dlpack(module);
  python::bind_runtime(module);
  python::bind_bgzf(module);
  python::bind_grid(module);
  python::bind_paths(module);
  python::bind_random(module);
  python::bind_sparse(module);
  python::bind_numpy(module);
  python::bind_choose(module);
  python::bind_replay(module);
  python::bind_testing(module);
  python::add_signatures(module);
}
