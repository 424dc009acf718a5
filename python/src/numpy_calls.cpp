#include "numpy_calls.hpp"

#include <algorithm>

#include "arguments.hpp"
#include "array/row_fusion.hpp"
#include "array/value.hpp"
#include "breakeven/errors.hpp"
#include "conversion.hpp"

namespace breakeven::python::numpy {
namespace {

using detail::Access;

/// NumPy's limit on axes, which also stops the walk of a list that holds itself.
constexpr int kDeepest = 64;
/// Longer lists that start with a number are taken to hold only numbers. NumPy can read a handle
/// that is missed, only more slowly.
constexpr Py_ssize_t kLongestSearchedNumbers = 16;

bool is_sequence(PyObject* object) {
  return PyTuple_CheckExact(object) || PyList_CheckExact(object);
}

bool is_python_number(PyObject* object) {
  return PyFloat_CheckExact(object) || PyLong_CheckExact(object);
}

PyObject* item_of(PyObject* sequence, Py_ssize_t index) {
  PyObject* item = PyList_CheckExact(sequence) ? PyList_GetItem(sequence, index)
                                               : PyTuple_GetItem(sequence, index);
  if (item == nullptr) throw nb::python_error();
  return item;
}

/// Returns a list or a tuple with `change` applied to its items, or itself if that changes none.
template <class Change>
nb::object map_items(PyObject* sequence, const Change& change) {
  nb::object changed;
  for (Py_ssize_t index = 0; index < Py_SIZE(sequence); ++index) {
    PyObject* item = item_of(sequence, index);
    if (is_python_number(item)) continue;
    nb::object replacement = change(nb::borrow(item));
    if (replacement.ptr() == item) continue;
    if (!changed.is_valid()) changed = checked(PySequence_List(sequence));
    if (PyList_SetItem(changed.ptr(), index, replacement.release().ptr()) != 0) {
      throw nb::python_error();
    }
  }
  if (!changed.is_valid()) return nb::borrow(sequence);
  if (PyList_CheckExact(sequence)) return changed;
  if (PyTuple_CheckExact(sequence)) return checked(PyList_AsTuple(changed.ptr()));
  return nb::handle(sequence).type().attr("_make")(changed);
}

bool is_named_tuple(PyObject* object) {
  return !is_python_number(object) && PyTuple_Check(object) && nb::hasattr(object, "_make");
}

bool asks_for_more_than_warnings() {
  for (const auto [error, mode] : nb::borrow<nb::dict>(host_names.geterr())) {
    if (PyUnicode_CompareWithASCIIString(mode.ptr(), "warn") != 0 &&
        PyUnicode_CompareWithASCIIString(mode.ptr(), "ignore") != 0) {
      return true;
    }
  }
  return false;
}

bool is_plain_value(PyObject* object) {
  return is_python_number(object) || object == Py_None || object == Py_Ellipsis ||
         PyBool_Check(object) || PySlice_Check(object) || PyComplex_CheckExact(object) ||
         PyUnicode_CheckExact(object) || PyType_Check(object) ||
         PyObject_TypeCheck(object, host_scalar_type) != 0 ||
         nb::isinstance(object, host_names.dtype) || nb::hasattr(object, "bit_generator");
}

nb::object copy_to_host(const Array& x) {
  nb::object host = host_names.empty(to_tuple(x.shape()), host_dtype(x.dtype()));
  x.copy_to(host_in(host.ptr()).data, x.dtype());
  return host;
}

bool is_refusal(const nb::python_error& error) {
  return error.matches(PyExc_TypeError) || error.matches(PyExc_ValueError) ||
         error.matches(PyExc_IndexError) || error.matches(PyExc_OverflowError);
}

/// A call's arguments, with Arrays in place of handles and NumPy arrays.
class NativeCall {
 public:
  nb::object to_native(PyObject* object, int depth) {
    if (is_handle(object)) {
      Handle& handle = handle_in(object);
      const bool has_array =
          handle.native != nullptr ? handle.host == nullptr : is_large(object) && adopt(handle);
      nb::object array = has_array ? nb::borrow(handle.native) : read(nb::borrow(handle.host));
      handles_.emplace_back(nb::borrow(object), array);
      return array;
    }
    if (is_host(object)) return read(nb::borrow(object));
    if (is_sequence(object) && depth < kDeepest) {
      return map_items(object, [&](nb::handle item) { return to_native(item.ptr(), depth + 1); });
    }
    if (is_array(object) ? array_in(object).dtype() == DType::bfloat16 : !is_plain_value(object)) {
      throw TypeError("only NumPy knows this argument.");
    }
    return nb::borrow(object);
  }

