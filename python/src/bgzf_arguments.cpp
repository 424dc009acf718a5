#include "bgzf_arguments.hpp"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>

#include <algorithm>
#include <utility>

#include "arguments.hpp"
#include "devices.hpp"
#include "interpreter.hpp"

namespace breakeven::python {
namespace {

/// A Python object that the library may copy, drop and call back while it does not hold the GIL.
class Callback {
 public:
  explicit Callback(nb::handle function)
      : function_(function), owner_(python_owner(function.inc_ref().ptr(), [](void* object) {
          Py_DECREF(static_cast<PyObject*>(object));
        })) {}

  template <class Body>
  void with_gil(const Body& body) const {
    call_with_gil([&] { body(function_); });
  }

 private:
  nb::handle function_;
  std::shared_ptr<void> owner_;
};

bool is_path(nb::handle object) {
  return nb::isinstance<nb::str>(object) || nb::isinstance<nb::bytes>(object) ||
         nb::hasattr(object.type(), "__fspath__");
}

int to_small_integer(std::string_view operation, const char* parameter, nb::handle object,
                     int default_value) {
  const std::int64_t value =
      to_optional_integer(operation, parameter, object).value_or(default_value);
  if (!std::in_range<int>(value)) {
    throw ValueError(message(
        operation, std::string(parameter) + " " + std::to_string(value) + " is out of range."));
  }
  return static_cast<int>(value);
}

nb::object option(const nb::kwargs& options, const char* name) {
  return options.contains(name) ? nb::object(options[name]) : nb::none();
}

std::optional<std::filesystem::path> to_index(std::string_view operation, nb::handle object) {
  if (object.is_none()) return {};
  return to_path(operation, "index", object);
}

}  // namespace

BorrowedBytes::BorrowedBytes(std::string_view operation, nb::handle object, bool writable) {
  if (PyObject_GetBuffer(object.ptr(), &buffer_, writable ? PyBUF_WRITABLE : PyBUF_SIMPLE) == 0) {
    return;
  }
  nb::python_error refusal;
  if (!refusal.matches(PyExc_TypeError) && !refusal.matches(PyExc_BufferError) &&
      !refusal.matches(PyExc_ValueError)) {
    throw std::move(refusal);
  }
  throw TypeError(message(operation, std::string("expected a ") + (writable ? "writable, " : "") +
                                         "contiguous bytes-like object, not " + class_name(object) +
                                         " " + short_repr(object) + "."));
}

nb::bytes to_bytes(std::span<const std::uint8_t> content) {
  return nb::steal<nb::bytes>(
      checked(PyBytes_FromStringAndSize(reinterpret_cast<const char*>(content.data()),
                                        static_cast<Py_ssize_t>(content.size())))
          .release());
}

std::optional<std::int64_t> to_optional_integer(std::string_view operation, const char* parameter,
                                                nb::handle object) {
  if (object.is_none()) return {};
  return to_integer(operation, parameter, object);
}

std::uint64_t to_virtual_offset(std::string_view operation, const char* parameter,
                                nb::handle object) {
  const std::int64_t offset = to_integer(operation, parameter, object);
  if (offset < 0) {
    throw ValueError(message(operation, std::string(parameter) + " must not be negative, but is " +
                                            std::to_string(offset) + "."));
  }
  return static_cast<std::uint64_t>(offset);
}

std::filesystem::path to_path(std::string_view operation, const char* parameter,
                              nb::handle object) {
  if (std::filesystem::path path; nb::try_cast(object, path)) return path;
  throw TypeError(message(
      operation, std::string(parameter) + " must be a path, not " + short_repr(object) + "."));
}

bgzf::Input to_input(std::string_view operation, nb::handle object) {
  if (is_path(object)) return to_path(operation, "file", object);
  bgzf::Source source;
  source.name = nb::cast<std::string>(object.attr("name"));
  source.read = [operation, read = Callback(object.attr("read"))](std::span<std::uint8_t> target) {
    std::size_t size_bytes = 0;
    read.with_gil([&](nb::handle function) {
      const BorrowedBytes got(operation, function(target.size()));
      if (got.span().size() > target.size()) {
        throw OSError(message(operation, "the file's read() gave more bytes than were asked for."));
      }
      std::ranges::copy(got.span(), target.begin());
      size_bytes = got.span().size();
    });
    return size_bytes;
  };
  if (nb::cast<bool>(object.attr("can_seek"))) {
    source.seek = [seek = Callback(object.attr("seek"))](std::int64_t offset) {
      seek.with_gil([&](nb::handle function) { function(offset); });
    };
  }
  return source;
}

bgzf::Output to_output(std::string_view operation, nb::handle object) {
  if (is_path(object)) return to_path(operation, "file", object);
  bgzf::Sink sink;
  sink.name = nb::cast<std::string>(object.attr("name"));
  sink.start_offset = nb::cast<std::int64_t>(object.attr("start_offset"));
  sink.write = [write = Callback(object.attr("write"))](std::span<const std::uint8_t> packed) {
    write.with_gil([&](nb::handle function) { function(to_bytes(packed)); });
  };
  return sink;
}

bgzf::ReadOptions to_read_options(std::string_view operation, const nb::kwargs& options) {
  const Callback warn(nb::module_::import_("breakeven._bgzf_streams").attr("warn"));
  return {
      .device = to_optional_device(operation, option(options, "device")),
      .max_bytes = to_optional_integer(operation, "max_bytes", option(options, "max_bytes")),
      .threads = to_small_integer(operation, "threads", option(options, "threads"), 0),
      .index = to_index(operation, option(options, "index")),
      .on_warning =
          [warn](const std::string& text) {
            warn.with_gil([&](nb::handle function) { function(to_text(text)); });
          },
  };
}

bgzf::WriteOptions to_write_options(std::string_view operation, const nb::kwargs& options) {
  const auto flag = [&](const char* name) {
    return options.contains(name) && to_flag(operation, name, options[name]);
  };
  return {
      .level = to_small_integer(operation, "level", option(options, "level"), -1),
      .threads = to_small_integer(operation, "threads", option(options, "threads"), 0),
      .binary = flag("binary"),
      .append = flag("append"),
      .index = to_index(operation, option(options, "index")),
  };
}

}  // namespace breakeven::python
