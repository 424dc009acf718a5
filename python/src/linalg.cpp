// The products at the top level, and `_core._linalg`, which `breakeven.linalg` wraps.

#include "breakeven/linalg.hpp"

#include <optional>
#include <string>
#include <vector>

#include "arguments.hpp"
#include "breakeven/creation.hpp"
#include "dtypes.hpp"
#include "module.hpp"

namespace breakeven::python {
namespace {

using namespace nb::literals;
using namespace linalg;
using nb::handle;

/// Reads one of several arrays. What has to be converted follows the others' device.
Array to_factor(const char* name, handle x) { return to_array(name, x, Device()); }

Axes to_axes(const char* name, handle axis) {
  return axis.is_none() ? Axes() : Axes(to_integers(name, "axis", axis));
}

std::string to_text_argument(handle object) { return nb::str(object).c_str(); }

NormOrder to_order(const char* name, handle order) {
  if (!nb::isinstance<nb::str>(order)) return to_scalar(name, order).as<double>();
  const std::string text = to_text_argument(order);
  if (text == "fro" || text == "f") return NamedNorm::frobenius;
  if (text == "nuc") return NamedNorm::nuclear;
  throw ValueError(message(name, "there is no norm of order " + short_repr(order) + "."));
}

std::optional<Operand> to_tolerance(const char* name, handle rtol,
                                    std::optional<Array>& converted) {
  if (rtol.is_none()) return {};
  return to_operand(name, rtol, converted);
}

/// Spells out a list of labels, as in `einsum(a, [0, 1], b, [1, ...])`.
std::string spell(handle labels) {
  constexpr std::int64_t kAlphabetLength = 26;
  std::string text;
  for (const handle label : labels) {
    if (label.ptr() == Py_Ellipsis) {
      text += "...";
      continue;
    }
    const std::int64_t number = to_integer("einsum", "subscripts", label);
    if (number < 0 || number >= 2 * kAlphabetLength) {
      throw ValueError("einsum: subscript " + std::to_string(number) + " is not from 0 to 51.");
    }
    text += static_cast<char>((number < kAlphabetLength ? 'A' : 'a') + number % kAlphabetLength);
  }
  return text;
}

Array einstein_sum(const nb::args& arguments, handle dtype_argument, handle /*optimize*/) {
  const std::size_t count = arguments.size();
  std::string subscripts;
  std::vector<Array> operands;
  operands.reserve(count);
  if (count > 0 && nb::isinstance<nb::str>(arguments[0])) {
    Py_ssize_t length = 0;
    const char* text = PyUnicode_AsUTF8AndSize(arguments[0].ptr(), &length);
    if (text == nullptr) throw nb::python_error();
    subscripts.assign(text, static_cast<std::size_t>(length));
    for (std::size_t index = 1; index < count; ++index) {
      operands.push_back(to_factor("einsum", arguments[index]));
    }
  } else {
    for (std::size_t index = 0; index + 1 < count; index += 2) {
      operands.push_back(to_factor("einsum", arguments[index]));
      if (index > 0) subscripts += ',';
      subscripts += spell(arguments[index + 1]);
    }
    if (count > 1 && count % 2 == 1) subscripts.append("->").append(spell(arguments[count - 1]));
  }
  if (const std::optional<DType> dtype = to_optional_dtype("einsum", dtype_argument)) {
    for (Array& operand : operands) operand = astype(operand, *dtype);
  }
  return einsum(subscripts, operands);
}

Array tensor_product(handle first, handle second, handle axes) {
  const Array x1 = to_factor("tensordot", first);
  const Array x2 = to_factor("tensordot", second);
  if (!nb::isinstance<nb::tuple>(axes) && !nb::isinstance<nb::list>(axes)) {
    return tensordot(x1, x2, to_integer("tensordot", "axes", axes));
  }
  if (nb::len(axes) != 2) {
    throw ValueError("tensordot: axes is a number or two lists, not " + short_repr(axes) + ".");
  }
  return tensordot(x1, x2, to_integers("tensordot", "axes", axes[0]),
                   to_integers("tensordot", "axes", axes[1]));
}

void bind_products(nb::module_& module) {
  module.def(
      "dot", [](handle x1, handle x2) { return dot(to_factor("dot", x1), to_factor("dot", x2)); },
      "NumPy's dot: sums over the last axis of x1 and the last but one, or only, axis of x2.");
  module.def("tensordot", tensor_product, nb::arg(), nb::arg(), nb::kw_only(), "axes"_a = 2,
             "Sums over so many last axes of x1 and first of x2, or over two lists of axes.");
  module.def(
      "vecdot",
      [](handle x1, handle x2, handle axis) {
        return vecdot(to_factor("vecdot", x1), to_factor("vecdot", x2),
                      to_integer("vecdot", "axis", axis));
      },
      nb::arg(), nb::arg(), nb::kw_only(), "axis"_a = -1,
      "Sums conj(x1) * x2 over an axis. The other axes broadcast.");
  module.def(
      "einsum", einstein_sum, "operands"_a, "dtype"_a = nb::none(), "optimize"_a.none() = true,
      "Einstein summation with NumPy's subscripts, as in einsum('ij,jk->ik', a, b).\n\n"
      "The operands are cast to dtype, and multiplied in a good order whatever optimize is.");
}

/// Every function of the private module takes all of its arguments by position.
struct Call {
  const char* name;
  const nb::args& arguments;

