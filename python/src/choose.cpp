// The placement behind `be.choose`, whose calls python/breakeven/_choose.py makes.

#include "choose.hpp"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "array/own/chooser.hpp"
#include "array_type.hpp"
#include "conversion.hpp"
#include "runtime/recorder.hpp"

namespace breakeven::python {
namespace {

using detail::Choice;
using detail::Chooser;

Choice begin(Chooser& chooser, const nb::list& inputs, double size, const std::string& failure) {
  std::vector<Array> arrays;
  for (const nb::handle input : inputs) arrays.push_back(convert(input, {"choose"}));
  return chooser.begin(arrays, size, failure);
}

/// The results are copied, since work on memory that another library shares cannot fuse or move.
std::vector<Array> end(Chooser& chooser, const Choice& choice, const nb::list& results) {
  std::vector<Array> arrays;
  {
    const detail::RecordingFor unreported({});
    const UseDevice scope(choice.backend->id());
    for (const nb::handle result : results) {
      Array& array =
          arrays.emplace_back(convert(result, {"choose", {}, choice.backend->id(), true}));
      array = array.to_device(choice.owner);
    }
  }
  chooser.end(choice, arrays);
  return arrays;
}

}  // namespace

void bind_choose(nb::module_& module) {
  nb::class_<Choice>(module, "_Choice")
      .def_prop_ro("device", [](const Choice& choice) { return choice.backend->id(); })
      .def_prop_ro("owner", [](const Choice& choice) { return choice.owner; })
      .def("take_inputs", [](Choice& choice) { return std::exchange(choice.inputs, {}); });
  nb::class_<Chooser>(module, "_Chooser")
      .def(nb::init<std::string, std::string_view>())
      .def("begin", begin)
      .def("end", end);
}

}  // namespace breakeven::python
