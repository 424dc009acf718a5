// What the package `breakeven.bgzf` is built on.

#include <algorithm>
#include <mutex>
#include <optional>
#include <utility>

#include "arguments.hpp"
#include "bgzf_arguments.hpp"
#include "conversion.hpp"
#include "core/blocking.hpp"
#include "module.hpp"

namespace breakeven::python {
namespace {

using namespace nb::literals;

constexpr std::string_view kFile = "bgzf.open";

/// Lets Python's threads share a reader or writer, which serves one at a time, until it is closed.
template <class Stream>
class Shared {
 public:
  explicit Shared(Stream stream) : stream_(std::move(stream)) {}

  template <class Body>
  auto use(const Body& body) {
    const Turn turn(*this);
    if (!stream_) throw ValueError(message(kFile, "I/O operation on closed file."));
    return body(*stream_);
  }

  void drop() {
    const Turn turn(*this);
    const detail::BlockingScope blocking;
    stream_.reset();
  }

 private:
  class Turn {
   public:
    explicit Turn(Shared& shared) : shared_(shared) {
      if (!shared.mutex_.try_lock()) {
        // The holder may need the GIL to finish. Inside a callback, a scope would not release it.
        std::optional<nb::gil_scoped_release> released;
        if (detail::is_in_blocking_scope()) released.emplace();
        const detail::BlockingScope blocking;
        shared.mutex_.lock();
      }
      if (std::exchange(shared.is_busy_, true)) {
        shared.mutex_.unlock();
        raise(PyExc_RuntimeError, message(kFile, "the file was used from inside its own call."));
      }
    }
    ~Turn() {
      shared_.is_busy_ = false;
      shared_.mutex_.unlock();
    }
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;

   private:
    Shared& shared_;
  };

