// Each reduction is a function with the Array API's parameters and a method with NumPy's. The
// methods take `out=None` because `numpy.sum(x)` and its kin pass that on to them.

#include "breakeven/reductions.hpp"

#include "arguments.hpp"
#include "breakeven/creation.hpp"
#include "breakeven/errors.hpp"
#include "dtypes.hpp"
#include "module.hpp"

namespace breakeven::python {
namespace {

using namespace nb::literals;
using nb::handle;

Axes to_axes(const char* name, handle axis) {
  return axis.is_none() ? Axes() : Axes(to_integers(name, "axis", axis));
}

void refuse_out(const char* name, handle out) {
  if (!out.is_none()) {
    throw TypeError(message(name, "out is not supported. Assign the result: out[...] = result."));
  }
}

/// Returns the input of mean, var or std in the floating-point dtype that the caller asked for.
Array statistic_input(const char* name, const Array& x, handle dtype_argument) {
  const std::optional<DType> dtype = to_optional_dtype(name, dtype_argument);
  if (!dtype) return x;
  if (kind_of(*dtype) < std::max(DTypeKind::real, kind_of(x.dtype()))) {
    throw TypeError(message(name, "cannot compute it in " + std::string(name_of(*dtype)) + " for " +
                                      std::string(name_of(x.dtype())) + " elements."));
  }
  return *dtype == x.dtype() ? x : astype(x, *dtype);
}

using Plain = Array (*)(const Array&, const Axes&, bool);

void define_plain_function(nb::module_& module, const char* name, Plain reduce,
                           const char* summary) {
  module.def(
      name,
      [name, reduce](handle x, handle axis, handle keepdims) {
        return reduce(to_array(name, x), to_axes(name, axis), to_flag(name, "keepdims", keepdims));
      },
      nb::arg(), nb::kw_only(), "axis"_a = nb::none(), "keepdims"_a = false, summary);
}

void define_plain(nb::module_& module, const char* name, Plain reduce, const char* summary) {
  define_plain_function(module, name, reduce, summary);
  add_method(
      name,
      [name, reduce](Self self, handle axis, handle out, handle keepdims) {
        refuse_out(name, out);
        return reduce(self.array(), to_axes(name, axis), to_flag(name, "keepdims", keepdims));
      },
      "axis"_a = nb::none(), "out"_a = nb::none(), "keepdims"_a = false, summary);
}

/// Adds a method with the parameters of NumPy's `sum`.
template <class Reduce>
void add_method_with_dtype(const char* name, Reduce reduce, const char* summary) {
  add_method(
      name,
      [name, reduce](Self self, handle axis, handle dtype, handle out, handle keepdims) {
        refuse_out(name, out);
        return reduce(self.object, axis, dtype, keepdims);
      },
      "axis"_a = nb::none(), "dtype"_a = nb::none(), "out"_a = nb::none(), "keepdims"_a = false,
      summary);
}

void define_total(nb::module_& module, const char* name, decltype(&sum) total,
                  const char* summary) {
  const auto reduce = [name, total](handle x, handle axis, handle dtype, handle keepdims) {
    return total(to_array(name, x), to_axes(name, axis), to_flag(name, "keepdims", keepdims),
                 to_optional_dtype(name, dtype));
  };
  module.def(name, reduce, nb::arg(), nb::kw_only(), "axis"_a = nb::none(), "dtype"_a = nb::none(),
             "keepdims"_a = false, summary);
  add_method_with_dtype(name, reduce, summary);
}

void define_mean(nb::module_& module) {
  const char* summary = "The mean. Integers give float64.";
  define_plain_function(module, "mean", mean, summary);
  add_method_with_dtype(
      "mean",
      [](handle self, handle axis, handle dtype, handle keepdims) {
        return mean(statistic_input("mean", array_in(self), dtype), to_axes("mean", axis),
                    to_flag("mean", "keepdims", keepdims));
      },
      summary);
}

void define_spread(nb::module_& module, const char* name, decltype(&var) spread,
                   const char* summary) {
  module.def(
      name,
      [name, spread](handle x, handle axis, double correction, handle keepdims) {
        return spread(to_array(name, x), to_axes(name, axis), to_flag(name, "keepdims", keepdims),
                      correction);
      },
      nb::arg(), nb::kw_only(), "axis"_a = nb::none(), "correction"_a = 0.0, "keepdims"_a = false,
      summary);
  add_method(
      name,
      [name, spread](Self self, handle axis, handle dtype, handle out, double correction,
                     handle keepdims) {
        refuse_out(name, out);
        return spread(statistic_input(name, self.array(), dtype), to_axes(name, axis),
                      to_flag(name, "keepdims", keepdims), correction);
      },
      "axis"_a = nb::none(), "dtype"_a = nb::none(), "out"_a = nb::none(), "ddof"_a = 0.0,
      "keepdims"_a = false, summary);
}

}  // namespace

void bind_reductions(nb::module_& module) {
  define_total(module, "sum", sum, "The sum. Bools and small integers give 64-bit integers.");
  define_total(module, "prod", prod, "The product. Bools and small integers give 64-bit integers.");
  define_mean(module);
  define_spread(module, "var", var, "The variance, dividing by the count minus the correction.");
  define_spread(module, "std", stddev, "The square root of the variance.");
  define_plain(module, "min", min, "The smallest element, or NaN if there is one.");
  define_plain(module, "max", max, "The largest element, or NaN if there is one.");
  define_plain(module, "argmin", argmin, "The position of the first minimum or NaN.");
  define_plain(module, "argmax", argmax, "The position of the first maximum or NaN.");
  define_plain(module, "any", any, "Whether any element is non-zero.");
  define_plain(module, "all", all, "Whether every element is non-zero.");
}

}  // namespace breakeven::python
