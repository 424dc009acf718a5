// Transforms, and what is built on them.

#include "breakeven/fft.hpp"

#include <array>
#include <optional>

#include "arguments.hpp"
#include "breakeven/errors.hpp"
#include "breakeven/grid.hpp"
#include "breakeven/signal.hpp"
#include "core/fail.hpp"
#include "devices.hpp"
#include "dtypes.hpp"
#include "grid_arguments.hpp"
#include "module.hpp"

namespace breakeven::python {
namespace {

using nb::handle;

/// Reads one of three words, which are in the order of the enumerators.
template <class Choice>
Choice to_choice(const char* name, const char* parameter, handle object,
                 const std::array<const char*, 3>& words) {
  for (std::size_t index = 0; PyUnicode_Check(object.ptr()) && index < words.size(); ++index) {
    if (PyUnicode_CompareWithASCIIString(object.ptr(), words[index]) == 0) {
      return static_cast<Choice>(index);
    }
  }
  detail::fail<ValueError>(R"({}: {} has to be "{}", "{}" or "{}", not {}.)", name, parameter,
                           words[0], words[1], words[2], short_repr(object));
}

fft::Norm to_norm(const char* name, handle norm) {
  if (norm.is_none()) return fft::Norm::backward;
  return to_choice<fft::Norm>(name, "norm", norm, {"backward", "ortho", "forward"});
}

std::optional<Shape> to_optional_integers(const char* name, const char* parameter, handle object) {
  return object.is_none() ? std::nullopt : std::optional(to_integers(name, parameter, object));
}

/// Every parameter is positional, and may be None. CPython calls it directly, since nanobind would
/// gather the arguments in a tuple first.
template <class Function>
void define(nb::module_& module, const char* name, const Function& function) {
  struct Entry {
    PyMethodDef definition;
    Function function;
  };
  const auto call = [](PyObject* capsule, PyObject* const* arguments, Py_ssize_t count) {
    return guarded([&] {
      const auto& [definition, body] = *static_cast<Entry*>(PyCapsule_GetPointer(capsule, nullptr));
      return new_array_object(body(definition.ml_name, [&](Py_ssize_t index) {
        if (index >= count) throw TypeError("an argument is missing.");
        return handle(arguments[index]);
      }));
    });
  };
  // The cast through void* is how CPython takes functions of other signatures.
  auto* entry = new Entry{
      {name, reinterpret_cast<PyCFunction>(reinterpret_cast<void*>(+call)), METH_FASTCALL, nullptr},
      function};
  const nb::object capsule = checked(PyCapsule_New(entry, nullptr, [](PyObject* self) {
    delete static_cast<Entry*>(PyCapsule_GetPointer(self, nullptr));
  }));
  module.attr(name) =
      checked(PyCFunction_NewEx(&entry->definition, capsule.ptr(), module.attr("__name__").ptr()));
}

void define_one_axis(nb::module_& module, const char* name, decltype(&fft::fft) transform) {
  define(module, name, [transform](const char* op, const auto& argument) {
    const handle length = argument(1);
    return transform(borrow(op, argument(0)),
                     length.is_none() ? std::nullopt : std::optional(to_integer(op, "n", length)),
                     to_integer(op, "axis", argument(2)), to_norm(op, argument(3)));
  });
}

void define_many_axes(nb::module_& module, const char* name, decltype(&fft::fftn) transform) {
  define(module, name, [transform](const char* op, const auto& argument) {
    return transform(borrow(op, argument(0)), to_optional_integers(op, "s", argument(1)),
                     to_optional_integers(op, "axes", argument(2)), to_norm(op, argument(3)));
  });
}

void define_frequencies(nb::module_& module, const char* name, decltype(&fft::fftfreq) list) {
  define(module, name, [list](const char* op, const auto& argument) {
    if (PyIndex_Check(argument(0).ptr()) == 0) {
      throw ValueError(message(op, "n has to be an integer, not " + short_repr(argument(0)) + "."));
    }
    return list(to_integer(op, "n", argument(0)), to_real(op, "d", argument(1)),
                to_optional_dtype(op, argument(2)).value_or(DType::float64),
                to_optional_device(op, argument(3)));
  });
}

void define_shift(nb::module_& module, const char* name, decltype(&fft::fftshift) shift) {
  define(module, name, [shift](const char* op, const auto& argument) {
    return shift(to_array(op, argument(0)), to_optional_integers(op, "axes", argument(1)));
  });
}

void define_convolution(nb::module_& module, const char* name,
                        decltype(&signal::convolve) combine) {
  define(module, name, [combine](const char* op, const auto& argument) {
    // Beside one of our arrays, another library's follows its device.
    const bool has_own = is_array(argument(0)) || is_array(argument(1));
    const auto operand = [&](handle object) {
      return has_own && !is_array(object) ? to_array(op, object, Device()) : borrow(op, object);
    };
    return combine(
        operand(argument(0)), operand(argument(1)),
        {to_choice<signal::Mode>(op, "mode", argument(2), {"full", "same", "valid"}),
         to_choice<signal::Method>(op, "method", argument(3), {"auto", "direct", "fft"}),
         to_optional_integers(op, "axes", argument(4)),
         to_choice<signal::Boundary>(op, "boundary", argument(5), {"fill", "wrap", "symm"}),
         to_scalar(op, argument(6))});
  });
}

void define_diffusion(nb::module_& module) {
  define(module, "diffuse", [](const char* op, const auto& argument) {
    const auto scope = scope_for(op, argument(3));
    return grid::diffuse_spectral(borrow(op, argument(0)), to_integer(op, "steps", argument(1)),
                                  to_rule(op, nb::cast<nb::tuple>(argument(2))));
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
  define_convolution(module, "convolve", signal::convolve);
  define_convolution(module, "correlate", signal::correlate);
  define_convolution(module, "convolve2d", signal::convolve2d);
  define_convolution(module, "correlate2d", signal::correlate2d);
  define_diffusion(module);
}

}  // namespace breakeven::python
