// Paths from any library that speaks Arrow's PyCapsule interface.

#include <cstdint>
#include <string>
#include <utility>

#include "arrow.hpp"
#include "breakeven/errors.hpp"
#include "breakeven/interop.hpp"
#include "interpreter.hpp"
#include "paths_batch.hpp"

namespace breakeven::python {
namespace {

template <class Struct>
void release(void* resource) {
  const std::unique_ptr<Struct> owned(static_cast<Struct*>(resource));
  if (owned->release != nullptr) owned->release(owned.get());
}

/// Returns an empty struct for the producer to fill.
template <class Struct>
std::shared_ptr<Struct> make_struct() {
  auto* value = new Struct{};
  return {python_owner(value, release<Struct>), value};
}

template <class Struct>
std::shared_ptr<Struct> take_struct(nb::handle capsule, const char* name) {
  auto* source = static_cast<Struct*>(PyCapsule_GetPointer(capsule.ptr(), name));
  if (source == nullptr) throw nb::python_error();
  if (source->release == nullptr) raise(PyExc_ValueError, "the Arrow data was used already.");
  std::shared_ptr<Struct> taken = make_struct<Struct>();
  *taken = *source;
  source->release = nullptr;
  return taken;
}

struct Column {
  std::shared_ptr<ArrowSchema> schema;
  std::vector<std::shared_ptr<ArrowArray>> chunks;
};

Column import_array(nb::handle capsules) {
  return {take_struct<ArrowSchema>(capsules[0], "arrow_schema"),
          {take_struct<ArrowArray>(capsules[1], "arrow_array")}};
}

Column import_stream(std::string_view operation, nb::handle capsule) {
  const auto stream = take_struct<ArrowArrayStream>(capsule, "arrow_array_stream");
  const auto check = [&](int error_number) {
    if (error_number == 0) return;
    const char* cause = stream->get_last_error(stream.get());
    throw OSError(message(operation, std::string("the Arrow stream failed: ") +
                                         (cause != nullptr ? cause : "no cause given")));
  };
  Column column{make_struct<ArrowSchema>(), {}};
  check(stream->get_schema(stream.get(), column.schema.get()));
  while (true) {
    auto chunk = make_struct<ArrowArray>();
    check(stream->get_next(stream.get(), chunk.get()));
    if (chunk->release == nullptr) return column;
    column.chunks.push_back(std::move(chunk));
  }
}

std::optional<Column> import_column(std::string_view operation, nb::handle object) {
  const bool is_array = nb::hasattr(object, "__arrow_c_array__");
  if (!is_array && !nb::hasattr(object, "__arrow_c_stream__")) return {};
  nb::object exported;
  try {
    exported = object.attr(is_array ? "__arrow_c_array__" : "__arrow_c_stream__")();
  } catch (const nb::python_error& refusal) {
    // pandas needs pyarrow for this, and that has no type for Path objects or surrogates.
    if (refusal.matches(PyExc_Exception) && nb::hasattr(object, "__iter__")) return {};
    throw;
  }
  Column column = is_array ? import_array(exported) : import_stream(operation, exported);
  // polars exports Python objects as their addresses, which are binary of a fixed width.
  if (std::string_view(column.schema->format).starts_with("w:")) return {};
  std::erase_if(column.chunks, [](const auto& chunk) { return chunk->length == 0; });
  return column;
}

/// Returns the elements of an array's second buffer, from its first element on.
template <class Element>
const Element* elements(const ArrowArray& array) {
  return static_cast<const Element*>(array.buffers[1]) + array.offset;
}

bool may_have_nulls(const ArrowArray& array) {
  return array.null_count != 0 && array.buffers[0] != nullptr;
}

bool is_null(const ArrowArray& array, std::int64_t position) {
  if (!may_have_nulls(array)) return false;
  const std::int64_t bit = array.offset + position;
  return (static_cast<const std::uint8_t*>(array.buffers[0])[bit / 8] >> (bit % 8) & 1) == 0;
}

template <class Offset>
std::string_view packed_at(const ArrowArray& array, std::int64_t position) {
  const Offset* offsets = elements<Offset>(array) + position;
  return {static_cast<const char*>(array.buffers[2]) + offsets[0],
          static_cast<std::size_t>(offsets[1] - offsets[0])};
}

std::string_view view_at(const ArrowArray& array, std::int64_t position) {
  const ArrowView& view = elements<ArrowView>(array)[position];
  const char* start = view.length <= ArrowView::kLongestInline
                          ? reinterpret_cast<const char*>(&view) + sizeof(view.length)
                          : static_cast<const char*>(array.buffers[2 + view.buffer]) + view.offset;
  return {start, static_cast<std::size_t>(view.length)};
}

template <class Code>
std::int64_t code_at(const ArrowArray& array, std::int64_t position) {
  return static_cast<std::int64_t>(elements<Code>(array)[position]);
}

using TextReader = std::string_view (*)(const ArrowArray&, std::int64_t);
using CodeReader = std::int64_t (*)(const ArrowArray&, std::int64_t);

[[noreturn]] void refuse_format(std::string_view operation, std::string_view format) {
  throw TypeError(message(operation, "Arrow data must be strings or binary, but has the format \"" +
                                         std::string(format) + "\"." +
                                         (format == "+s" ? " Pass one column." : "")));
}

[[noreturn]] void refuse_null(std::string_view operation, std::size_t position) {
  throw ValueError(message(operation, "path " + std::to_string(position) +
                                          " is null. Drop the nulls, or fill them with \"\"."));
}

TextReader text_reader(std::string_view operation, std::string_view format) {
  if (format == "u" || format == "z") return packed_at<std::int32_t>;
  if (format == "U" || format == "Z") return packed_at<std::int64_t>;
  if (format == "vu" || format == "vz") return view_at;
  if (format == "n") refuse_null(operation, 0);
  refuse_format(operation, format);
}

CodeReader code_reader(std::string_view operation, std::string_view format) {
  if (format == "c") return code_at<std::int8_t>;
  if (format == "C") return code_at<std::uint8_t>;
  if (format == "s") return code_at<std::int16_t>;
  if (format == "S") return code_at<std::uint16_t>;
  if (format == "i") return code_at<std::int32_t>;
  if (format == "I") return code_at<std::uint32_t>;
  if (format == "l" || format == "L") return code_at<std::int64_t>;
  refuse_format(operation, format);
}

Array wrap_buffer(const void* data, DType dtype, std::int64_t count, std::shared_ptr<void> owner) {
  return wrap({.data = const_cast<void*>(data),
               .dtype = dtype,
               .shape = {count},
               .strides = {1},
               .writable = false,
               .owner = std::move(owner)});
}

/// Shares a chunk's buffers, unless it is a slice that would drag much of its parent to a GPU.
template <class Offset>
std::optional<paths::PackedPaths> pack(const std::shared_ptr<ArrowArray>& chunk) {
  const Offset* offsets = elements<Offset>(*chunk);
  const std::int64_t end = offsets[chunk->length];
  if (may_have_nulls(*chunk) || offsets[0] >= end / 2) return {};
  return paths::PackedPaths{wrap_buffer(chunk->buffers[2], DType::uint8, end, chunk),
                            wrap_buffer(offsets, dtype_of<Offset>(), chunk->length + 1, chunk)};
}

void append_views(std::string_view operation, const ArrowSchema& schema, const ArrowArray& chunk,
                  std::vector<std::string_view>& views) {
  const bool is_coded = schema.dictionary != nullptr;
  const TextReader text_at =
      text_reader(operation, (is_coded ? *schema.dictionary : schema).format);
  const CodeReader row_at = is_coded ? code_reader(operation, schema.format) : nullptr;
  const ArrowArray& texts = is_coded ? *chunk.dictionary : chunk;
  for (std::int64_t position = 0; position < chunk.length; ++position) {
    if (is_null(chunk, position)) refuse_null(operation, views.size());
    const std::int64_t row = is_coded ? row_at(chunk, position) : position;
    if (row < 0 || row >= texts.length || is_null(texts, row)) refuse_null(operation, views.size());
    views.push_back(text_at(texts, row));
  }
}

}  // namespace

std::optional<PathBatch> read_arrow(std::string_view operation, nb::handle object, bool may_pack) {
  const std::optional<Column> column = import_column(operation, object);
  if (!column) return {};
  PathBatch batch;
  if (may_pack && column->chunks.size() == 1) {
    const std::string_view format = column->schema->format;
    if (format == "u" || format == "z") batch.packed = pack<std::int32_t>(column->chunks[0]);
    if (format == "U" || format == "Z") batch.packed = pack<std::int64_t>(column->chunks[0]);
    if (batch.packed) return batch;
  }
  std::int64_t count = 0;
  for (const auto& chunk : column->chunks) count += chunk->length;
  batch.views.reserve(static_cast<std::size_t>(count));
  for (const auto& chunk : column->chunks) {
    append_views(operation, *column->schema, *chunk, batch.views);
    batch.owners.push_back(chunk);
  }
  return batch;
}

}  // namespace breakeven::python
