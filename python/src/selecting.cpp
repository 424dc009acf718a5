// The functions of breakeven/indexing.hpp and breakeven/manipulation.hpp.

#include "selecting.hpp"

#include "arguments.hpp"
#include "breakeven/creation.hpp"
#include "breakeven/errors.hpp"
#include "breakeven/indexing.hpp"
#include "breakeven/manipulation.hpp"
#include "breakeven/views.hpp"
#include "conversion.hpp"
#include "module.hpp"

namespace breakeven::python {
namespace {

std::optional<std::int64_t> to_optional_axis(std::string_view operation, nb::handle axis) {
  if (axis.is_none()) return {};
  return to_integer(operation, "axis", axis);
}

Array flattened(const Array& x) { return reshape(x, {x.size()}); }

Array take_lines(nb::handle x, nb::handle indices, nb::handle axis) {
  constexpr std::string_view kName = "take_along_axis";
  const Array array = to_array(kName, x, Device());
  const auto along = to_optional_axis(kName, axis);
  return take_along_axis(along ? array : flattened(array), to_index_array(kName, indices),
                         along.value_or(0));
}

void put_lines(nb::handle x, nb::handle indices, nb::handle values, nb::handle axis) {
  constexpr std::string_view kName = "put_along_axis";
  if (!is_array(x)) {
    throw TypeError(message(kName, "can only write to an Array, not to " + class_name(x) + "."));
  }
  Array& array = array_in(x);
  const auto along = to_optional_axis(kName, axis);
  const Array positions = to_index_array(kName, indices);
  std::optional<Array> converted;
  const Operand source = to_assigned(kName, values, array.dtype(), converted);
  if (along) return put_along_axis(array, positions, source, *along);
  // The flat array may be a copy. If it is a view, assigning it back does nothing.
  Array flat = flattened(array);
  put_along_axis(flat, positions, source, 0);
  array.set({Ellipsis()}, reshape(flat, array.shape()));
}

Array differences(nb::handle x, nb::handle axis, nb::handle order, nb::handle prepend,
                  nb::handle append) {
  std::array<std::optional<Array>, 2> converted;
  std::optional<Operand> first;
  std::optional<Operand> last;
  if (!prepend.is_none()) first = to_operand("diff", prepend, converted[0]);
  if (!append.is_none()) last = to_operand("diff", append, converted[1]);
  return diff(to_array("diff", x), to_integer("diff", "axis", axis), to_integer("diff", "n", order),
              first, last);
}

}  // namespace

Array to_index_array(std::string_view operation, nb::handle object) {
  Array array = to_array(operation, object, Device());
  if (array.size() == 0 && is_nested(object)) return astype(array, DType::int64);
  return array;
}

Operand to_assigned(std::string_view operation, nb::handle object, DType dtype,
                    std::optional<Array>& converted) {
  if (is_array(object)) return array_in(object);
  // The numbers in a list take the target's dtype directly, so none is rounded on the way.
  if (!PyFloat_CheckExact(object.ptr()) && !PyLong_CheckExact(object.ptr()) && is_nested(object)) {
    return converted.emplace(read_nested(object, {operation, dtype, Device()}));
  }
  return convert_operand(operation, object, converted);
}

nb::object nonzero_tuple(std::string_view operation, nb::handle x) {
  std::vector<Array> indices = nonzero(to_array(operation, x));
  nb::object tuple = checked(PyTuple_New(std::ssize(indices)));
  for (Py_ssize_t axis = 0; Array & array : indices) {
    PyTuple_SetItem(tuple.ptr(), axis++,
                    checked(new_array_object(std::move(array))).release().ptr());
  }
  return tuple;
}

void bind_selecting(nb::module_& module) {
  using namespace nb::literals;
  module.def(
      "take",
      [](nb::handle x, nb::handle indices, nb::handle axis) {
        return take(to_array("take", x, Device()), to_index_array("take", indices),
                    to_optional_axis("take", axis));
      },
      nb::arg(), nb::arg(), nb::kw_only(), "axis"_a = nb::none(),
      "The entries at these indices along an axis. Without an axis, x is flattened.");
  module.def("take_along_axis", take_lines, nb::arg(), nb::arg(), nb::kw_only(),
             "axis"_a.none() = -1,
             "Picks from each line along an axis by the matching line of the indices.");
  module.def("put_along_axis", put_lines, nb::arg(), nb::arg(), nb::arg(), nb::kw_only(),
             "axis"_a.none() = -1,
             "Writes values to the elements of x that take_along_axis would read.");
  module.def(
      "nonzero", [](nb::handle x) { return nonzero_tuple("nonzero", x); },
      "For each axis, the indices of the elements that are not zero, in row-major order.");
  module.def(
      "count_nonzero",
      [](nb::handle x, nb::handle axis, nb::handle keepdims) {
        const auto axes = to_optional_axes("count_nonzero", axis);
        return count_nonzero(to_array("count_nonzero", x), axes ? Axes(*axes) : Axes(),
                             to_flag("count_nonzero", "keepdims", keepdims));
      },
      nb::arg(), nb::kw_only(), "axis"_a = nb::none(), "keepdims"_a = false,
      "How many elements are not zero.");
  module.def(
      "repeat",
      [](nb::handle x, nb::handle repeats, nb::handle axis) {
        const Array array = to_array("repeat", x, Device());
        const auto along = to_optional_axis("repeat", axis);
        if (const auto count = exact_number(repeats)) return repeat(array, *count, along);
        return repeat(array, to_index_array("repeat", repeats), along);
      },
      nb::arg(), nb::arg(), nb::kw_only(), "axis"_a = nb::none(),
      "Repeats each entry along an axis, by one count or one each. Without an axis, x is "
      "flattened.");
  module.def(
      "tile",
      [](nb::handle x, nb::handle repetitions) {
        return tile(to_array("tile", x), to_integers("tile", "repetitions", repetitions));
      },
      "Repeats all of x along each axis.");
  module.def(
      "roll",
      [](nb::handle x, nb::handle shift, nb::handle axis) {
        return roll(to_array("roll", x), to_integers("roll", "shift", shift),
                    to_optional_axes("roll", axis));
      },
      nb::arg(), "shift"_a, nb::kw_only(), "axis"_a = nb::none(),
      "Shifts elements along axes, wrapping at the ends. Without an axis, as if x were flat.");
  module.def("diff", differences, nb::arg(), nb::kw_only(), "axis"_a = -1, "n"_a = 1,
             "prepend"_a = nb::none(), "append"_a = nb::none(),
             "The differences of neighbours along an axis, taken n times.");
}

}  // namespace breakeven::python
