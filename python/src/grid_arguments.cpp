#include "grid_arguments.hpp"

#include <string>
#include <utility>

#include "arguments.hpp"
#include "breakeven/errors.hpp"
#include "conversion.hpp"
#include "devices.hpp"
#include "small_inputs.hpp"

namespace breakeven::python {
namespace {

std::string to_name(std::string_view operation, const char* wanted, nb::handle object) {
  if (!nb::isinstance<nb::str>(object)) {
    throw TypeError(message(operation, std::string(wanted) + ", not " + short_repr(object) + "."));
  }
  const nb::bytes bytes(
      checked(PyUnicode_AsEncodedString(object.ptr(), "utf-8", "backslashreplace")));
  return {bytes.c_str(), bytes.size()};
}

grid::Edge to_edge(std::string_view operation, nb::handle object) {
  const std::string name =
      to_name(operation, "edges must be a name, or one for y and one for x", object);
  try {
    return grid::parse_edge(name);
  } catch (const ValueError& error) {
    throw ValueError(message(operation, error.what()));
  }
}

}  // namespace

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

Array borrow(std::string_view operation, nb::handle object) {
  if (is_array(object)) return array_in(object);
  if (auto copied = copy_small_input(object.ptr(), {}, kMostBytesNotWorthALoan)) {
    return std::move(*copied);
  }
  const bool is_buffer = has_host_buffer(object);
  if (!is_buffer && !nb::hasattr(object.type(), "__dlpack__")) return convert(object, {operation});
  ForeignMemory memory =
      is_buffer ? borrow_buffer(operation, object) : borrow_dlpack(object, {operation});
  const bool is_usable = is_usable_in_place(memory);
  return adopt(std::move(memory), {.operation = operation, .copy = !is_usable});
}

std::optional<UseDevice> scope_for(std::string_view operation, nb::handle device) {
  if (device.is_none()) return std::nullopt;
  return std::optional<UseDevice>(std::in_place, to_device(operation, device));
}

grid::Look to_look(std::string_view operation, const nb::tuple& fields) {
  grid::Look look{.shrink = to_integer(operation, "shrink", fields[1]),
                  .low = to_real(operation, "low", fields[2]),
                  .high = to_real(operation, "high", fields[3])};
  if (!fields[0].is_none())
    look.colormap = to_name(operation, "colormap must be a name", fields[0]);
  return look;
}

}  // namespace breakeven::python
