// What the package `breakeven.grid` is built on.

#include "breakeven/grid.hpp"

#include <algorithm>
#include <limits>
#include <optional>
#include <string>
#include <utility>

#include "arguments.hpp"
#include "breakeven/errors.hpp"
#include "conversion.hpp"
#include "devices.hpp"
#include "grid/stepper.hpp"
#include "module.hpp"

namespace breakeven::python {
namespace {

using namespace nb::literals;

/// Lets Ctrl-C stop long work. The library calls it with the GIL held.
void check_signals(std::int64_t /*done_steps*/) {
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

double to_real(std::string_view operation, const char* parameter, nb::handle object) {
  const double value = PyFloat_AsDouble(object.ptr());
  if (value == -1 && PyErr_Occurred() != nullptr) {
    if (PyErr_ExceptionMatches(PyExc_TypeError) == 0) throw nb::python_error();
    PyErr_Clear();
    throw TypeError(message(operation, std::string(parameter) + " must be a real number, not " +
                                           class_name(object) + " " + short_repr(object) + "."));
  }
  return value;
}

grid::Edge to_edge(std::string_view operation, nb::handle object) {
  if (!nb::isinstance<nb::str>(object)) {
    throw TypeError(message(operation, "edges must be a name, or one for y and one for x, not " +
                                           short_repr(object) + "."));
  }
  try {
    return grid::parse_edge(nb::borrow<nb::str>(object).c_str());
  } catch (const ValueError& error) {
    throw ValueError(message(operation, error.what()));
  }
}

/// Reads (rate, decay, clamp, points, edges, edge_value).
grid::Rule to_rule(std::string_view operation, const nb::tuple& fields) {
  const std::int64_t points = to_integer(operation, "points", fields[3]);
  if (!std::in_range<int>(points)) {
    throw ValueError(
        message(operation, "points must be 5 or 9, not " + std::to_string(points) + "."));
  }
  const nb::object edges = fields[4];
  const bool is_pair = is_nested(edges) && nb::len(edges) == 2;
  return {.rate = to_real(operation, "rate", fields[0]),
          .decay = to_real(operation, "decay", fields[1]),
          .clamp = to_flag(operation, "clamp", fields[2]),
          .points = static_cast<int>(points),
          .y_edge = to_edge(operation, is_pair ? nb::object(edges[0]) : edges),
          .x_edge = to_edge(operation, is_pair ? nb::object(edges[1]) : edges),
          .edge_value = to_real(operation, "edge_value", fields[5])};
}

/// Returns an array that is only read during this call, so it shares what memory it can.
Array borrow(std::string_view operation, nb::handle object) {
  if (is_array(object)) return array_in(object);
  const bool is_buffer = has_host_buffer(object);
  if (!is_buffer && !nb::hasattr(object.type(), "__dlpack__")) return convert(object, {operation});
  ForeignMemory memory =
      is_buffer ? borrow_buffer(operation, object) : borrow_dlpack(object, {operation});
  const bool is_usable = is_usable_in_place(memory);
  return adopt(std::move(memory), {.operation = operation, .copy = !is_usable});
}

/// Is `use_device` for the length of a call, unless the device is None.
std::optional<UseDevice> scope_for(std::string_view operation, nb::handle device) {
  if (device.is_none()) return std::nullopt;
  return std::optional<UseDevice>(std::in_place, to_device(operation, device));
}

Array diffuse(nb::handle cells, nb::handle steps, const nb::tuple& rule, nb::handle device) {
  constexpr std::string_view kDiffuse = "diffuse";
  const auto scope = scope_for(kDiffuse, device);
  return detail::grid::diffuse(borrow(kDiffuse, cells), to_integer(kDiffuse, "steps", steps),
                               to_rule(kDiffuse, rule), check_signals);
}

}  // namespace

void bind_grid(nb::module_& module) {
  module.def("_grid_diffuse", diffuse, "u"_a.none(), "steps"_a.none(), "rule"_a, "device"_a.none());
}

}  // namespace breakeven::python