  handle operator[](std::size_t index) const { return arguments[index]; }
  [[nodiscard]] Array array() const { return to_array(name, arguments[0]); }
  [[nodiscard]] Array factor(std::size_t index) const { return to_factor(name, arguments[index]); }
  [[nodiscard]] bool flag(std::size_t index, const char* parameter) const {
    return to_flag(name, parameter, arguments[index]);
  }
  [[nodiscard]] std::int64_t integer(std::size_t index, const char* parameter) const {
    return to_integer(name, parameter, arguments[index]);
  }
};

nb::object to_object(Array array) { return checked(new_array_object(std::move(array))); }

template <class Result>
nb::object to_pair(Result result) {
  auto& [first, second] = result;
  return nb::make_tuple(std::move(first), std::move(second));
}

template <Array (*function)(const Array&)>
nb::object plain(const Call& call) {
  return to_object(function(call.array()));
}

template <Array (*function)(const Array&, const std::optional<Operand>&)>
nb::object with_tolerance(const Call& call) {
  std::optional<Array> converted;
  return to_object(function(call.array(), to_tolerance(call.name, call[1], converted)));
}

}  // namespace

void bind_linalg(nb::module_& module) {
  bind_products(module);
  nb::module_ core = module.def_submodule("_linalg", "What breakeven.linalg wraps; not public.");
  const auto define = [&](const char* name, nb::object (*function)(const Call&)) {
    core.def(name, [name, function](const nb::args& all) { return function({name, all}); });
  };
  define("inv", plain<inv>);
  define("det", plain<det>);
  define("svdvals", plain<svdvals>);
  define("eigvals", plain<eigvals>);
  define("pinv", with_tolerance<pinv>);
  define("matrix_rank", with_tolerance<matrix_rank>);
  define("slogdet", [](const Call& call) { return to_pair(slogdet(call.array())); });
  define("eig", [](const Call& call) { return to_pair(eig(call.array())); });
  define("eigh",
         [](const Call& call) { return to_pair(eigh(call.array(), call.flag(1, "upper"))); });
  define("eigvalsh",
         [](const Call& call) { return to_object(eigvalsh(call.array(), call.flag(1, "upper"))); });
  define("cholesky",
         [](const Call& call) { return to_object(cholesky(call.array(), call.flag(1, "upper"))); });
  define("qr", [](const Call& call) {
    return to_pair(qr(call.array(), static_cast<QrMode>(call.integer(1, "mode"))));
  });
  define("svd", [](const Call& call) -> nb::object {
    auto [u, s, vh] = svd(call.array(), call.flag(1, "full_matrices"));
    return nb::make_tuple(std::move(u), std::move(s), std::move(vh));
  });
  define("solve",
         [](const Call& call) { return to_object(solve(call.factor(0), call.factor(1))); });
  define("lstsq", [](const Call& call) -> nb::object {
    std::optional<Array> converted;
    auto [solution, residuals, rank, values] =
        lstsq(call.factor(0), call.factor(1), to_tolerance(call.name, call[2], converted));
    return nb::make_tuple(std::move(solution), std::move(residuals), std::move(rank),
                          std::move(values));
  });
  define("outer",
         [](const Call& call) { return to_object(outer(call.factor(0), call.factor(1))); });
  define("cross", [](const Call& call) {
    return to_object(cross(call.factor(0), call.factor(1), call.integer(2, "axis")));
  });
  define("matrix_power", [](const Call& call) {
    return to_object(matrix_power(call.array(), call.integer(1, "n")));
  });
  define("diagonal", [](const Call& call) {
    return to_object(diagonal(call.array(), call.integer(1, "offset")));
  });
  define("trace", [](const Call& call) {
    return to_object(
        trace(call.array(), call.integer(1, "offset"), to_optional_dtype(call.name, call[2])));
  });
  define("vector_norm", [](const Call& call) {
    const NormOrder order = to_order(call.name, call[3]);
    if (!std::holds_alternative<double>(order)) {
      throw ValueError("vector_norm: 'fro' and 'nuc' are orders for matrices. Use matrix_norm.");
    }
    return to_object(vector_norm(call.array(), to_axes(call.name, call[1]),
                                 call.flag(2, "keepdims"), std::get<double>(order)));
  });
  define("matrix_norm", [](const Call& call) {
    return to_object(
        matrix_norm(call.array(), call.flag(1, "keepdims"), to_order(call.name, call[2])));
  });
  define("norm", [](const Call& call) {
    const auto order =
        call[1].is_none() ? std::nullopt : std::optional(to_order(call.name, call[1]));
    return to_object(
        norm(call.array(), order, to_axes(call.name, call[2]), call.flag(3, "keepdims")));
  });
}

}  // namespace breakeven::python
