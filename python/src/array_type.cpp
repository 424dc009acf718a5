#include "array_type.hpp"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <structmember.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <numeric>

#include "arguments.hpp"
#include "breakeven/elementwise.hpp"
#include "breakeven/views.hpp"
#include "dtypes.hpp"
#include "elements.hpp"
#include "module.hpp"
#include "numbers.hpp"

namespace breakeven::python {

PyTypeObject* array_type = nullptr;

namespace {

void deallocate(PyObject* self) {
  auto* object = reinterpret_cast<ArrayObject*>(self);
  if (object->weak_references != nullptr) PyObject_ClearWeakRefs(self);
  if (!keep_for_reuse(object)) {
    object->array.~Array();
    PyObject_Free(self);
  }
  Py_DECREF(reinterpret_cast<PyObject*>(array_type));
}

PyObject* refuse_construction(PyTypeObject* /*type*/, PyObject* /*arguments*/,
                              PyObject* /*keywords*/) {
  PyErr_SetString(PyExc_TypeError, "Array: make arrays with asarray, zeros and the like.");
  return nullptr;
}

Array reverse_axes(const Array& x) {
  Shape axes = Shape::filled(x.ndim(), 0);
  std::iota(axes.begin(), axes.end(), 0);
  std::reverse(axes.begin(), axes.end());
  return permute_dims(x, axes);
}

// The parts of complex numbers are copies. As read-only arrays they refuse a write that NumPy
// would pass on to the source, rather than lose it.
Array real_part(const Array& x) {
  return kind_of(x.dtype()) == DTypeKind::complex ? broadcast_to(real(x), x.shape()) : x;
}
Array imaginary_part(const Array& x) { return broadcast_to(imag(x), x.shape()); }

template <class Getter>
PyGetSetDef property(const char* name, Getter /*getter*/, const char* summary) {
  const auto get = [](PyObject* self, void* /*closure*/) {
    return guarded([self] { return nb::cast(Getter()(array_in(self))).release().ptr(); });
  };
  return {name, get, nullptr, summary, nullptr};
}

PyGetSetDef* properties() {
  static std::array table{
      property(
          "dtype", [](const Array& x) { return x.dtype(); }, "The type of the elements."),
      property(
          "shape", [](const Array& x) { return to_tuple(x.shape()); }, "Each axis's length."),
      property(
          "ndim", [](const Array& x) { return x.ndim(); }, "The number of axes."),
      property(
          "size", [](const Array& x) { return x.size(); }, "The number of elements."),
      property(
          "itemsize", [](const Array& x) { return item_size(x.dtype()); }, "Bytes per element."),
      property(
          "nbytes", [](const Array& x) { return x.size() * item_size(x.dtype()); },
          "size * itemsize."),
      property(
          "device", [](const Array& x) { return x.device(); },
          "The chosen device, auto by default."),
      property(
          "resident_on", [](const Array& x) { return nb::tuple(nb::cast(x.resident_on())); },
          "The devices that hold the elements now; none before they are computed."),
      property(
          "T", [](const Array& x) { return reverse_axes(x); }, "A view with the axes reversed."),
      property(
          "mT", [](const Array& x) { return matrix_transpose(x); },
          "A view with the last two axes swapped."),
      property(
          "real", [](const Array& x) { return real_part(x); },
          "The real part; of complex numbers, a read-only copy."),
      property(
          "imag", [](const Array& x) { return imaginary_part(x); },
          "The imaginary part, as a read-only copy."),
      PyGetSetDef{},
  };
  return table.data();
}

}  // namespace

void bind_array_type(nb::module_& module) {
  static std::array members{
      PyMemberDef{"__weaklistoffset__", T_PYSSIZET, sizeof(PyObject), READONLY, nullptr},
      PyMemberDef{},
  };
  Slots slots{
      slot(Py_tp_doc, const_cast<char*>("An n-dimensional array with NumPy's rules, computed when "
                                        "it is first read, wherever that finishes first.")),
      slot(Py_tp_new, refuse_construction),
      slot(Py_tp_dealloc, deallocate),
      slot(Py_tp_hash, PyObject_HashNotImplemented),
      slot(Py_tp_members, members.data()),
      slot(Py_tp_getset, properties()),
  };
  for (const Slots& topic : {operator_slots(), indexing_slots(), number_slots(), buffer_slots()}) {
    slots.insert(slots.end(), topic.begin(), topic.end());
  }
  slots.push_back({});
  PyType_Spec spec{"breakeven.Array", sizeof(ArrayObject), 0, Py_TPFLAGS_DEFAULT, slots.data()};
  array_type = reinterpret_cast<PyTypeObject*>(PyType_FromSpec(&spec));
  if (array_type == nullptr) throw nb::python_error();
  module.attr("Array") = nb::handle(array_type);

  add_method("__str__", [](Self self) { return to_string(self.array()); });
  add_method("__complex__", [](Self self) { return to_complex(self.array()); });
  add_method(
      "item", [](Self self) { return to_python(self.array().item()); },
      "The only element, as a Python number.");
  add_method(
      "tolist", [](Self self) { return to_list(self.array()); },
      "The elements as nested lists of Python numbers.");
  add_method(
      "tobytes",
      [](Self self) {
        const Array& x = self.array();
        nb::object bytes =
            checked(PyBytes_FromStringAndSize(nullptr, x.size() * item_size(x.dtype())));
        x.copy_to(PyBytes_AsString(bytes.ptr()), x.dtype());
        return bytes;
      },
      "The elements' bytes, in row-major order.");
}

}  // namespace breakeven::python
