#include "breakeven/creation.hpp"

#include <vector>

#include "arguments.hpp"
#include "breakeven/errors.hpp"
#include "breakeven/views.hpp"
#include "conversion.hpp"
#include "devices.hpp"
#include "dtypes.hpp"
#include "module.hpp"

namespace breakeven::python {
namespace {

/// A diagonal beyond 64 bits misses every matrix, as the last ones within them do.
std::int64_t to_diagonal(std::string_view operation, nb::handle object) {
  int overflow = 0;
  if (PyLong_Check(object.ptr())) PyLong_AsLongLongAndOverflow(object.ptr(), &overflow);
  return overflow != 0 ? overflow * INT64_MAX : to_integer(operation, "k", object);
}

using namespace nb::literals;
using Maker = Array (*)(const Shape&, DType, std::optional<Device>);

Request read_request(std::string_view operation, nb::handle dtype, nb::handle device,
                     nb::handle copy = nb::none()) {
  return {operation, to_optional_dtype(operation, dtype), to_optional_device(operation, device),
          to_copy_flag(operation, copy)};
}

/// Fills what the caller of a `*_like` function left open from its `model`.
Request like(const Array& model, Request request) {
  if (!request.dtype) request.dtype = model.dtype();
  if (!request.device && !scoped_device() && !model.device().is_auto()) {
    request.device = model.device();
  }
  return request;
}

/// Keeps the identity of an array that needs no change.
nb::object convert_object(nb::handle object, const Request& request) {
  if (is_array(object) && satisfies(array_in(object), request)) return nb::borrow(object);
  return nb::cast(convert(object, request));
}

nb::object cast(nb::handle x, nb::handle dtype, nb::handle copy, nb::handle device) {
  Request request{"astype", to_dtype("astype", dtype), to_optional_device("astype", device)};
  if (to_flag("astype", "copy", copy)) request.copy = true;
  return convert_object(x, request);
}

Array fill(const Shape& shape, nb::handle value, const Request& request) {
  if (const auto number = exact_number(value)) {
    return full(shape, *number, request.dtype, request.device);
  }
  const Array source = to_array(request.operation, value, Device());
  Array result = empty(shape, request.dtype.value_or(source.dtype()), request.device);
  const UseDevice scope(result.device());
  result.set({Ellipsis()}, source);
  return result;
}

std::vector<Array> read_arrays(std::string_view operation, nb::handle sequence) {
  if (PySequence_Check(sequence.ptr()) == 0) {
    throw TypeError(message(
        operation, "expected a list or tuple of arrays, not " + class_name(sequence) + "."));
  }
  std::vector<Array> arrays;
  for (const nb::handle item : sequence) arrays.push_back(to_array(operation, item, Device()));
  return arrays;
}

/// Defines a function with `leading` parameters, then the keywords dtype and device.
template <class Function, class... Leading>
void define_creator(nb::module_& module, const char* name, const char* summary, Function function,
                    const Leading&... leading) {
  module.def(name, std::move(function), leading..., nb::kw_only(), "dtype"_a = nb::none(),
             "device"_a = nb::none(), summary);
}

void define_maker(nb::module_& module, const char* name, const char* like_name, Maker make,
                  const char* summary) {
  define_creator(
      module, name, summary,
      [name, make](nb::handle shape, nb::handle dtype, nb::handle device) {
        const Request request = read_request(name, dtype, device);
        return make(to_integers(name, "shape", shape), request.dtype.value_or(DType::float64),
                    request.device);
      },
      "shape"_a);
  define_creator(
      module, like_name, summary,
      [like_name, make](nb::handle x, nb::handle dtype, nb::handle device) {
        const Array model = to_array(like_name, x);
        const Request request = like(model, read_request(like_name, dtype, device));
        return make(model.shape(), request.dtype.value_or(model.dtype()), request.device);
      },
      nb::arg());
}

void bind_conversions(nb::module_& module) {
  module.def(
      "asarray",
      [](nb::handle object, nb::handle dtype, nb::handle device, nb::handle copy) {
        return convert_object(object, read_request("asarray", dtype, device, copy));
      },
      nb::arg().none(), nb::kw_only(), "dtype"_a = nb::none(), "device"_a = nb::none(),
      "copy"_a = nb::none(),
      "An array from numbers, nested sequences, a buffer or another library's array.\n\n"
      "Another library's memory is copied, unless copy=False, which shares it.");
  module.def("astype", cast, nb::arg(), nb::arg().none(), nb::kw_only(), "copy"_a = true,
             "device"_a = nb::none(),
             "x cast to a dtype; with copy=False, x itself if nothing changes.");
  add_method(
      "astype",
      [](Self self, nb::handle dtype, nb::handle copy, nb::handle device) {
        return cast(self.object, dtype, copy, device);
      },
      "dtype"_a.none(), nb::kw_only(), "copy"_a = true, "device"_a = nb::none(),
      "See breakeven.astype.");
  add_method(
      "copy", [](Self self) { return copy(self.array()); }, "New elements equal to these.");
  add_method(
      "to_device",
      [](Self self, nb::handle device, nb::handle stream) {
        if (!stream.is_none()) {
          throw ValueError("to_device: stream must be None, not " + short_repr(stream) + ".");
        }
        return convert_object(self.object,
                              {.operation = "to_device", .device = to_device("to_device", device)});
      },
      nb::arg().none(), nb::kw_only(), "stream"_a = nb::none(),
      "This array if it belongs to the device, else a copy that does.");
  module.def("_from_bytes",
             [](const nb::bytes& data, nb::handle dtype, nb::handle shape, nb::handle device) {
               const DType type = to_dtype("unpickle", dtype);
               const auto count = static_cast<std::int64_t>(data.size()) / item_size(type);
               return reshape(asarray(data.data(), type, {count}, to_device("unpickle", device)),
                              to_integers("unpickle", "shape", shape));
             });
}

void bind_fills(nb::module_& module) {
  define_maker(module, "zeros", "zeros_like", zeros, "An array of zeros.");
  define_maker(module, "ones", "ones_like", ones, "An array of ones.");
  define_maker(module, "empty", "empty_like", empty, "An array whose elements are unspecified.");
  define_creator(
      module, "full", "An array of one value.",
      [](nb::handle shape, nb::handle value, nb::handle dtype, nb::handle device) {
        return fill(to_integers("full", "shape", shape), value,
                    read_request("full", dtype, device));
      },
      "shape"_a, "fill_value"_a);
  define_creator(
      module, "full_like", "An array of one value.",
      [](nb::handle x, nb::handle value, nb::handle dtype, nb::handle device) {
        const Array model = to_array("full_like", x);
        return fill(model.shape(), value, like(model, read_request("full_like", dtype, device)));
      },
      nb::arg(), "fill_value"_a);
}

void bind_patterns(nb::module_& module) {
  define_creator(
      module, "arange", "Counts from start, or from 0, up to but not including stop.",
      [](nb::handle start, nb::handle stop, nb::handle step, nb::handle dtype, nb::handle device) {
        const Request request = read_request("arange", dtype, device);
        const Scalar first = to_scalar("arange", start);
        return arange(stop.is_none() ? Scalar(0) : first,
                      stop.is_none() ? first : to_scalar("arange", stop), to_scalar("arange", step),
                      request.dtype, request.device);
      },
      nb::arg(), "stop"_a = nb::none(), "step"_a = 1);
  module.def(
      "linspace",
      [](nb::handle start, nb::handle stop, nb::handle count, nb::handle dtype, nb::handle device,
         nb::handle endpoint) {
        const Request request = read_request("linspace", dtype, device);
        return linspace(to_scalar("linspace", start), to_scalar("linspace", stop),
                        to_integer("linspace", "num", count),
                        to_flag("linspace", "endpoint", endpoint), request.dtype, request.device);
      },
      nb::arg(), nb::arg(), "num"_a, nb::kw_only(), "dtype"_a = nb::none(), "device"_a = nb::none(),
      "endpoint"_a = true, "num evenly spaced numbers from start to stop.");
  module.def(
      "eye",
      [](nb::handle rows, nb::handle columns, nb::handle diagonal, nb::handle dtype,
         nb::handle device) {
        const Request request = read_request("eye", dtype, device);
        const std::int64_t row_count = to_integer("eye", "n_rows", rows);
        return eye(row_count, columns.is_none() ? row_count : to_integer("eye", "n_cols", columns),
                   to_diagonal("eye", diagonal), request.dtype.value_or(DType::float64),
                   request.device);
      },
      nb::arg(), nb::arg() = nb::none(), nb::kw_only(), "k"_a = 0, "dtype"_a = nb::none(),
      "device"_a = nb::none(), "A matrix with ones on the k-th diagonal above the main one.");
  module.def(
      "tril",
      [](nb::handle x, nb::handle k) { return tril(to_array("tril", x), to_diagonal("tril", k)); },
      nb::arg(), nb::kw_only(), "k"_a = 0,
      "x with zeros above the k-th diagonal of its last two axes.");
  module.def(
      "triu",
      [](nb::handle x, nb::handle k) { return triu(to_array("triu", x), to_diagonal("triu", k)); },
      nb::arg(), nb::kw_only(), "k"_a = 0,
      "x with zeros below the k-th diagonal of its last two axes.");
}

void bind_joins(nb::module_& module) {
  module.def(
      "concat",
      [](nb::handle sequence, nb::handle axis) {
        std::vector<Array> arrays = read_arrays("concat", sequence);
        if (!axis.is_none()) return concat(arrays, to_integer("concat", "axis", axis));
        for (Array& array : arrays) array = reshape(array, {array.size()});
        return concat(arrays);
      },
      nb::arg(), nb::kw_only(), "axis"_a.none() = 0,
      "Joins arrays along an existing axis; axis=None flattens them first.");
  module.def(
      "stack",
      [](nb::handle sequence, nb::handle axis) {
        return stack(read_arrays("stack", sequence), to_integer("stack", "axis", axis));
      },
      nb::arg(), nb::kw_only(), "axis"_a = 0, "Joins arrays of one shape along a new axis.");
}

}  // namespace

void bind_creation(nb::module_& module) {
  bind_conversions(module);
  bind_fills(module);
  bind_patterns(module);
  bind_joins(module);
}

}  // namespace breakeven::python
