#include "array/testing.hpp"

#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>

#include "array/switches.hpp"
#include "module.hpp"

namespace breakeven::python {

void bind_testing(nanobind::module_& module) {
  module.def_submodule("_testing", "Switches and counters for tests and benchmarks; not public.")
      .def("set_immediate_limit", detail::set_immediate_limit)
      .def("simulate_device", detail::simulate_device)
      .def("select_simulated_device", detail::select_simulated_device)
      .def("inject_fault", detail::inject_fault)
      .def("set_simulated_capacity", detail::set_simulated_capacity)
      .def("set_simulated_speed", detail::set_simulated_speed)
      .def("set_switch", detail::set_switch)
      .def("finish_purchases", detail::finish_purchases)
      .def("offer_webgpu", detail::offer_webgpu)
      .def("excuse_webgpu", detail::excuse_webgpu)
      .def("narrow_webgpu", detail::narrow_webgpu)
      .def("destroy_webgpu", detail::destroy_webgpu)
      .def("counters", detail::counters);
}

}  // namespace breakeven::python
