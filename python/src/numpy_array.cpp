// The type `breakeven.numpy.ndarray`. Python adds its methods and most of its attributes.

#include "numpy_array.hpp"

#include <structmember.h>

#include <array>
#include <cstddef>

#include "array/value.hpp"
#include "dtypes.hpp"
#include "module.hpp"
#include "numpy_tiny.hpp"

namespace breakeven::python::numpy {

PyTypeObject* handle_type = nullptr;
PyTypeObject* host_type = nullptr;
PyTypeObject* host_scalar_type = nullptr;
HostNames host_names;
double least_large_count = 32768;

namespace {

/// Handles come and go with every op, and the allocator would add a tenth to a small one's time.
std::array<Handle*, 32> spare_handles;
std::size_t spare_count = 0;

void deallocate(PyObject* self) {
  Handle& handle = handle_in(self);
  if (handle.weak_references != nullptr) PyObject_ClearWeakRefs(self);
  if (handle.native == nullptr) {
    Py_DECREF(handle.host);
  } else {
    release(handle);
  }
  Py_XDECREF(handle.base);
  if (spare_count < spare_handles.size()) {
    spare_handles[spare_count++] = &handle;
  } else {
    PyObject_Free(self);
  }
  Py_DECREF(reinterpret_cast<PyObject*>(handle_type));
}

PyObject* get_shape(PyObject* self, void* /*closure*/) {
  const Lengths lengths = lengths_of(self);
  PyObject* shape = PyTuple_New(std::ssize(lengths));
  for (Py_ssize_t axis = 0; shape != nullptr && axis < std::ssize(lengths); ++axis) {
    PyObject* length = PyLong_FromLongLong(lengths[static_cast<std::size_t>(axis)]);
    if (length == nullptr || PyTuple_SetItem(shape, axis, length) != 0) Py_CLEAR(shape);
  }
  return shape;
}

PyObject* get_axis_count(PyObject* self, void* /*closure*/) {
  return PyLong_FromSize_t(lengths_of(self).size());
}

PyObject* get_size(PyObject* self, void* /*closure*/) {
  std::int64_t size = 1;
  for (const std::int64_t length : lengths_of(self)) size *= length;
  return PyLong_FromLongLong(size);
}

PyObject* get_dtype(PyObject* self, void* /*closure*/) {
  const Handle& handle = handle_in(self);
  if (handle.host != nullptr) return Py_NewRef(&host_in(handle.host).dtype->head);
  return guarded([&] { return host_dtype(array_in(handle.native).dtype()).inc_ref().ptr(); });
}

PyObject* get_base(PyObject* self, void* /*closure*/) {
  const Handle& handle = handle_in(self);
  if (handle.base != nullptr) return Py_NewRef(handle.base);
  PyObject* base = handle.native == nullptr ? host_in(handle.host).base : nullptr;
  return Py_NewRef(base != nullptr ? base : Py_None);
}

int set_attribute(PyObject* self, PyObject* name, PyObject* value) {
  return guarded(
      [&] {
        const nb::object host = nb::borrow(host_of(handle_in(self)));
        return PyObject_SetAttr(host.ptr(), name, value);
      },
      -1);
}

/// The consumer holds the NumPy array or the Array itself, so the handle is free to change sides.
int get_buffer(PyObject* self, Py_buffer* buffer, int flags) {
  const Handle& handle = handle_in(self);
  const nb::object elements = nb::borrow(handle.host != nullptr ? handle.host : handle.native);
  return PyObject_GetBuffer(elements.ptr(), buffer, flags);
}

nb::handle from_numpy(const char* name) {
  return nb::object(nb::module_::import_("numpy").attr(name)).release();
}

nb::handle make_type(nb::handle metaclass) {
  if (handle_type != nullptr) return handle_type;
  host_type = reinterpret_cast<PyTypeObject*>(from_numpy("ndarray").ptr());
  host_scalar_type = reinterpret_cast<PyTypeObject*>(from_numpy("generic").ptr());
  host_names = {from_numpy("asarray"), from_numpy("dtype"), from_numpy("empty"),
                from_numpy("geterr")};
  prepare_tiny_ops();
  static std::array members{
      PyMemberDef{"__weaklistoffset__", T_PYSSIZET, offsetof(Handle, weak_references), READONLY,
                  nullptr},
      PyMemberDef{},
  };
  static std::array properties{
      PyGetSetDef{"shape", get_shape, nullptr, "Each axis's length.", nullptr},
      PyGetSetDef{"ndim", get_axis_count, nullptr, "The number of axes.", nullptr},
      PyGetSetDef{"size", get_size, nullptr, "The number of elements.", nullptr},
      PyGetSetDef{"dtype", get_dtype, nullptr, "The type of the elements.", nullptr},
      PyGetSetDef{"base", get_base, nullptr, "What this is a view of, or None.", nullptr},
      PyGetSetDef{},
  };
  Slots slots{
      slot(Py_tp_doc, const_cast<char*>("An array with the interface of numpy.ndarray, whose large "
                                        "work runs wherever it finishes first.")),
      slot(Py_tp_dealloc, deallocate),
      slot(Py_tp_hash, PyObject_HashNotImplemented),
      slot(Py_tp_members, members.data()),
      slot(Py_tp_getset, properties.data()),
      slot(Py_tp_setattro, set_attribute),
      slot(Py_bf_getbuffer, get_buffer),
  };
  for (const Slots& topic : {operator_slots(), indexing_slots()}) {
    slots.insert(slots.end(), topic.begin(), topic.end());
  }
  slots.push_back({});
  PyType_Spec spec{"breakeven.numpy.ndarray", sizeof(Handle), 0,
                   Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots.data()};
  PyObject* type = checked(PyType_FromSpec(&spec)).release().ptr();
  // PyType_FromMetaclass needs Python 3.12, and refuses a metaclass that has a `__new__`.
  Py_SET_TYPE(type, reinterpret_cast<PyTypeObject*>(metaclass.inc_ref().ptr()));
  handle_type = reinterpret_cast<PyTypeObject*>(type);
  return type;
}

Handle& checked_handle(nb::handle object) {
  if (!is_handle(object.ptr())) throw nb::type_error("expected an array of breakeven.numpy.");
  return handle_in(object.ptr());
}

}  // namespace

double large_count() {
  const Device device = default_device();
  return device.is_auto() || device.is_cpu() ? least_large_count : 0;
}

nb::object make_handle(nb::object elements) {
  Handle* handle = spare_count > 0 ? spare_handles[--spare_count]
                                   : static_cast<Handle*>(PyObject_Malloc(sizeof(Handle)));
  if (handle == nullptr) throw std::bad_alloc();
  *handle = {};
  (is_host(elements.ptr()) ? handle->host : handle->native) = elements.ptr();
  elements.release();
  return nb::steal(PyObject_Init(&handle->head, handle_type));
}

nb::handle host_dtype(DType dtype) {
  static std::array<nb::handle, detail::kDTypeCount> dtypes;
  nb::handle& known = dtypes[static_cast<std::size_t>(dtype)];
  if (!known.is_valid()) known = nb::object(dtype_object(dtype).attr("__numpy_dtype__")).release();
  return known;
}

}  // namespace breakeven::python::numpy

namespace breakeven::python {

void bind_numpy(nb::module_& /*core*/) {
  auto part = nb::borrow<nb::module_>(PyImport_AddModule("breakeven._numpy_core"));
  if (!part.is_valid()) throw nb::python_error();
  part.def("make_type", numpy::make_type);
  part.def("host_of", [](nb::handle array) {
    return nb::borrow(numpy::host_of(numpy::checked_handle(array)));
  });
  part.def("pin", [](nb::handle array, nb::object host) {
    if (!numpy::is_host(host.ptr())) throw nb::type_error("expected a NumPy array.");
    numpy::pin(numpy::checked_handle(array), std::move(host));
  });
  part.def("is_row_major", [](Self self) { return detail::Access::is_row_major(self.array()); });
  part.def("set_large_count",
           [](double count) { return std::exchange(numpy::least_large_count, count); });
  numpy::bind_functions(part);
}

}  // namespace breakeven::python
