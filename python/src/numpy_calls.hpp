#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "numpy_array.hpp"
#include "runtime/recorder.hpp"

// The two ways to run a call of breakeven.numpy: in NumPy, and natively.

namespace breakeven::python::numpy {

/// Why NumPy runs a call.
enum class Reason : std::uint8_t { small, no_function, declined, unreported };

/// A few references, with no allocation. It owns them.
class References {
 public:
  References() {}  // NOLINT(modernize-use-equals-default): that could clear `few_`.
  References(const References&) = delete;
  References& operator=(const References&) = delete;
  ~References() {
    for (PyObject* object : all()) Py_DECREF(object);
  }

  void clear() {
    for (PyObject* object : all()) Py_DECREF(object);
    many_.clear();
    count_ = 0;
  }

  void add(nb::object object) {
    if (count_ < few_.size()) {
      few_[count_] = object.ptr();
    } else {
      add_to_many(object.ptr());
    }
    object.release();
    ++count_;
  }

  [[nodiscard]] Arguments all() const {
    return {count_ <= few_.size() ? few_.data() : many_.data(), count_};
  }

 private:
  void add_to_many(PyObject* object);

  std::array<PyObject*, 8> few_;
  std::vector<PyObject*> many_;
  std::size_t count_ = 0;
};

/// Returns a handle to `host`, a new NumPy array that may be a view of the handle `source`.
nb::object handle_from(nb::object host, PyObject* source);

/// A call's arguments, with NumPy arrays in place of handles.
class HostCall {
 public:
  explicit HostCall(Arguments arguments) {
    for (PyObject* argument : arguments) {
      if (is_handle(argument) && handle_in(argument).host != nullptr) {
        arrays_.add(nb::borrow(argument));
        arguments_.add(nb::borrow(handle_in(argument).host));
      } else if (PyFloat_CheckExact(argument) || PyLong_CheckExact(argument)) {
        arguments_.add(nb::borrow(argument));
      } else {
        arguments_.add(to_host(argument, 0));
      }
    }
  }
  [[nodiscard]] PyObject* const* arguments() const { return arguments_.all().data(); }

  /// Returns NumPy's result with handles in place of its arrays, and ends the call's loans.
  nb::object finish(nb::object result) {
    PyObject* object = result.ptr();
    const bool is_new_array = is_host(object) && Py_REFCNT(object) == 1 && holds_numbers(object);
    if (has_borrowed_ || !is_new_array) return finish_any(std::move(result));
    return handle_from(std::move(result), arrays_.all().empty() ? nullptr : arrays_.all().front());
  }

 private:
  nb::object finish_any(nb::object result);
  nb::object to_host(PyObject* object, int depth);
  nb::object items_to_host(PyObject* sequence, int depth);
  nb::object from_host(nb::object result, int depth);

  References arguments_;
  References arrays_;  ///< Those that a result may turn out to be, as `out` does.
  bool has_borrowed_ = false;
};

void report_call(std::string_view name, Reason reason, double start_seconds);

/// Runs `invoke`, which returns a new reference or null, on NumPy's forms of `arguments`.
template <class Invoke>
PyObject* run_in_numpy(std::string_view name, Reason reason, Arguments arguments,
                       const Invoke& invoke) {
  const bool is_reported = reason != Reason::unreported && detail::is_recording();
  HostCall call(arguments);
  const double start_seconds = is_reported ? detail::now_seconds() : 0;
  PyObject* result = invoke(call.arguments());
  if (result == nullptr) return nullptr;
  nb::object owned = nb::steal(result);
  if (is_reported) report_call(name, reason, start_seconds);
  return call.finish(std::move(owned)).release().ptr();
}

/// Says whether `errstate` asks for something that only NumPy's kernels can notice.
bool watches_float_errors();

/// Runs `invoke` on `arguments` with Arrays in place of handles and NumPy arrays.
///
/// Returns a null object if NumPy has to decide: for an argument of a class that we do not know, a
/// result of `NotImplemented`, a TypeError, ValueError, IndexError or OverflowError, and while
/// `errstate` asks for more than warnings. So `invoke` must write nothing before it fails.
nb::object run_natively(Arguments arguments,
                        const std::function<PyObject*(PyObject* const*)>& invoke);

/// Says whether `object` is a handle that has only an Array, and has had few small uses.
inline bool prefers_native(PyObject* object) {
  return is_handle(object) && handle_in(object).host == nullptr &&
         is_passing_use(handle_in(object));
}

/// Says whether work on `count` elements is large, and prepares for it if so.
inline bool is_large_work(double count) {
  if (count < large_count()) return false;
  begin_large_work();
  return true;
}

/// Says whether to write `count` elements of `target` natively. A native call sees only a copy of
/// a small NumPy array, so it must not get one.
inline bool writes_natively(PyObject* target, double count) {
  return is_large_work(std::min(count, count_of(lengths_of(target)))) || prefers_native(target);
}

struct Operator {
  const char* name;
  PyObject* (*in_numpy)(PyObject* const*);
  PyObject* (*natively)(PyObject* const*);
};

template <binaryfunc kFunction>
PyObject* call_binary(PyObject* const* operands) {
  return kFunction(operands[0], operands[1]);
}

/// Tries `op` natively if `is_native`. Else NumPy runs it, for `reason`.
PyObject* run(const Operator& op, Arguments operands, bool is_native, Reason reason);

/// Returns what a write should read from: `source`, or a copy if it is a small part of an Array, so
/// that the rest of that stays where it is.
nb::object source_for_write(PyObject* source);

/// Returns an Array as the program should see it: a scalar, or a handle.
nb::object from_native(nb::object array);

}  // namespace breakeven::python::numpy
