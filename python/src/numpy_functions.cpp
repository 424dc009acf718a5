// The functions and methods of breakeven.numpy. Each pairs one of NumPy's with ours, if we have
// one, and chooses between them with no Python frame.

#include <nanobind/stl/string.h>
#include <structmember.h>

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "array/value.hpp"
#include "numpy_calls.hpp"
#include "numpy_measures.hpp"
#include "numpy_tiny.hpp"
#include "runtime/locks.hpp"

namespace breakeven::python::numpy {
namespace {

struct Rule {
  std::string name;
  nb::object in_numpy;
  nb::object natively;  ///< None if we lack it.
  Measure measure;
  double weight;
  std::size_t out_position;  ///< 0 if `out` is only known as a keyword.
  bool takes_out;
  bool is_reported;
  TinyOp tiny_op = natively.is_none() ? TinyOp::none : tiny_op_named(name);
};

struct Function {
  PyObject head;
  vectorcallfunc call;
  PyObject* attributes;
  Rule* rule;
};

PyTypeObject* function_type = nullptr;
PyTypeObject* method_type = nullptr;
nb::handle bind_to_instance;  // `types.MethodType`.
nb::handle functions_of_ufuncs;

/// Says whether nothing but the caller's stack can see the elements of `object`.
bool is_temporary(PyObject* object) {
  // From Python 3.14 on, a variable's value too may have a single reference.
  constexpr unsigned long kFirstBorrowingVersion = 0x030E0000;  // NOLINT(google-runtime-int)
  if (Py_Version >= kFirstBorrowingVersion || !is_handle(object) || Py_REFCNT(object) != 1) {
    return false;
  }
  const Handle& handle = handle_in(object);
  if (handle.base != nullptr || handle.host != nullptr || Py_REFCNT(handle.native) != 1) {
    return false;
  }
  const detail::StateLock lock;
  const auto& storage = detail::Access::storage(array_in(handle.native));
  return storage.use_count() == 1 && !storage->value->is_shared();
}

/// A call's arguments as vectorcall has them: the values of keywords come last.
struct Call {
  Arguments values;
  std::size_t positional_count;
  PyObject* keywords;
};

/// Runs the native function, and stores its result in the call's `out` if it has one.
nb::object call_natively(const Rule& rule, const Call& call) {
  std::vector<PyObject*> values;
  nb::list keywords;
  PyObject* out = Py_None;
  for (std::size_t index = 0; index < call.values.size(); ++index) {
    const bool is_keyword = index >= call.positional_count;
    PyObject* keyword =
        is_keyword
            ? PyTuple_GetItem(call.keywords, static_cast<Py_ssize_t>(index - call.positional_count))
            : nullptr;
    if (is_keyword ? PyUnicode_CompareWithASCIIString(keyword, "out") == 0
                   : index != 0 && index == rule.out_position) {
      if (out != Py_None || (!is_keyword && index + 1 < call.positional_count)) return {};
      out = call.values[index];
      continue;
    }
    values.push_back(call.values[index]);
    if (is_keyword) keywords.append(nb::handle(keyword));
  }
  const std::size_t positional_count = values.size() - keywords.size();
  const nb::object names = keywords.empty() ? nb::object() : nb::tuple(keywords);
  const auto invoke = [&](PyObject* const* arguments) {
    return PyObject_Vectorcall(rule.natively.ptr(), arguments, positional_count, names.ptr());
  };
  if (out == Py_None) return run_natively(values, invoke);

  // Memory that NumPy keeps is written soonest by NumPy, with no result in between.
  if (PyTuple_CheckExact(out) && Py_SIZE(out) == 1) out = PyTuple_GetItem(out, 0);
  if (!rule.takes_out || !is_handle(out) || native_behind(out) == nullptr) return {};
  values.push_back(out);
  return run_natively(values, [&](PyObject* const* arguments) {
    const nb::object result = checked(invoke(arguments));
    PyObject* target = arguments[values.size() - 1];
    const bool fits = is_array(result) && array_in(result).shape() == array_in(target).shape() &&
                      array_in(result).dtype() == array_in(target).dtype();
    if (!fits) return Py_NewRef(Py_NotImplemented);
    array_in(target).set({Ellipsis()}, array_in(result));
    return Py_NewRef(target);
  });
}

/// Returns why NumPy is to run the call, or nothing if we are to try.
std::optional<Reason> reason_for_numpy(const Rule& rule, Arguments positional, bool is_on_stack) {
  if (rule.natively.is_none()) return Reason::no_function;
  if (positional.empty()) return Reason::declined;
  PyObject* first = positional[0];
  const double count = work_count(rule.measure, positional) * rule.weight;
  const bool is_large = count >= large_count();
  const Reason reason = is_large ? Reason::declined : Reason::small;
  if (rule.measure == Measure::view) {
    if (is_large && is_array(first)) return {};
    if (is_large && is_handle(first)) adopt(handle_in(first));
  } else if (rule.measure == Measure::temporary && !(is_on_stack && is_temporary(first))) {
    return reason;
  } else if (is_large) {
    const bool has_array = is_handle(first) || is_host(first) || is_array(first);
    if (rule.measure == Measure::first && !has_array) return reason;
    begin_large_work();
    return {};
  }
  return prefers_native(first) ? std::nullopt : std::optional(reason);
}

PyObject* call_function(PyObject* self, PyObject* const* values, std::size_t flagged_count,
                        PyObject* keywords) {
  const Rule& rule = *reinterpret_cast<Function*>(self)->rule;
  const std::size_t positional_count = flagged_count & ~PY_VECTORCALL_ARGUMENTS_OFFSET;
  const auto keyword_count = static_cast<std::size_t>(keywords != nullptr ? Py_SIZE(keywords) : 0);
  const Call call{{values, positional_count + keyword_count}, positional_count, keywords};
  return guarded([&] {
    if (rule.tiny_op != TinyOp::none && positional_count == 2 && keyword_count == 0) {
      if (auto result = apply_tiny(rule.tiny_op, values[0], values[1]))
        return result.release().ptr();
    }
    // The arguments of `f(*items)` come without this flag, and their tuple may live on.
    const bool is_on_stack = flagged_count != positional_count;
    const Arguments measured =
        rule.measure == Measure::draws ? call.values : call.values.first(positional_count);
    const auto chosen = reason_for_numpy(rule, measured, is_on_stack);
    if (!chosen) {
      if (nb::object result = call_natively(rule, call)) return result.release().ptr();
    }
    const Reason reason = chosen.value_or(Reason::declined);
    return run_in_numpy(rule.name, rule.is_reported ? reason : Reason::unreported, call.values,
                        [&](PyObject* const* arguments) {
                          return PyObject_Vectorcall(rule.in_numpy.ptr(), arguments,
                                                     positional_count, keywords);
                        });
  });
}

/// NumPy's scalars reach it for every `scalar * array`, so it has to be quick.
PyObject* array_ufunc(PyObject* /*self*/, PyObject* const* values, Py_ssize_t count,
                      PyObject* keywords) {
  return guarded([&] {
    if (count < 2) throw nb::type_error("__array_ufunc__: pass a ufunc and a method's name.");
    nb::object function = checked(PyObject_GetItem(functions_of_ufuncs.ptr(), values[0]));
    if (!PyUnicode_Check(values[1]) ||
        PyUnicode_CompareWithASCIIString(values[1], "__call__") != 0) {
      function = checked(PyObject_GetAttr(function.ptr(), values[1]));
    }
    return PyObject_Vectorcall(function.ptr(), values + 2, static_cast<std::size_t>(count - 2),
                               keywords);
  });
}

void deallocate(PyObject* self) {
  auto* function = reinterpret_cast<Function*>(self);
  PyTypeObject* type = Py_TYPE(self);
  Py_XDECREF(function->attributes);
  delete function->rule;
  PyObject_Free(self);
  Py_DECREF(reinterpret_cast<PyObject*>(type));
}

PyObject* bind_method(PyObject* self, PyObject* instance, PyObject* /*type*/) {
  if (instance == nullptr || instance == Py_None) return Py_NewRef(self);
  return PyObject_CallFunctionObjArgs(bind_to_instance.ptr(), self, instance, nullptr);
}

PyTypeObject* make_function_type(const char* name, bool is_method) {
  static std::array members{
      PyMemberDef{"__vectorcalloffset__", T_PYSSIZET, offsetof(Function, call), READONLY, nullptr},
      PyMemberDef{"__dictoffset__", T_PYSSIZET, offsetof(Function, attributes), READONLY, nullptr},
      PyMemberDef{},
  };
  static std::array properties{
      PyGetSetDef{"__dict__", PyObject_GenericGetDict, nullptr, nullptr, nullptr}, PyGetSetDef{}};
  Slots slots{slot(Py_tp_dealloc, deallocate), slot(Py_tp_call, PyVectorcall_Call),
              slot(Py_tp_members, members.data()), slot(Py_tp_getset, properties.data())};
  if (is_method) slots.push_back(slot(Py_tp_descr_get, bind_method));
  slots.push_back({});
  const auto flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION |
                     Py_TPFLAGS_HAVE_VECTORCALL | (is_method ? Py_TPFLAGS_METHOD_DESCRIPTOR : 0);
  PyType_Spec spec{name, sizeof(Function), 0, static_cast<unsigned>(flags), slots.data()};
  return reinterpret_cast<PyTypeObject*>(checked(PyType_FromSpec(&spec)).release().ptr());
}

nb::object make_function(const std::string& name, nb::object in_numpy, nb::object natively,
                         const std::string& measure, double weight, std::size_t out_position,
                         bool takes_out, bool is_reported, bool is_method) {
  nb::object object = checked(PyType_GenericAlloc(is_method ? method_type : function_type, 0));
  auto* function = reinterpret_cast<Function*>(object.ptr());
  function->call = call_function;
  function->rule =
      new Rule{name,   std::move(in_numpy), std::move(natively), measure_named(measure),
               weight, out_position,        takes_out,           is_reported};
  return object;
}

nb::object make_array_ufunc(nb::handle functions) {
  functions_of_ufuncs = functions.inc_ref();
  // The cast through void* is how CPython takes functions of other signatures.
  static PyMethodDef definition{"__array_ufunc__",
                                reinterpret_cast<PyCFunction>(reinterpret_cast<void*>(array_ufunc)),
                                METH_FASTCALL | METH_KEYWORDS, nullptr};
  return checked(PyDescr_NewMethod(handle_type, &definition));
}

}  // namespace

void bind_functions(nb::module_& module) {
  function_type = make_function_type("breakeven.numpy.function", false);
  method_type = make_function_type("breakeven.numpy.method", true);
  bind_to_instance = nb::object(nb::module_::import_("types").attr("MethodType")).release();
  module.attr("Function") = nb::handle(function_type);
  module.attr("Method") = nb::handle(method_type);
  module.def("make_function", make_function, nb::arg(), nb::arg(), nb::arg().none(), nb::arg(),
             nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg());
  module.def("make_array_ufunc", make_array_ufunc);
}

}  // namespace breakeven::python::numpy
