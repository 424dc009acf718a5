#include "breakeven/sorting.hpp"

#include "arguments.hpp"
#include "breakeven/cumulative.hpp"
#include "dtypes.hpp"
#include "module.hpp"

namespace breakeven::python {
namespace {

using namespace nb::literals;
using nb::handle;

void define_sort(nb::module_& module, const char* name, decltype(&sort) function,
                 const char* summary) {
  module.def(
      name,
      [name, function](handle x, handle axis, handle descending, handle stable) {
        return function(to_array(name, x), to_integer(name, "axis", axis),
                        {to_flag(name, "descending", descending), to_flag(name, "stable", stable)});
      },
      nb::arg(), nb::kw_only(), "axis"_a = -1, "descending"_a = false, "stable"_a = true, summary);
}

void define_cumulative(nb::module_& module, const char* name, decltype(&cumulative_sum) function,
                       const char* summary) {
  module.def(
      name,
      [name, function](handle x, handle axis, handle dtype, handle include_initial) {
        return function(
            to_array(name, x),
            axis.is_none() ? std::nullopt : std::optional(to_integer(name, "axis", axis)),
            to_optional_dtype(name, dtype), to_flag(name, "include_initial", include_initial));
      },
      nb::arg(), nb::kw_only(), "axis"_a = nb::none(), "dtype"_a = nb::none(),
      "include_initial"_a = false, summary);
}

Side to_side(handle side) {
  if (PyUnicode_Check(side.ptr())) {
    if (PyUnicode_CompareWithASCIIString(side.ptr(), "left") == 0) return Side::left;
    if (PyUnicode_CompareWithASCIIString(side.ptr(), "right") == 0) return Side::right;
  }
  raise(
      PyUnicode_Check(side.ptr()) ? PyExc_ValueError : PyExc_TypeError,
      message("searchsorted", R"(side must be "left" or "right", not )" + short_repr(side) + "."));
}

/// What has to be converted belongs to no named device, so that it follows the other arrays.
Array to_following_array(const char* name, handle object) {
  return is_array(object) ? array_in(object) : to_array(name, object, Device());
}

}  // namespace

void bind_sorting(nb::module_& module) {
  define_sort(module, "sort", sort, "A copy, sorted along an axis. NaN comes last either way.");
  define_sort(module, "argsort", argsort,
              "The positions along an axis that sort `x`. Equal elements keep their order.");
  define_cumulative(module, "cumulative_sum", cumulative_sum,
                    "The running sums. Bools and small integers give 64-bit integers.");
  define_cumulative(module, "cumulative_prod", cumulative_prod,
                    "The running products. Bools and small integers give 64-bit integers.");
  module.def(
      "searchsorted",
      [](handle sorted, handle values, handle side, handle sorter) {
        const char* name = "searchsorted";
        std::optional<Array> converted;
        return searchsorted(
            to_following_array(name, sorted), to_operand(name, values, converted), to_side(side),
            sorter.is_none() ? std::nullopt : std::optional(to_following_array(name, sorter)));
      },
      nb::arg(), nb::arg(), nb::kw_only(), "side"_a = "left", "sorter"_a = nb::none(),
      "The positions in a sorted vector at which each of some values would keep its order.");
  module.def(
      "isin",
      [](handle values, handle members, handle invert) {
        std::optional<Array> converted_values;
        std::optional<Array> converted_members;
        return isin(to_operand("isin", values, converted_values),
                    to_operand("isin", members, converted_members),
                    to_flag("isin", "invert", invert));
      },
      nb::arg(), nb::arg(), nb::kw_only(), "invert"_a = false,
      "Whether each element of the first array equals any of the second.");
  module.def(
      "unique_values", [](handle x) { return unique_values(to_array("unique_values", x)); },
      nb::arg(), "The distinct elements, ascending. Each NaN is distinct.");
  module.def("_unique_counts", [](handle x) {
    const auto [values, counts] = unique_counts(to_array("unique_counts", x));
    return nb::make_tuple(values, counts);
  });
  module.def("_unique_inverse", [](handle x) {
    const auto [values, inverse] = unique_inverse(to_array("unique_inverse", x));
    return nb::make_tuple(values, inverse);
  });
  module.def("_unique_all", [](handle x) {
    const auto [values, indices, inverse, counts] = unique_all(to_array("unique_all", x));
    return nb::make_tuple(values, indices, inverse, counts);
  });
}

}  // namespace breakeven::python