  nb::object finish(nb::object result) {
    if (is_sequence(result.ptr()) || is_named_tuple(result.ptr())) {
      return map_items(result.ptr(), [&](nb::object item) { return finish(std::move(item)); });
    }
    if (!is_array(result)) return result;
    for (const auto& [handle, array] : handles_) {
      if (array.is(result)) return handle;
    }
    for (const auto& [handle, array] : handles_) {
      if (Access::storage(array_in(array)) != Access::storage(array_in(result))) continue;
      nb::object view = make_handle(std::move(result));
      set_base(view.ptr(), handle.ptr());
      return view;
    }
    return from_native(std::move(result));
  }

 private:
  [[nodiscard]] bool is_large(PyObject* object) const {
    return count_of(lengths_of(object)) >= large_count_;
  }

  /// A small array is copied, as ops on shared memory cannot be fused.
  [[nodiscard]] nb::object read(nb::handle host) const {
    return nb::cast(convert(host, {"asarray", {}, Device(), !is_large(host.ptr())}));
  }

  double large_count_ = large_count();
  std::vector<std::pair<nb::object, nb::object>> handles_;
};

}  // namespace

bool watches_float_errors() {
  // `geterr` takes a microsecond. NumPy keeps its answer in a context variable, and replaces that
  // variable's value at each change, so a value that was seen before needs no second look.
  static nb::handle get_state;
  static nb::handle quiet_state;
  if (!get_state.is_valid()) {
    const nb::object variable = nb::getattr(nb::module_::import_("numpy._core._multiarray_umath"),
                                            "_extobj_contextvar", nb::none());
    get_state = nb::getattr(variable, "get", host_names.geterr).release();
  }
  nb::object state = checked(PyObject_CallNoArgs(get_state.ptr()));
  if (state.is(quiet_state)) return false;
  if (asks_for_more_than_warnings()) return true;
  std::exchange(quiet_state, state.release()).dec_ref();
  return false;
}

void References::add_to_many(PyObject* object) {
  if (many_.empty()) many_.assign(few_.begin(), few_.end());
  many_.push_back(object);
}

nb::object HostCall::to_host(PyObject* object, int depth) {
  if (is_handle(object)) {
    has_borrowed_ |= handle_in(object).host == nullptr;
    arrays_.add(nb::borrow(object));
    return nb::borrow(host_of(handle_in(object)));
  }
  if (is_sequence(object)) return items_to_host(object, depth);
  // A first argument that comes back, as from `asarray`, is to get a handle.
  if (is_host(object) && !arguments_.all().empty()) arrays_.add(nb::borrow(object));
  if (object == reinterpret_cast<PyObject*>(handle_type)) return nb::borrow(nb::handle(host_type));
  return nb::borrow(object);
}

nb::object HostCall::items_to_host(PyObject* sequence, int depth) {
  if (depth == kDeepest ||
      (Py_SIZE(sequence) > kLongestSearchedNumbers && is_python_number(item_of(sequence, 0)))) {
    return nb::borrow(sequence);
  }
  return map_items(sequence, [&](nb::handle item) { return to_host(item.ptr(), depth + 1); });
}

nb::object HostCall::from_host(nb::object result, int depth) {
  PyObject* object = result.ptr();
  if (is_host(object)) {
    const Arguments arrays = arrays_.all();
    if (Py_REFCNT(object) > 1 + depth) {
      for (PyObject* array : arrays) {
        if ((is_handle(array) ? handle_in(array).host : array) == object) return nb::borrow(array);
      }
    }
    if (!holds_numbers(object)) return result;
    return handle_from(std::move(result), arrays.empty() ? nullptr : arrays.front());
  }
  if (is_python_number(object) || object == Py_None) return result;
  if (is_array(object) && array_in(object).dtype() != DType::bfloat16) {
    return from_native(std::move(result));
  }
  const bool lists_arrays =
      PyList_CheckExact(object) && Py_SIZE(object) > 0 && is_host(item_of(object, 0));
  if (depth < 2 && (lists_arrays || PyTuple_CheckExact(object) || is_named_tuple(object))) {
    return map_items(object,
                     [&](nb::object item) { return from_host(std::move(item), depth + 1); });
  }
  return result;
}

nb::object HostCall::finish_any(nb::object result) {
  result = from_host(std::move(result), 0);
  if (has_borrowed_) {
    arguments_.clear();
    for (PyObject* array : arrays_.all()) {
      if (is_handle(array)) end_passing_loan(handle_in(array));
    }
  }
  return result;
}

nb::object handle_from(nb::object host, PyObject* source) {
  PyObject* owner = host_in(host.ptr()).base;
  nb::object handle = make_handle(std::move(host));
  if (owner == nullptr || source == nullptr || !is_handle(source)) return handle;
  PyObject* viewed = handle_in(source).host;
  if (viewed != nullptr && (owner == viewed || owner == host_in(viewed).base)) {
    set_base(handle.ptr(), source);
  }
  return handle;
}

void report_call(std::string_view name, Reason reason, double start_seconds) {
  const char* text = "fallback: breakeven lacks it, so NumPy ran it";
  if (reason == Reason::small) text = "it is small, so NumPy ran it";
  if (reason == Reason::declined) text = "fallback: only NumPy serves these arguments or errstate";
  detail::record_step({"numpy." + std::string(name), Device::cpu(), 0, 0, text}, start_seconds);
}

nb::object from_native(nb::object array) {
  const Array& x = array_in(array);
  const bool is_scalar = Access::is_scalar(x);
  const bool is_small = static_cast<double>(x.size()) < large_count() && Access::is_writable(x) &&
                        Access::storage(x).use_count() == 1;
  if (!is_scalar && (!is_small || detail::is_pending_for_rows(x))) {
    return make_handle(std::move(array));
  }
  nb::object host = copy_to_host(x);
  return is_scalar ? nb::object(host[nb::tuple()]) : make_handle(std::move(host));
}

nb::object source_for_write(PyObject* source) {
  if (!is_handle(source) || handle_in(source).host != nullptr ||
      count_of(lengths_of(source)) >= large_count() || !is_passing_use(handle_in(source))) {
    return nb::borrow(source);
  }
  const nb::object part = nb::borrow(handle_in(source).native);
  return copy_to_host(array_in(part));
}

nb::object run_natively(Arguments arguments,
                        const std::function<PyObject*(PyObject* const*)>& invoke) {
  NativeCall call;
  References converted;
  const nb::object result = nb::steal(guarded([&] {
    for (PyObject* argument : arguments) converted.add(call.to_native(argument, 0));
    // Other threads can run during this. Had one borrowed a small target, we would write to a copy.
    if (watches_float_errors()) return Py_NewRef(Py_NotImplemented);
    return invoke(converted.all().data());
  }));
  if (result.is_valid()) return result.is(Py_NotImplemented) ? nb::object() : call.finish(result);
  nb::python_error error;
  if (!is_refusal(error)) throw std::move(error);
  return {};
}

PyObject* run(const Operator& op, Arguments operands, bool is_native, Reason reason) {
  if (is_native) {
    if (nb::object result = run_natively(operands, op.natively)) return result.release().ptr();
    reason = Reason::declined;
  }
  return run_in_numpy(op.name, reason, operands, op.in_numpy);
}

}  // namespace breakeven::python::numpy
