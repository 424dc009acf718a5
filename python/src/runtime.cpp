// Evaluation, reports and the machine.

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "array_type.hpp"
#include "breakeven/errors.hpp"
#include "breakeven/eval.hpp"
#include "breakeven/explain.hpp"
#include "breakeven/machine.hpp"
#include "core/system.hpp"
#include "module.hpp"

namespace breakeven::python {
namespace {

using namespace nb::literals;

std::vector<Array> only_arrays(std::string_view operation, const nb::args& arguments) {
  std::vector<Array> arrays;
  for (const nb::handle argument : arguments) {
    if (!is_array(argument)) {
      throw TypeError(message(
          operation, "each argument must be a breakeven Array, not " + class_name(argument) + "."));
    }
    arrays.push_back(array_in(argument));
  }
  return arrays;
}

void bind_evaluation(nb::module_& module) {
  module.def(
      "eval", [](const nb::args& arrays) { eval(only_arrays("eval", arrays)); }, "arrays"_a,
      "Computes the arrays and waits. The results stay where they were computed.");
  module.def("_start_eval",
             [](const nb::args& arrays) { return eval_async(only_arrays("eval_async", arrays)); });
  nb::class_<Future>(module, "_Work")
      .def("wait_for", &Future::wait_for)
      .def("done", &Future::done)
      .def("result", &Future::result);
}

void bind_reports(nb::module_& module) {
  nb::class_<Step>(module, "Step", "One piece of work: a fused kernel, a small op or a copy.")
      .def_ro("name", &Step::name)
      .def_prop_ro("device", [](const Step& step) { return step.device; })
      .def_ro("predicted_seconds", &Step::predicted_seconds,
              "Start-up, compiling and copies included.")
      .def_ro("measured_seconds", &Step::measured_seconds)
      .def_ro("reason", &Step::reason, "Why it ran on this device.")
      .def("__repr__",
           [](const Step& step) {
             return nb::str(
                        "Step(name={!r}, device='{}', predicted_seconds={:.3g}, "
                        "measured_seconds={:.3g}, reason={!r})")
                 .format(step.name, step.device, step.predicted_seconds, step.measured_seconds,
                         step.reason);
           })
      .attr("__module__") = "breakeven";

  const auto table = [](const Report& report) { return to_string(report); };
  nb::class_<Report>(module, "Report", "What ran inside `with explain()`. Prints as a table.")
      .def_prop_ro("steps", &Report::steps, "The steps, in the order in which they ran.")
      .def("save_trace", &Report::save_trace, "path"_a, "Writes a trace that Perfetto opens.")
      .def("__str__", table)
      .def("__repr__", table)
      .attr("__module__") = "breakeven";
  module.def(
      "_start_report", [] { return new Report(); }, nb::rv_policy::take_ownership);
  module.def("_stop_report", [](Report& report) { report.stop(); });
}

void bind_machine(nb::module_& module) {
  nb::class_<Rate>(module, "Rate", "One measured property of a device.")
      .def_prop_ro("device", [](const Rate& rate) { return rate.device; })
      .def_ro("name", &Rate::name)
      .def_ro("value", &Rate::value)
      .def_ro("unit", &Rate::unit)
      .def("__repr__",
           [](const Rate& rate) {
             return nb::str("Rate(device='{}', name={!r}, value={:.3g}, unit={!r})")
                 .format(rate.device, rate.name, rate.value, rate.unit);
           })
      .attr("__module__") = "breakeven";
  module.def("calibrate", calibrate,
             "Times typical work on every device, stores the costs and returns the main rates.\n\n"
             "Takes a few seconds. Optional: the cost model also learns from ordinary work.");
  module.def("release_memory", release_memory,
             "Returns the free memory in the host and GPU pools to the system.");
  module.def("_version", version);
  module.def("_thread_count", thread_count);
  module.def("_usable_core_count", detail::usable_core_count);
  module.def("_device_notes", [] {
    nb::dict notes;
    for (const DeviceInfo& info : device_info()) notes[nb::cast(info.device)] = info.notes;
    return notes;
  });
  module.def("_device_info", [] {
    nb::list rows;
    for (const DeviceInfo& info : device_info()) {
      rows.append(nb::make_tuple(Device(info.device), info.description, info.problem));
    }
    return rows;
  });
}

}  // namespace

void bind_runtime(nb::module_& module) {
  bind_evaluation(module);
  bind_reports(module);
  bind_machine(module);
}

}  // namespace breakeven::python
