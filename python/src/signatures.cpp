// `inspect.signature` cannot read nanobind's functions, and `help` shows their parameters as arg0,
// arg1 and so on. So each public one gets a plain built-in function in front of it.

#include <nanobind/stl/string.h>

#include <algorithm>
#include <array>
#include <string>
#include <utility>
#include <vector>

#include "errors.hpp"
#include "module.hpp"
#include "small_inputs.hpp"

namespace breakeven::python {
namespace {

struct Front {
  PyObject* function = nullptr;
  std::string name;
  std::string docstring;
  PyMethodDef definition{};
};

constexpr std::size_t kMostFunctions = 128;

/// They are never destroyed, since Python may call one for as long as the process lives.
std::array<Front, kMostFunctions>* fronts = nullptr;

template <std::size_t kIndex>
PyObject* forward(PyObject* /*module*/, PyObject* const* arguments, Py_ssize_t count,
                  PyObject* keywords) {
  return PyObject_Vectorcall((*fronts)[kIndex].function, arguments, static_cast<std::size_t>(count),
                             keywords);
}

PyObject* general_asarray = nullptr;

/// Filling in the defaults would take nanobind as long as the copy of a small array does.
PyObject* forward_asarray(PyObject* /*module*/, PyObject* const* arguments, Py_ssize_t count,
                          PyObject* keywords) {
  return guarded([&] {
    if (count == 1 && keywords == nullptr) {
      if (auto copied = copy_small_input(arguments[0])) return new_array_object(std::move(*copied));
    }
    return PyObject_Vectorcall(general_asarray, arguments, static_cast<std::size_t>(count),
                               keywords);
  });
}

template <std::size_t... kIndex>
constexpr auto make_forwarders(std::index_sequence<kIndex...> /*all*/) {
  return std::array{&forward<kIndex>...};
}

/// Returns the names of a function's `count` positional-only parameters.
std::array<std::string_view, 3> positional_names(std::string_view function, std::size_t count) {
  static constexpr std::array<std::array<std::string_view, 4>, 14> kSpecial{{
      {"arange", "start"},
      {"asarray", "obj"},
      {"astype", "x", "dtype"},
      {"can_cast", "from_", "to"},
      {"concat", "arrays"},
      {"eye", "n_rows", "n_cols"},
      {"linspace", "start", "stop"},
      {"moveaxis", "x", "source", "destination"},
      {"put_along_axis", "x", "indices", "values"},
      {"repeat", "x", "repeats"},
      {"stack", "arrays"},
      {"take", "x", "indices"},
      {"take_along_axis", "x", "indices"},
      {"tile", "x", "repetitions"},
  }};
  for (const auto& row : kSpecial) {
    if (row[0] == function) return {row[1], row[2], row[3]};
  }
  return {count == 1 ? "x" : "x1", "x2", "x3"};
}

/// Returns the parameters in a signature of nanobind's, without their types and without the "/".
std::vector<std::string> parameters_of(std::string_view signature) {
  std::vector<std::string> parameters(1);
  int depth = 0;
  bool is_type = false;
  for (const char letter : signature.substr(signature.find('(') + 1)) {
    depth += letter == '[' || letter == '(' ? 1 : letter == ']' || letter == ')' ? -1 : 0;
    if (depth < 0) break;
    if (depth == 0 && (letter == ':' || letter == '=' || letter == ',')) is_type = letter == ':';
    if (depth == 0 && letter == ',') {
      parameters.emplace_back();
    } else if (!is_type && letter != ' ') {
      parameters.back() += letter;
    }
  }
  std::erase_if(parameters, [](const std::string& one) { return one.empty() || one == "/"; });
  return parameters;
}

/// Turns a docstring of nanobind's into one that begins with a signature as CPython reads it.
std::string convert_docstring(const std::string& name, std::string_view docstring) {
  const std::size_t end = std::min(docstring.find("\n\n"), docstring.size());
  std::vector<std::string> parameters = parameters_of(docstring.substr(0, end));
  const auto is_unnamed = [](const std::string& one) {
    return one == "arg" || (one.starts_with("arg") && one[3] >= '0' && one[3] <= '2');
  };
  const auto count = static_cast<std::size_t>(std::ranges::count_if(parameters, is_unnamed));
  const auto names = positional_names(name, count);
  std::string text = name + "(";
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    std::string& parameter = parameters[index];
    if (index < count) parameter.replace(0, parameter.find('='), names[index]);
    text += (index == 0 ? "" : ", ") + parameter + (index + 1 == count ? ", /" : "");
  }
  return text + ")\n--\n\n" + std::string(docstring.substr(std::min(end + 2, docstring.size())));
}

}  // namespace

void add_signatures(nb::module_& module) {
  static constexpr auto kForwarders = make_forwarders(std::make_index_sequence<kMostFunctions>());
  fronts = new std::array<Front, kMostFunctions>;
  const nb::handle function_type = nb::object(module.attr("matmul")).type();
  const nb::object module_name = module.attr("__name__");
  std::size_t count = 0;
  for (const nb::handle key : checked(PyDict_Keys(PyModule_GetDict(module.ptr())))) {
    nb::object function = module.attr(key);
    if (!function.type().is(function_type) || count == kMostFunctions) continue;
    const auto name = nb::cast<std::string>(key);
    if (name.starts_with('_')) continue;
    const auto docstring = nb::cast<std::string>(function.attr("__doc__"));
    const bool is_overloaded = docstring.find('\n') != docstring.find("\n\n");
    if (is_overloaded) continue;
    Front& front = (*fronts)[count];
    front = {function.release().ptr(), name, convert_docstring(name, docstring)};
    if (name == "asarray") general_asarray = front.function;
    const auto forwarder = name == "asarray" ? forward_asarray : kForwarders[count];
    ++count;
    // The cast through void* is how CPython takes functions of other signatures.
    front.definition = {front.name.c_str(),
                        reinterpret_cast<PyCFunction>(reinterpret_cast<void*>(forwarder)),
                        METH_FASTCALL | METH_KEYWORDS, front.docstring.c_str()};
    module.attr(key) =
        checked(PyCFunction_NewEx(&front.definition, module.ptr(), module_name.ptr()));
  }
}

}  // namespace breakeven::python
