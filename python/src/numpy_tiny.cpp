#include "numpy_tiny.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <limits>

#include "runtime/recorder.hpp"

namespace breakeven::python::numpy {
namespace {

/// From here on, NumPy's vector loops make up for the detour.
constexpr std::int64_t kMostElements = 128;

/// `PyArray_NewFromDescr`, which has a fixed place in NumPy's table of C functions.
constexpr std::size_t kMakeArrayPosition = 94;
PyObject* (*make_array)(PyTypeObject*, PyObject* dtype, int axis_count, const Py_ssize_t* shape,
                        const Py_ssize_t* strides, void* data, int flags, PyObject*) = nullptr;
HostDType* float64 = nullptr;

struct TinyOperand {
  /// Returns whether `object` is a number, or float64 elements with one step between them.
  bool read(PyObject* object) {
    if (PyFloat_CheckExact(object) || Py_TYPE(object) == float64->scalar_type) {
      number = PyFloat_AsDouble(object);
      return true;
    }
    if (PyLong_CheckExact(object)) {
      int overflow = 0;
      number = static_cast<double>(PyLong_AsLongLongAndOverflow(object, &overflow));
      return overflow == 0;
    }
    if (!is_handle(object) || handle_in(object).host == nullptr) return false;
    array = &host_in(handle_in(object).host);
    if (array->dtype != float64 || (array->flags & HostArray::kAligned) == 0) return false;
    shape = lengths_of(&array->head);
    elements = reinterpret_cast<double*>(array->data);
    step = shape.size() == 1 ? array->strides[0] / Py_ssize_t{sizeof(double)} : 1;
    return shape.size() == 1 || (!shape.empty() && (array->flags & HostArray::kRowMajor) != 0);
  }

  HostArray* array = nullptr;
  Lengths shape;
  double number = 0;
  double* elements = &number;
  std::int64_t step = 0;
};

/// Returns whether all results are finite, and none can have come from an underflow.
template <class Function>
bool combine(const TinyOperand& first, const TinyOperand& second, std::int64_t count,
             double* results) {
  constexpr bool kMayUnderflow =
      std::is_same_v<Function, std::multiplies<>> || std::is_same_v<Function, std::divides<>>;
  for (std::int64_t index = 0; index < count; ++index) {
    const double left = first.elements[index * first.step];
    const double right = second.elements[index * second.step];
    results[index] = Function()(left, right);
    const double magnitude = std::abs(results[index]);
    if (!(magnitude <= std::numeric_limits<double>::max())) return false;
    if (kMayUnderflow && magnitude <= std::numeric_limits<double>::min() && left != 0 &&
        right != 0) {
      return false;
    }
  }
  return true;
}

bool combine(TinyOp op, const TinyOperand& first, const TinyOperand& second, std::int64_t count,
             double* results) {
  switch (op) {
    case TinyOp::add:
      return combine<std::plus<>>(first, second, count, results);
    case TinyOp::subtract:
      return combine<std::minus<>>(first, second, count, results);
    case TinyOp::multiply:
      return combine<std::multiplies<>>(first, second, count, results);
    case TinyOp::divide:
      return combine<std::divides<>>(first, second, count, results);
    default:
      return second.array == nullptr && second.number == 2 &&
             combine<std::multiplies<>>(first, first, count, results);
  }
}

}  // namespace

nb::object make_host(DType dtype, Lengths shape) {
  return checked(
      make_array(host_type, host_dtype(dtype).inc_ref().ptr(), static_cast<int>(shape.size()),
                 reinterpret_cast<const Py_ssize_t*>(shape.data()), nullptr, nullptr, 0, nullptr));
}

nb::object apply_tiny(TinyOp op, PyObject* first, PyObject* second, bool is_in_place) {
  TinyOperand left;
  TinyOperand right;
  if (op == TinyOp::none || !left.read(first) || !right.read(second)) return {};
  const TinyOperand& model = left.array != nullptr ? left : right;
  const auto count = static_cast<std::int64_t>(count_of(model.shape));
  if (model.array == nullptr || count > kMostElements ||
      (right.array != nullptr && !std::ranges::equal(model.shape, right.shape)) ||
      static_cast<double>(count) >= large_count() || detail::is_recording()) {
    return {};
  }
  std::array<double, kMostElements> results;
  if (!combine(op, left, right, count, results.data())) return {};
  if (is_in_place) {
    const int flags = left.array->flags & (HostArray::kWritable | HostArray::kWarnsOnWrite);
    if (flags != HostArray::kWritable || left.step == 0) return {};
    for (std::int64_t index = 0; index < count; ++index) {
      left.elements[index * left.step] = results[static_cast<std::size_t>(index)];
    }
    return nb::borrow(first);
  }
  nb::object host = make_host(DType::float64, model.shape);
  std::copy_n(results.data(), count, reinterpret_cast<double*>(host_in(host.ptr()).data));
  return make_handle(std::move(host));
}

void* const* c_functions() {
  // This is where NumPy's own `import_array` looks, in every compiled extension.
  const nb::handle module =
      PyDict_GetItemString(PyImport_GetModuleDict(), "numpy._core._multiarray_umath");
  if (!module.is_valid()) return nullptr;
  const nb::object capsule = nb::getattr(module, "_ARRAY_API", nb::none());
  if (PyCapsule_IsValid(capsule.ptr(), nullptr) == 0) return nullptr;
  auto* const* table = static_cast<void**>(PyCapsule_GetPointer(capsule.ptr(), nullptr));
  constexpr unsigned kAbiVersion = 0x02000000;
  return reinterpret_cast<unsigned (*)()>(table[0])() == kAbiVersion ? table : nullptr;
}

void prepare_tiny_ops() {
  void* const* table = c_functions();
  if (table == nullptr) {
    raise(PyExc_ImportError, "breakeven.numpy: this NumPy's arrays are not laid out as NumPy 2's.");
  }
  make_array = reinterpret_cast<decltype(make_array)>(table[kMakeArrayPosition]);
  float64 = reinterpret_cast<HostDType*>(host_dtype(DType::float64).ptr());
}

}  // namespace breakeven::python::numpy
