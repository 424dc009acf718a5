#include "dtypes.hpp"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <array>
#include <vector>

#include "arguments.hpp"
#include "array/apply.hpp"
#include "breakeven/creation.hpp"
#include "breakeven/errors.hpp"
#include "module.hpp"

namespace breakeven::python {
namespace {

using namespace nb::literals;

struct DTypeObject {
  DType dtype;
};

std::array<nb::handle, detail::kDTypeCount> dtype_objects;

std::string_view kind_letter(DType dtype) {
  return std::string_view("buifc").substr(static_cast<std::size_t>(kind_of(dtype)), 1);
}

std::optional<DType> dtype_named(nb::handle name) {
  std::string_view text;
  if (!nb::try_cast(name, text)) return {};
  for (std::size_t index = 0; index < detail::kDTypeCount; ++index) {
    if (detail::kDTypes[index].name == text) return static_cast<DType>(index);
  }
  // Libraries such as Dask pass NumPy's short codes, such as "f8".
  for (std::size_t index = 0; index < detail::kDTypeCount; ++index) {
    const auto dtype = static_cast<DType>(index);
    const auto code = std::string(kind_letter(dtype)) + std::to_string(item_size(dtype));
    if (dtype != DType::bfloat16 && code == text) return dtype;
  }
  return {};
}

std::optional<DType> read_dtype(nb::handle object) {
  if (nb::isinstance<DTypeObject>(object)) return nb::inst_ptr<DTypeObject>(object)->dtype;
  if (object.is(nb::handle(&PyBool_Type))) return DType::bool_;
  if (object.is(nb::handle(&PyLong_Type))) return DType::int64;
  if (object.is(nb::handle(&PyFloat_Type))) return DType::float64;
  if (object.is(nb::handle(&PyComplex_Type))) return DType::complex128;
  if (nb::isinstance<nb::str>(object)) return dtype_named(object);

  const nb::object numpy = loaded_numpy();
  if (!numpy.is_valid()) return {};
  if (nb::isinstance(object, numpy.attr("dtype"))) return dtype_named(object.attr("name"));
  if (!object.is_type() || !nb::issubclass(object, numpy.attr("generic"))) return {};
  try {
    const nb::object dtype = numpy.attr("dtype")(object);
    if (dtype.attr("type").is(object)) return dtype_named(dtype.attr("name"));
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_TypeError)) throw;
  }
  return {};  // An abstract type, such as numpy.floating.
}

nb::object numpy_dtype(const DTypeObject& self) {
  // Importing ml_dtypes teaches NumPy the name.
  if (self.dtype == DType::bfloat16 && !nb::steal(PyImport_ImportModule("ml_dtypes")).is_valid()) {
    PyErr_Clear();
    throw TypeError(
        "NumPy has no bfloat16 of its own. Install ml_dtypes, or cast with astype(float32).");
  }
  return nb::module_::import_("numpy").attr("dtype")(name_of(self.dtype));
}

DType dtype_or_array_dtype(std::string_view operation, nb::handle object) {
  if (const auto dtype = read_dtype(object)) return *dtype;
  const nb::object attribute = nb::getattr(object, "dtype", nb::none());
  return to_dtype(operation, attribute.is_none() ? object : nb::handle(attribute));
}

DType promote(const nb::args& arguments) {
  std::vector<Array> witnesses;
  std::vector<Operand> operands;
  for (const nb::handle argument : arguments) {
    if (const auto number = exact_number(argument)) {
      operands.emplace_back(*number);
    } else {
      witnesses.push_back(empty({0}, dtype_or_array_dtype("result_type", argument), Device()));
    }
  }
  if (witnesses.empty()) throw ValueError("result_type: needs at least one array or dtype.");
  operands.insert(operands.end(), witnesses.begin(), witnesses.end());
  return detail::common_dtype(operands);
}

}  // namespace

nb::handle dtype_object(DType dtype) { return dtype_objects[static_cast<std::size_t>(dtype)]; }

DType to_dtype(std::string_view operation, nb::handle object) {
  if (const auto dtype = read_dtype(object)) return *dtype;
  throw TypeError(message(operation, short_repr(object) +
                                         " is not a supported dtype. Use bool, int8 to int64, "
                                         "uint8 to uint64, float16 to float64, bfloat16, "
                                         "complex64 or complex128."));
}

std::optional<DType> to_optional_dtype(std::string_view operation, nb::handle object) {
  if (object.is_none()) return {};
  return to_dtype(operation, object);
}

std::optional<DType> find_dtype(DTypeKind kind, std::int64_t size_bytes) {
  for (std::size_t index = 0; index < detail::kDTypeCount; ++index) {
    const auto dtype = static_cast<DType>(index);
    if (kind_of(dtype) == kind && item_size(dtype) == size_bytes) return dtype;
  }
  return {};
}

nb::object loaded_numpy() {
  PyObject* numpy = PyDict_GetItemString(PyImport_GetModuleDict(), "numpy");
  return nb::borrow(numpy == Py_None ? nullptr : numpy);
}

void bind_dtypes(nb::module_& module) {
  nb::class_<DTypeObject> type(
      module, "DType", nb::is_final(),
      "The type of an array's elements. Equals its name and NumPy's dtype.");
  const auto name = [](const DTypeObject& self) { return name_of(self.dtype); };
  type.def_prop_ro("name", name)
      .def_prop_ro("itemsize", [](const DTypeObject& self) { return item_size(self.dtype); })
      .def_prop_ro(
          "kind", [](const DTypeObject& self) { return kind_letter(self.dtype); },
          "NumPy's letter for the family: b, u, i, f or c.")
      .def_prop_ro("__numpy_dtype__", numpy_dtype)
      .def_prop_ro("dtype", numpy_dtype, "NumPy's dtype; NumPy before 2.4 looks for it here.")
      .def("__str__", name)
      .def("__reduce__", name)
      .def("__repr__",
           [](const DTypeObject& self) { return "breakeven." + std::string(name_of(self.dtype)); })
      .def("__hash__", [](nb::handle self) { return nb::hash(nb::str(self)); })
      .def(
          "__eq__",
          [](const DTypeObject& self, nb::handle other) -> nb::object {
            const auto dtype = read_dtype(other);
            return dtype ? nb::bool_(*dtype == self.dtype) : nb::borrow(Py_NotImplemented);
          },
          "other"_a.none());
  type.attr("__module__") = "breakeven";

  for (std::size_t index = 0; index < detail::kDTypeCount; ++index) {
    dtype_objects[index] = nb::cast(DTypeObject{static_cast<DType>(index)}).release();
    module.attr(std::string(detail::kDTypes[index].name).c_str()) = dtype_objects[index];
  }

  module.def("_dtype_of", dtype_or_array_dtype, nb::arg(), nb::arg().none());
  module.def("result_type", promote, "arrays_and_dtypes"_a,
             "The dtype that arrays, dtypes and Python numbers promote to.");
  module.def(
      "can_cast",
      [](nb::handle from, nb::handle to) {
        return can_cast(dtype_or_array_dtype("can_cast", from), to_dtype("can_cast", to));
      },
      "Whether the first dtype or array promotes to the second dtype.");
}

}  // namespace breakeven::python