  std::recursive_mutex mutex_;
  bool is_busy_ = false;
  std::optional<Stream> stream_;
};

using Reader = Shared<bgzf::Reader>;
using Writer = Shared<bgzf::Writer>;

template <class Body>
auto without_gil(const Body& body) {
  const detail::BlockingScope blocking;
  return body();
}

/// Calls `body` with an array, ours or another library's, or else with the object's bytes.
template <class Body>
auto with_data(std::string_view operation, nb::handle data, const Body& body) {
  if (is_array(data)) return body(array_in(data));
  if (!has_host_buffer(data) && nb::hasattr(data.type(), "__dlpack__")) {
    return body(convert(data, {.operation = operation, .copy = false}));
  }
  const BorrowedBytes bytes(operation, data);
  return body(std::span<const std::uint8_t>(bytes.span()));
}

Array read(nb::handle file, nb::handle start, nb::handle stop, nb::handle is_virtual,
           const nb::kwargs& keywords) {
  constexpr std::string_view kRead = "bgzf.read";
  const bgzf::Input input = to_input(kRead, file);
  const bgzf::ReadOptions options = to_read_options(kRead, keywords);
  if (to_flag(kRead, "virtual", is_virtual)) {
    bgzf::VirtualRange range{to_virtual_offset(kRead, "start", start)};
    if (!stop.is_none()) range.stop = to_virtual_offset(kRead, "stop", stop);
    return without_gil([&] { return bgzf::read(input, range, options); });
  }
  const bgzf::PlainRange range{to_integer(kRead, "start", start),
                               to_optional_integer(kRead, "stop", stop)};
  return without_gil([&] {
    const bool is_whole = range.start == 0 && !range.stop;
    return is_whole ? bgzf::read(input, options) : bgzf::read(input, range, options);
  });
}

Array decompress(nb::handle data, const nb::kwargs& keywords) {
  const bgzf::ReadOptions options = to_read_options("bgzf.decompress", keywords);
  return with_data("bgzf.decompress", data, [&](const auto& packed) {
    return without_gil([&] { return bgzf::decompress(packed, options); });
  });
}

nb::bytes compress(nb::handle data, const nb::kwargs& keywords) {
  const bgzf::WriteOptions options = to_write_options("bgzf.compress", keywords);
  return to_bytes(with_data("bgzf.compress", data, [&](const auto& plain) {
    return without_gil([&] { return bgzf::compress(plain, options); });
  }));
}

void write_index(nb::handle file, nb::handle index) {
  constexpr std::string_view kWriteIndex = "bgzf.write_index";
  const bgzf::Input input = to_input(kWriteIndex, file);
  const std::filesystem::path path = to_path(kWriteIndex, "index", index);
  const bgzf::ReadOptions options = to_read_options(kWriteIndex, nb::kwargs());
  without_gil([&] { bgzf::write_index(input, path, options); });
}

void bind_chunks(nb::module_& module) {
  constexpr std::string_view kChunks = "bgzf.chunks";
  nb::class_<bgzf::ChunkReader>(module, "_BgzfChunks")
      .def(
          "__init__",
          [kChunks](bgzf::ChunkReader* self, nb::handle file, nb::handle size_bytes,
                    nb::handle whole_lines, const nb::kwargs& keywords) {
            new (self) bgzf::ChunkReader(to_input(kChunks, file),
                                         {to_optional_integer(kChunks, "size_bytes", size_bytes),
                                          to_flag(kChunks, "whole_lines", whole_lines)},
                                         to_read_options(kChunks, keywords));
          },
          "file"_a, "size_bytes"_a.none(), "whole_lines"_a.none(), "options"_a)
      .def("next", [](bgzf::ChunkReader& self) {
        const std::optional<Array> chunk = without_gil([&] { return self.next(); });
        return chunk ? nb::cast(*chunk) : nb::none();
      });
}

/// Returns a method that takes its turn and calls `member`.
template <class Stream, class Member>
auto method(Member member) {
  return [member](Shared<Stream>& self) {
    return self.use([&](Stream& stream) { return (stream.*member)(); });
  };
}

nb::object read_bytes(bgzf::Reader& reader, std::size_t size) {
  nb::object bytes = checked(PyBytes_FromStringAndSize(nullptr, static_cast<Py_ssize_t>(size)));
  const std::span target(reinterpret_cast<std::uint8_t*>(PyBytes_AsString(bytes.ptr())), size);
  const std::size_t count = reader.read(target);
  return count == size ? bytes : to_bytes(target.first(count));
}

// Reading and writing keep the GIL until the library has to wait: a line takes less time than
// handing the GIL over.
void bind_reader(nb::module_& module) {
  nb::class_<Reader>(module, "_BgzfReader")
      .def("__init__",
           [](Reader* self, nb::handle file, const nb::kwargs& keywords) {
             new (self)
                 Reader(bgzf::Reader(to_input(kFile, file), to_read_options(kFile, keywords)));
           })
      .def("read",
           [](Reader& self, std::size_t size) {
             return self.use([&](bgzf::Reader& reader) { return read_bytes(reader, size); });
           })
      .def("read_some",
           [](Reader& self, std::size_t size) {
             return self.use([&](bgzf::Reader& reader) {
               return read_bytes(reader, size == 0 ? 0 : std::min(size, reader.peek().size()));
             });
           })
      .def(
          "read_into",
          [](Reader& self, nb::handle target) {
            const BorrowedBytes bytes(kFile, target, true);
            return self.use([&](bgzf::Reader& reader) { return reader.read(bytes.span()); });
          },
          "target"_a.none())
      .def("read_line",
           [](Reader& self, std::int64_t size) {
             const std::string line = self.use([&](bgzf::Reader& reader) {
               return reader.read_line(size < 0 ? SIZE_MAX : static_cast<std::size_t>(size));
             });
             return to_bytes({reinterpret_cast<const std::uint8_t*>(line.data()), line.size()});
           })
      .def("peek",
           [](Reader& self, std::size_t size) {
             return self.use([&](bgzf::Reader& reader) {
               const auto bytes = reader.peek();
               return to_bytes(bytes.first(std::min(size, bytes.size())));
             });
           })
      .def("seek",
           [](Reader& self, std::int64_t offset) {
             return self.use([&](bgzf::Reader& reader) { return reader.seek(offset); });
           })
      .def(
          "seek_virtual",
          [](Reader& self, nb::handle offset) {
            const std::uint64_t value = to_virtual_offset(kFile, "a virtual offset", offset);
            self.use([&](bgzf::Reader& reader) { reader.seek_virtual(value); });
          },
          "offset"_a.none())
      .def("can_seek", method<bgzf::Reader>(&bgzf::Reader::can_seek))
      .def("tell", method<bgzf::Reader>(&bgzf::Reader::tell))
      .def("tell_virtual", method<bgzf::Reader>(&bgzf::Reader::tell_virtual))
      .def("drop", &Reader::drop);
}

void bind_writer(nb::module_& module) {
  nb::class_<Writer>(module, "_BgzfWriter")
      .def("__init__",
           [](Writer* self, nb::handle file, const nb::kwargs& keywords) {
             new (self)
                 Writer(bgzf::Writer(to_output(kFile, file), to_write_options(kFile, keywords)));
           })
      .def(
          "write",
          [](Writer& self, nb::handle data) {
            const BorrowedBytes bytes(kFile, data);
            self.use([&](bgzf::Writer& writer) { writer.write(bytes.span()); });
            return bytes.span().size();
          },
          "data"_a.none())
      .def("flush", method<bgzf::Writer>(&bgzf::Writer::flush))
      .def("tell", method<bgzf::Writer>(&bgzf::Writer::tell))
      .def("tell_virtual", method<bgzf::Writer>(&bgzf::Writer::tell_virtual))
      .def("finish", method<bgzf::Writer>(&bgzf::Writer::close))
      .def("drop", &Writer::drop);
}

}  // namespace

void bind_bgzf(nb::module_& module) {
  module.def("_bgzf_read", read, "file"_a, "start"_a.none(), "stop"_a.none(), "virtual"_a.none(),
             "options"_a);
  module.def("_bgzf_decompress", decompress, "data"_a.none(), "options"_a);
  module.def("_bgzf_compress", compress, "data"_a.none(), "options"_a);
  module.def("_bgzf_write_index", write_index, "file"_a, "index"_a.none());
  module.def(
      "_bgzf_line_offsets",
      [](nb::handle text) { return bgzf::line_offsets(to_array("bgzf.line_offsets", text)); },
      "text"_a.none());
  module.def(
      "_bgzf_line_numbers",
      [](nb::handle text) { return bgzf::line_numbers(to_array("bgzf.line_numbers", text)); },
      "text"_a.none());
  bind_chunks(module);
  bind_reader(module);
  bind_writer(module);
}

}  // namespace breakeven::python
