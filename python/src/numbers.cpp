#include "numbers.hpp"

#include <complex>
#include <span>

#include "array_type.hpp"
#include "breakeven/errors.hpp"

namespace breakeven::python {
namespace {

/// Returns the element of an array without axes, whose kind must not be later than `last_kind`.
Scalar only_element(const char* operation, const Array& x, DTypeKind last_kind) {
  if (x.ndim() != 0) {
    throw TypeError(message(operation, "only an array without axes is a number, but the shape is " +
                                           to_string(x.shape()) + ". Index it, or use item()."));
  }
  if (kind_of(x.dtype()) > last_kind) {
    throw TypeError(message(operation, "cannot convert " + std::string(name_of(x.dtype())) + "."));
  }
  return x.item();
}

int as_bool(PyObject* self) {
  return guarded(
      [self] {
        const Array& x = array_in(self);
        if (x.size() != 1) {
          throw ValueError("bool: the truth value of an array of shape " + to_string(x.shape()) +
                           " is ambiguous. Use any(), all() or size.");
        }
        return x.item<bool>() ? 1 : 0;
      },
      -1);
}

PyObject* as_float(PyObject* self) {
  return guarded([self] {
    return PyFloat_FromDouble(only_element("float", array_in(self), DTypeKind::real).as<double>());
  });
}

PyObject* as_int(PyObject* self) {
  return guarded([self] {
    return PyNumber_Long(to_python(only_element("int", array_in(self), DTypeKind::real)).ptr());
  });
}

PyObject* as_index(PyObject* self) {
  return guarded([self] {
    const Array& x = array_in(self);
    if (x.dtype() == DType::bool_) throw TypeError("index: cannot convert bool.");
    return to_python(only_element("index", x, DTypeKind::signed_integer)).release().ptr();
  });
}

template <class T>
nb::object nest(std::span<const std::int64_t> shape, const std::vector<T>& elements,
                std::size_t& position) {
  if (shape.empty()) return to_python(static_cast<T>(elements[position++]));
  nb::object list = checked(PyList_New(shape[0]));
  for (std::int64_t index = 0; index < shape[0]; ++index) {
    PyList_SetItem(list.ptr(), index, nest(shape.subspan(1), elements, position).release().ptr());
  }
  return list;
}

template <class T>
nb::object list_of(const Array& x) {
  std::size_t position = 0;
  return nest({x.shape().begin(), x.ndim()}, x.to_vector<T>(), position);
}

}  // namespace

nb::object to_python(const Scalar& number) {
  switch (number.dtype()) {
    case DType::bool_:
      return nb::bool_(number.as<bool>());
    case DType::int64:
      return checked(PyLong_FromLongLong(number.as<std::int64_t>()));
    case DType::uint64:
      return checked(PyLong_FromUnsignedLongLong(number.as<std::uint64_t>()));
    case DType::float64:
      return checked(PyFloat_FromDouble(number.as<double>()));
    default:
      const auto value = number.as<std::complex<double>>();
      return checked(PyComplex_FromDoubles(value.real(), value.imag()));
  }
}

nb::object to_complex(const Array& x) {
  return to_python(only_element("complex", x, DTypeKind::complex).as<std::complex<double>>());
}

nb::object to_list(const Array& x) {
  switch (kind_of(x.dtype())) {
    case DTypeKind::boolean:
      return list_of<bool>(x);
    case DTypeKind::unsigned_integer:
      return list_of<std::uint64_t>(x);
    case DTypeKind::signed_integer:
      return list_of<std::int64_t>(x);
    case DTypeKind::real:
      return list_of<double>(x);
    default:
      return list_of<std::complex<double>>(x);
  }
}

Slots number_slots() {
  return {slot(Py_nb_bool, as_bool), slot(Py_nb_float, as_float), slot(Py_nb_int, as_int),
          slot(Py_nb_index, as_index)};
}

}  // namespace breakeven::python
