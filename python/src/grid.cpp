// What the package `breakeven.grid` is built on.

#include "breakeven/grid.hpp"

#include <optional>
#include <string>
#include <utility>

#include "arguments.hpp"
#include "bgzf_arguments.hpp"
#include "breakeven/errors.hpp"
#include "breakeven/views.hpp"
#include "dtypes.hpp"
#include "grid/regions.hpp"
#include "grid/stepper.hpp"
#include "grid_arguments.hpp"
#include "module.hpp"

namespace breakeven::python {
namespace {

using grid::Torus;

constexpr std::string_view kTorus = "Torus";

/// Lets Ctrl-C stop long work. The library calls it with the GIL held.
void check_signals(std::int64_t /*done_steps*/) {
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

/// Returns `torus` once its steps are done. Its own methods would wait deaf to Ctrl-C.
Torus& settled(Torus& torus) {
  torus.wait(check_signals);
  return torus;
}

Array diffuse(nb::handle cells, nb::handle steps, const nb::tuple& rule, nb::handle device) {
  constexpr std::string_view kDiffuse = "diffuse";
  const auto scope = scope_for(kDiffuse, device);
  return detail::grid::diffuse(borrow(kDiffuse, cells), to_integer(kDiffuse, "steps", steps),
                               to_rule(kDiffuse, rule), check_signals);
}

grid::Cell to_cell(std::string_view operation, nb::handle y, nb::handle x) {
  return {to_integer(operation, "y", y), to_integer(operation, "x", x)};
}

/// One axis of a key: an integer, a slice that wraps, or `...`.
struct Span {
  Span(nb::handle key, std::int64_t axis_length) : length(axis_length) {
    if (key.is(nb::ellipsis())) return;
    if (PySlice_Check(key.ptr()) == 0) {
      first = to_integer(kTorus, "a coordinate", key);
      length = 1;
      is_slice = false;
      return;
    }
    const auto field = [&](const char* name) {
      return to_optional_integer(kTorus, name, key.attr(name));
    };
    if (field("step").value_or(1) != 1) {
      throw ValueError(message(kTorus, "a slice cannot have a step. Index `array` instead."));
    }
    using detail::grid::wrapped;
    first = field("start").value_or(0);
    const std::optional<std::int64_t> stop = field("stop");
    if (!stop) {
      length = axis_length - wrapped(first, axis_length);
    } else if (__builtin_sub_overflow(*stop, first, &length)) {
      throw OverflowError(
          message(kTorus, "the length of " + short_repr(key) + " exceeds 64 bits."));
    } else if (length < 0) {
      length = wrapped(length, axis_length);
    }
  }

  bool is_slice = true;
  std::int64_t first = 0;
  std::int64_t length;
};

std::pair<Span, Span> to_spans(const Torus& torus, nb::handle key) {
  if (!PyTuple_Check(key.ptr())) {
    return {Span(key, torus.height()), Span(nb::ellipsis(), torus.width())};
  }
  if (nb::len(key) != 2) {
    throw IndexError(
        message(kTorus, "an index must be [y, x] or [y], not " + short_repr(key) + "."));
  }
  const auto pair = nb::borrow<nb::tuple>(key);
  return {Span(pair[0], torus.height()), Span(pair[1], torus.width())};
}

nb::object get_item(Torus& torus, nb::handle key) {
  const auto [y, x] = to_spans(torus, key);
  settled(torus);
  if (!y.is_slice && !x.is_slice) return nb::float_(torus.get({y.first, x.first}));
  const Array cells = torus.region({y.first, x.first}, y.length, x.length);
  if (y.is_slice && x.is_slice) return nb::cast(cells);
  return nb::cast(squeeze(cells, Shape{y.is_slice ? 1 : 0}));
}

void set_item(Torus& torus, nb::handle key, nb::handle value) {
  const auto [y, x] = to_spans(torus, key);
  if (PyFloat_Check(value.ptr()) || PyLong_Check(value.ptr())) {
    const double number = to_real(kTorus, "a cell", value);
    if (!y.is_slice && !x.is_slice) return settled(torus).set({y.first, x.first}, number);
    return settled(torus).set_region({y.first, x.first}, y.length, x.length, number);
  }
  Array values = borrow(kTorus, value);
  if (!x.is_slice && values.ndim() == 1) values = expand_dims(values, {1});
  settled(torus).set_region({y.first, x.first}, y.length, x.length, values);
}

nb::tuple rule_fields(const Torus& torus) {
  const grid::Rule rule = torus.rule();
  const auto name = [](grid::Edge edge) { return to_text(grid::to_string(edge)); };
  return nb::make_tuple(rule.rate, rule.decay, rule.clamp, rule.points,
                        nb::make_tuple(name(rule.y_edge), name(rule.x_edge)), rule.edge_value);
}

void activate(Torus& torus, nb::handle y, nb::handle x, nb::handle strength) {
  constexpr std::string_view kOp = "Torus.activate";
  settled(torus).activate(to_cell(kOp, y, x), to_real(kOp, "strength", strength));
}

void activate_radius(Torus& torus, nb::handle y, nb::handle x, nb::handle radius,
                     nb::handle strength) {
  constexpr std::string_view kOp = "Torus.activate_radius";
  settled(torus).activate_radius(to_cell(kOp, y, x), to_real(kOp, "radius", radius),
                                 to_real(kOp, "strength", strength));
}

nb::list neighbors(const Torus& torus, nb::handle y, nb::handle x, nb::handle radius) {
  constexpr std::string_view kOp = "Torus.neighbors";
  nb::list cells;
  for (const grid::Cell cell :
       torus.neighbors(to_cell(kOp, y, x), to_integer(kOp, "radius", radius))) {
    cells.append(nb::make_tuple(cell.y, cell.x));
  }
  return cells;
}

Array find_pattern(Torus& torus, nb::handle pattern, nb::handle tolerance) {
  constexpr std::string_view kOp = "Torus.find_pattern";
  return settled(torus).find_pattern(borrow(kOp, pattern), to_real(kOp, "tolerance", tolerance));
}

grid::Frames frames(Torus& torus, nb::handle every, nb::handle count, const nb::tuple& look) {
  constexpr std::string_view kOp = "Torus.frames";
  return torus.frames(to_integer(kOp, "every", every), to_optional_integer(kOp, "count", count),
                      to_look(kOp, look));
}

void bind_torus(nb::module_& module) {
  const auto any = nb::arg().none();
  nb::class_<Torus>(module, "_Torus")
      .def(
          "__init__",
          [](Torus* self, nb::handle cells, const nb::tuple& rule, nb::handle device) {
            const auto scope = scope_for(kTorus, device);
            new (self) Torus(borrow(kTorus, cells), to_rule(kTorus, rule));
          },
          any, any, any)
      .def("shape",
           [](const Torus& torus) {
             return to_tuple({torus.height(), torus.width()});
           })
      .def("dtype", [](const Torus& torus) { return dtype_object(torus.dtype()); })
      .def("device", &Torus::device)
      .def("rule", rule_fields)
      .def("set_rule",
           [](Torus& torus, const nb::tuple& rule) { torus.set_rule(to_rule(kTorus, rule)); })
      .def(
          "step",
          [](Torus& torus, nb::handle steps) { torus.step(to_integer("Torus.step", "n", steps)); },
          any)
      .def("step_count", &Torus::step_count)
      .def("wait", [](Torus& torus) { settled(torus); })
      .def("array", [](Torus& torus) { return settled(torus).array(); })
      .def("get", get_item, any)
      .def("set", set_item, any, any)
      .def(
          "fill",
          [](Torus& torus, nb::handle value) { torus.fill(to_real("Torus.fill", "value", value)); },
          any)
      .def("activate", activate, any, any, any)
      .def("activate_radius", activate_radius, any, any, any, any)
      .def("neighbors", neighbors, any, any, any)
      .def("find_pattern", find_pattern, any, any)
      .def(
          "similarity",
          [](Torus& torus, nb::handle other) {
            return settled(torus).similarity(borrow("Torus.similarity", other));
          },
          any)
      .def(
          "save",
          [](Torus& torus, nb::handle path) {
            settled(torus).save(to_path("Torus.save", "path", path));
          },
          any)
      .def("frames", frames, any, any, any);

  nb::class_<grid::Frames>(module, "_Frames").def("next", [](grid::Frames& stream) {
    const std::optional<Array> frame = stream.next(check_signals);
    return frame ? nb::cast(*frame) : nb::none();
  });
}

}  // namespace

void bind_grid(nb::module_& module) {
  const auto any = nb::arg().none();
  module.def("_grid_diffuse", diffuse, any, any, any, any);
  module.def(
      "_grid_load",
      [](nb::handle path) { return Torus::load(to_path("Torus.load", "path", path)).array(); },
      any);
  module.def(
      "_grid_render",
      [](nb::handle cells, const nb::tuple& look) {
        return grid::render(borrow("render", cells), to_look("render", look));
      },
      any, any);
  module.def(
      "_grid_to_png",
      [](nb::handle cells, const nb::tuple& look) {
        const std::string bytes = grid::to_png(borrow("to_png", cells), to_look("to_png", look));
        return nb::bytes(bytes.data(), bytes.size());
      },
      any, any);
  bind_torus(module);
}

}  // namespace breakeven::python
