#include "breakeven/fft.hpp"

#include <string>

#include "arguments.hpp"
#include "breakeven/errors.hpp"
#include "devices.hpp"
#include "dtypes.hpp"
#include "module.hpp"

namespace breakeven::python {
namespace {

using nb::handle;

bool is_word(handle object, const char* word) {
  return PyUnicode_Check(object.ptr()) && PyUnicode_CompareWithASCIIString(object.ptr(), word) == 0;
}

fft::Norm to_norm(const char* name, handle norm) {
  if (norm.is_none() || is_word(norm, "backward")) return fft::Norm::backward;
  if (is_word(norm, "ortho")) return fft::Norm::ortho;
  if (is_word(norm, "forward")) return fft::Norm::forward;
  throw ValueError(message(
      name, R"(norm has to be "backward", "ortho" or "forward", not )" + short_repr(norm) + "."));
}

std::optional<Shape> to_optional_integers(const char* name, const char* parameter, handle object) {
  return object.is_none() ? std::nullopt : std::optional(to_integers(name, parameter, object));
}

/// Every parameter is positional, and may be None.
template <class Function>
void define(nb::module_& module, const char* name, const Function& function) {
  module.def(name, [name, function](const nb::args& arguments) {
    return function(name, [&](std::size_t index) {
      PyObject* argument = PyTuple_GetItem(arguments.ptr(), static_cast<Py_ssize_t>(index));
      if (argument == nullptr) throw nb::python_error();
      return handle(argument);
    });
  });
}

void define_one_axis(nb::module_& module, const char* name, decltype(&fft::fft) transform) {
  define(module, name, [transform](const char* op, const auto& argument) {
    const handle length = argument(1);
    return transform(to_array(op, argument(0)),
                     length.is_none() ? std::nullopt : std::optional(to_integer(op, "n", length)),
                     to_integer(op, "axis", argument(2)), to_norm(op, argument(3)));
  });
}

void define_many_axes(nb::module_& module, const char* name, decltype(&fft::fftn) transform) {
  define(module, name, [transform](const char* op, const auto& argument) {
    return transform(to_array(op, argument(0)), to_optional_integers(op, "s", argument(1)),
                     to_optional_integers(op, "axes", argument(2)), to_norm(op, argument(3)));
  });
}

void define_frequencies(nb::module_& module, const char* name, decltype(&fft::fftfreq) list) {
  define(module, name, [list](const char* op, const auto& argument) {
    if (PyIndex_Check(argument(0).ptr()) == 0) {
      throw ValueError(message(op, "n has to be an integer, not " + short_repr(argument(0)) + "."));
    }
    const Scalar spacing = to_scalar(op, argument(1));
    return list(to_integer(op, "n", argument(0)), spacing.as<double>(),
                to_optional_dtype(op, argument(2)).value_or(DType::float64),
                to_optional_device(op, argument(3)));
  });
}

void define_shift(nb::module_& module, const char* name, decltype(&fft::fftshift) shift) {
  define(module, name, [shift](const char* op, const auto& argument) {
    return shift(to_array(op, argument(0)), to_optional_integers(op, "axes", argument(1)));
  });
}

}  // namespace

void bind_fft(nb::module_& /*core*/) {
  auto module = nb::borrow<nb::module_>(PyImport_AddModule("breakeven._fft_core"));
  define_one_axis(module, "fft", fft::fft);
  define_one_axis(module, "ifft", fft::ifft);
  define_one_axis(module, "rfft", fft::rfft);
  define_one_axis(module, "irfft", fft::irfft);
  define_one_axis(module, "hfft", fft::hfft);
  define_one_axis(module, "ihfft", fft::ihfft);
  define_many_axes(module, "fftn", fft::fftn);
  define_many_axes(module, "ifftn", fft::ifftn);
  define_many_axes(module, "rfftn", fft::rfftn);
  define_many_axes(module, "irfftn", fft::irfftn);
  define_frequencies(module, "fftfreq", fft::fftfreq);
  define_frequencies(module, "rfftfreq", fft::rfftfreq);
  define_shift(module, "fftshift", fft::fftshift);
  define_shift(module, "ifftshift", fft::ifftshift);
}

}  // namespace breakeven::python
