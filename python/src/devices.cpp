#include "devices.hpp"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <memory>
#include <vector>

#include "breakeven/errors.hpp"
#include "module.hpp"

namespace breakeven::python {
namespace {

using namespace nb::literals;

thread_local std::vector<std::unique_ptr<UseDevice>> scopes;

nb::object equals(Device self, nb::handle other) {
  if (nb::isinstance<Device>(other)) return nb::bool_(self == nb::cast<Device>(other));
  std::string name;
  if (!nb::try_cast(other, name)) return nb::borrow(Py_NotImplemented);
  try {
    return nb::bool_(name == to_string(self) || self == Device(name));
  } catch (const ValueError&) {
    return nb::bool_(false);
  }
}

}  // namespace

Device to_device(std::string_view operation, nb::handle object) {
  if (nb::isinstance<Device>(object)) return nb::cast<Device>(object);
  if (std::string name; nb::try_cast(object, name)) return Device(name);
  throw TypeError(message(operation, "device must be a Device or a name such as \"cpu\", not " +
                                         short_repr(object) + "."));
}

std::optional<Device> to_optional_device(std::string_view operation, nb::handle object) {
  if (object.is_none()) return {};
  return to_device(operation, object);
}

std::optional<Device> scoped_device() {
  if (scopes.empty()) return {};
  return default_device();
}

void bind_devices(nb::module_& module) {
  nb::class_<Device> type(
      module, "Device", nb::is_final(),
      R"(Where work runs: "auto", "cpu", "cuda[:N]" or "webgpu[:N]". Equals its name.)");
  type.def(
          "__init__",
          [](Device* self, nb::handle name) { new (self) Device(to_device("Device", name)); },
          "name"_a)
      .def("__str__", [](Device self) { return to_string(self); })
      .def("__repr__", [](Device self) { return "Device('" + to_string(self) + "')"; })
      .def("__hash__", [](nb::handle self) { return nb::hash(nb::str(self)); })
      .def("__eq__", equals, "other"_a.none())
      .def("__reduce__", [](nb::handle self) {
        return nb::make_tuple(self.type(), nb::make_tuple(nb::str(self)));
      });
  type.attr("__module__") = "breakeven";

  module.def("devices", devices,
             "The devices that this machine can use, the CPU first. Loads the GPU driver.");
  module.def(
      "_push_device",
      [](nb::handle device) {
        scopes.push_back(std::make_unique<UseDevice>(to_device("use_device", device)));
        return default_device();
      },
      nb::arg().none());
  module.def("_pop_device", [] {
    if (scopes.empty()) {
      throw ValueError("use_device: a block must end on the thread where it began.");
    }
    scopes.pop_back();
  });
}

}  // namespace breakeven::python
