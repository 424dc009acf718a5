#include "breakeven/views.hpp"

#include <algorithm>

#include "arguments.hpp"
#include "breakeven/errors.hpp"
#include "module.hpp"

namespace breakeven::python {

void bind_views(nb::module_& module) {
  using namespace nb::literals;
  const auto reshaped = [](nb::handle x, nb::handle shape, nb::handle copy) {
    return reshape(to_array("reshape", x), to_integers("reshape", "shape", shape),
                   to_copy_flag("reshape", copy));
  };
  module.def("reshape", reshaped, nb::arg(), "shape"_a, nb::kw_only(), "copy"_a = nb::none(),
             "x in another shape, in which one length may be -1. A view where one exists.");
  add_method(
      "reshape",
      [reshaped](Self self, const nb::args& shape, nb::handle copy) {
        return reshaped(self.object, shape.size() == 1 ? nb::handle(shape[0]) : nb::handle(shape),
                        copy);
      },
      "shape"_a, "copy"_a = nb::none(),
      "See breakeven.reshape. Takes a tuple or separate lengths.");
  module.def(
      "broadcast_to",
      [](nb::handle x, nb::handle shape) {
        return broadcast_to(to_array("broadcast_to", x),
                            to_integers("broadcast_to", "shape", shape));
      },
      nb::arg(), "shape"_a, "A read-only view of x, repeated to fill a shape.");
  module.def(
      "broadcast_shapes",
      [](const nb::args& shapes) {
        Shape result;
        for (const nb::handle item : shapes) {
          const Shape shape = to_integers("broadcast_shapes", "shapes", item);
          if (std::any_of(shape.begin(), shape.end(), [](auto length) { return length < 0; })) {
            throw ShapeError("broadcast_shapes: " + to_string(shape) + " has a negative length.");
          }
          result = broadcast_shapes(result, shape);
        }
        return to_tuple(result);
      },
      "shapes"_a, "The shape that all the shapes broadcast to.");
  module.def(
      "permute_dims",
      [](nb::handle x, nb::handle axes) {
        return permute_dims(to_array("permute_dims", x), to_integers("permute_dims", "axes", axes));
      },
      nb::arg(), "axes"_a, "A view whose axis i is axis axes[i] of x.");
  module.def(
      "matrix_transpose",
      [](nb::handle x) { return matrix_transpose(to_array("matrix_transpose", x)); },
      "A view with the last two axes swapped.");
  module.def(
      "moveaxis",
      [](nb::handle x, nb::handle source, nb::handle destination) {
        return moveaxis(to_array("moveaxis", x), to_integers("moveaxis", "source", source),
                        to_integers("moveaxis", "destination", destination));
      },
      "A view with the source axes moved to the destination positions.");
  module.def(
      "expand_dims",
      [](nb::handle x, nb::handle axis) {
        return expand_dims(to_array("expand_dims", x), to_integers("expand_dims", "axis", axis));
      },
      nb::arg(), "axis"_a = 0, "A view with new axes of length 1 at these positions.");
  module.def(
      "squeeze",
      [](nb::handle x, nb::handle axis) {
        return squeeze(to_array("squeeze", x), to_optional_axes("squeeze", axis));
      },
      nb::arg(), "axis"_a = nb::none(), "A view without these axes of length 1, by default all.");
  module.def(
      "flip",
      [](nb::handle x, nb::handle axis) {
        return flip(to_array("flip", x), to_optional_axes("flip", axis));
      },
      nb::arg(), nb::kw_only(), "axis"_a = nb::none(),
      "A view with these axes reversed, by default all.");
}

}  // namespace breakeven::python
