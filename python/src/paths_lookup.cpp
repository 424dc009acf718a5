// `Index.lookup`, `lookup_async`, `in` and `len`. The library releases the GIL for large batches.

#include <array>
#include <cerrno>
#include <cstring>
#include <utility>

#include "arguments.hpp"
#include "conversion.hpp"
#include "devices.hpp"
#include "paths.hpp"
#include "paths_batch.hpp"
#include "small_inputs.hpp"

namespace breakeven::python {
namespace {

using namespace nb::literals;

constexpr std::string_view kLookup = "paths.lookup";

const paths::Index& index_in(PyObject* self) {
  if (!nb::inst_ready(self)) throw TypeError("paths.Index: this object holds no index.");
  return *nb::inst_ptr<paths::Index>(self);
}

/// Reads an array of any library where it lies.
Array borrow_array(nb::handle object) {
  if (is_array(object)) return array_in(object);
  if (auto copied = copy_small_input(object.ptr(), {}, kMostBytesNotWorthALoan)) {
    return std::move(*copied);
  }
  if (is_nested(object)) return to_array(kLookup, object);
  return convert(object, {.operation = kLookup, .copy = false});
}

Array borrow_text(nb::handle object) {
  if (PyUnicode_Check(object.ptr()) || PyList_Check(object.ptr())) {
    throw TypeError(message(kLookup, "with offsets the paths must be bytes or a uint8 array, not " +
                                         class_name(object) + "."));
  }
  if (is_array(object) || !has_host_buffer(object)) return borrow_array(object);
  if (auto copied = copy_small_input(object.ptr(), {}, kMostBytesNotWorthALoan);
      copied && copied->dtype() == DType::uint8) {
    return std::move(*copied);
  }
  ForeignMemory memory = borrow_buffer(kLookup, object);
  // Arrow's buffers call their bytes signed.
  if (memory.view.dtype == DType::int8) memory.view.dtype = DType::uint8;
  return adopt(std::move(memory), {.operation = kLookup, .copy = false});
}

struct Arguments {
  PyObject* paths = nullptr;
  PyObject* follow_symlinks = nullptr;
  PyObject* offsets = Py_None;
  PyObject* device = Py_None;
};

PyObject*& keyword_target(Arguments& arguments, PyObject* name) {
  const std::string_view text = bytes_in_place(name).value_or("");
  if (text == "follow_symlinks" && !arguments.follow_symlinks) return arguments.follow_symlinks;
  if (text == "paths" && !arguments.paths) return arguments.paths;
  if (text == "offsets") return arguments.offsets;
  if (text == "device") return arguments.device;
  throw TypeError(
      message(kLookup, "the argument " + short_repr(name) + " is unknown, or given twice."));
}

Arguments read_arguments(PyObject* const* values, Py_ssize_t positional_count, PyObject* names) {
  Arguments arguments;
  if (positional_count > 0) arguments.paths = values[0];
  if (positional_count > 1) arguments.follow_symlinks = values[1];
  const Py_ssize_t name_count = names != nullptr ? PyTuple_Size(names) : 0;
  for (Py_ssize_t position = 0; position < name_count; ++position) {
    keyword_target(arguments, PyTuple_GetItem(names, position)) =
        values[positional_count + position];
  }
  if (positional_count > 2 || arguments.paths == nullptr) {
    throw TypeError(message(
        kLookup, "the arguments are (paths, follow_symlinks=True, *, offsets=None, device=None)."));
  }
  return arguments;
}

PyObject* lookup_any(const paths::Index& index, const Arguments& arguments) {
  const paths::LookupOptions options{
      .follow_symlinks = arguments.follow_symlinks == nullptr ||
                         to_flag(kLookup, "follow_symlinks", arguments.follow_symlinks),
      .device = to_optional_device(kLookup, arguments.device)};
  if (arguments.offsets != Py_None) {
    const paths::PackedPaths packed{borrow_text(arguments.paths), borrow_array(arguments.offsets)};
    return new_array_object(index.lookup(packed, options));
  }
  if (is_one_path(arguments.paths)) {
    const PathText path(kLookup, arguments.paths);
    return PyLong_FromLongLong(index.lookup(path.view(), options.follow_symlinks));
  }
  const PathBatch batch = read_batch(kLookup, arguments.paths, true);
  return new_array_object(batch.packed ? index.lookup(*batch.packed, options)
                                       : index.lookup(batch.views, options));
}

PyObject* lookup(PyObject* self, PyObject* const* values, Py_ssize_t positional_count,
                 PyObject* names) {
  return guarded([&] {
    const paths::Index& index = index_in(self);
    if (positional_count == 1 && names == nullptr) {
      if (const auto path = bytes_in_place(values[0])) {
        return PyLong_FromLongLong(index.lookup(*path));
      }
    }
    return lookup_any(index, read_arguments(values, positional_count, names));
  });
}

int contains(PyObject* self, PyObject* path) {
  return guarded(
      [&] {
        const paths::Index& index = index_in(self);
        const std::optional<std::string_view> bytes = bytes_in_place(path);
        return static_cast<int>(
            index.lookup(bytes ? *bytes : PathText("paths.Index", path).view()) >= 0);
      },
      -1);
}

Py_ssize_t length(PyObject* self) {
  return guarded([&] { return static_cast<Py_ssize_t>(index_in(self).size()); }, Py_ssize_t{-1});
}

paths::Future start_lookup(const paths::Index& index, nb::handle object, nb::handle follow_symlinks,
                           nb::handle device) {
  constexpr std::string_view kAsync = "paths.lookup_async";
  const paths::LookupOptions options{to_flag(kAsync, "follow_symlinks", follow_symlinks),
                                     to_optional_device(kAsync, device)};
  const PathBatch batch = read_batch(kAsync, object, false);
  return index.lookup_async(batch.views, options);
}

constexpr const char* kLookupDoc =
    "lookup($self, paths, follow_symlinks=True, *, offsets=None, device=None)\n--\n\n"
    "Returns each path's entry id, or minus the errno: an int for one path, and an int64 Array\n"
    "for a batch.\n\n"
    "A batch is an iterable of paths, a NumPy array of strings or an Arrow column. With `offsets`\n"
    "it is bytes on any device, and path i is `paths[offsets[i] : offsets[i + 1]]`.\n"
    "`follow_symlinks` is about the last component; earlier links are always followed.";

}  // namespace

void raise_for_path(int error_number, const PathText& path) {
  // The system's words for this one are about hard links between disks.
  const char* cause =
      error_number == EXDEV ? "The path leaves the indexed tree" : std::strerror(error_number);
  const nb::object error = nb::handle(PyExc_OSError)(error_number, to_name(cause), path.spelling());
  PyErr_SetObject(error.type().ptr(), error.ptr());
  throw nb::python_error();
}

std::int64_t resolve(const paths::Index& index, const PathText& path, bool follow_symlinks) {
  const std::int64_t id = index.lookup(path.view(), follow_symlinks);
  if (id < 0) raise_for_path(static_cast<int>(-id), path);
  return id;
}

PyType_Slot* paths_lookup_slots() {
  static std::array<PyMethodDef, 2> methods{
      PyMethodDef{"lookup", reinterpret_cast<PyCFunction>(reinterpret_cast<void*>(lookup)),
                  METH_FASTCALL | METH_KEYWORDS, kLookupDoc}};
  static std::array<PyType_Slot, 4> slots{PyType_Slot{Py_tp_methods, methods.data()},
                                          slot(Py_sq_contains, contains),
                                          slot(Py_sq_length, length)};
  return slots.data();
}

void bind_paths_lookup(nb::module_& module, IndexClass& index) {
  nb::class_<paths::Future>(module, "Future")
      .def("done", &paths::Future::done)
      .def("wait_for", &paths::Future::wait_for)
      .def("result", &paths::Future::result);
  index.def("_start_lookup", start_lookup, "paths"_a.none(), "follow_symlinks"_a.none(),
            "device"_a.none());
}

}  // namespace breakeven::python
