#include "paths_batch.hpp"

#include <cstdint>
#include <cstring>
#include <string>

#include "array_type.hpp"
#include "breakeven/errors.hpp"
#include "interpreter.hpp"
#include "paths_text.hpp"

namespace breakeven::python {
namespace {

constexpr Py_ssize_t kPrefetchDistance = 16;

/// Returns the bytes of an item that does not hold them as they are, which the batch then keeps.
std::string_view encode_item(std::string_view operation, nb::handle item, PathBatch& batch) {
  if (!is_one_path(item)) {
    throw TypeError(message(operation, "path " + std::to_string(batch.views.size()) +
                                           " must be a str, bytes or os.PathLike, not " +
                                           class_name(item) + " " + short_repr(item) + "."));
  }
  const nb::object& bytes =
      batch.objects.emplace_back(to_name(PathText(operation, item).view(), true));
  return bytes_in_place(bytes.ptr()).value_or("");
}

PathBatch read_iterable(std::string_view operation, nb::handle object) {
  PathBatch batch;
  // Another thread could empty a list, and so free its strings, while the GIL is released.
  PyObject* items = batch.objects.emplace_back(checked(PySequence_Tuple(object.ptr()))).ptr();
  const Py_ssize_t count = PyTuple_Size(items);
  batch.views.reserve(static_cast<std::size_t>(count));
  for (Py_ssize_t position = 0; position < count; ++position) {
    if (position + kPrefetchDistance < count) {
      __builtin_prefetch(PyTuple_GetItem(items, position + kPrefetchDistance));
    }
    PyObject* item = PyTuple_GetItem(items, position);
    const std::optional<std::string_view> bytes = bytes_in_place(item);
    batch.views.push_back(bytes ? *bytes : encode_item(operation, item, batch));
  }
  return batch;
}

/// Returns the memory of a NumPy array of one axis, which the batch keeps.
const Py_buffer& borrow_rows(nb::handle array, PathBatch& batch) {
  auto buffer = std::make_unique<Py_buffer>();
  if (PyObject_GetBuffer(array.ptr(), buffer.get(), PyBUF_STRIDES) != 0) throw nb::python_error();
  const Py_buffer& rows = *buffer;
  batch.owners.push_back(python_owner(buffer.release(), [](void* resource) {
    const std::unique_ptr<Py_buffer> owned(static_cast<Py_buffer*>(resource));
    PyBuffer_Release(owned.get());
  }));
  return rows;
}

std::string_view row_at(const Py_buffer& rows, Py_ssize_t position) {
  return {static_cast<const char*>(rows.buf) + position * rows.strides[0],
          static_cast<std::size_t>(rows.itemsize)};
}

/// Drops the zeros that fill a row up, which is all that NumPy keeps of a string's length.
std::string_view unpadded(std::string_view row) {
  constexpr char kZeros[16] = {};
  while (row.ends_with(std::string_view(kZeros, sizeof(kZeros)))) row.remove_suffix(sizeof(kZeros));
  while (row.ends_with('\0')) row.remove_suffix(1);
  return row;
}

PathBatch read_fixed_bytes(nb::handle array) {
  PathBatch batch;
  const Py_buffer& rows = borrow_rows(array, batch);
  batch.views.reserve(static_cast<std::size_t>(rows.shape[0]));
  for (Py_ssize_t position = 0; position < rows.shape[0]; ++position) {
    batch.views.push_back(unpadded(row_at(rows, position)));
  }
  return batch;
}

/// Writes the low byte of each UTF-32 unit to `target`, and says whether all are ASCII.
bool narrow(const char* units, std::size_t count, char* target) {
  std::uint32_t all_bits = 0;
  for (std::size_t position = 0; position < count; ++position) {
    std::uint32_t unit = 0;
    std::memcpy(&unit, units + position * sizeof(unit), sizeof(unit));
    all_bits |= unit;
    target[position] = static_cast<char>(unit);
  }
  return all_bits < 0x80;
}

PathBatch read_fixed_text(std::string_view operation, nb::handle array) {
  constexpr std::size_t kUnitBytes = 4;
  PathBatch batch;
  const Py_buffer& rows = borrow_rows(array, batch);
  const std::size_t most_bytes = static_cast<std::size_t>(rows.len) / kUnitBytes;
  char* target = static_cast<char*>(
      batch.owners.emplace_back(std::shared_ptr<char[]>(new char[most_bytes])).get());
  batch.views.reserve(static_cast<std::size_t>(rows.shape[0]));
  for (Py_ssize_t position = 0; position < rows.shape[0]; ++position) {
    const std::string_view row = unpadded(row_at(rows, position));
    const std::size_t length = (row.size() + kUnitBytes - 1) / kUnitBytes;
    if (narrow(row.data(), length, target)) {
      batch.views.emplace_back(target, length);
      target += length;
    } else {
      const nb::object item = checked(PySequence_GetItem(array.ptr(), position));
      batch.views.push_back(encode_item(operation, item, batch));
    }
  }
  return batch;
}

/// Subclasses, such as masked arrays, may mean something else by their memory.
bool is_plain_numpy_array(nb::handle object) { return class_name(object) == "numpy.ndarray"; }

PathBatch read_numpy(std::string_view operation, nb::handle array) {
  const nb::object dtype = array.attr("dtype");
  const nb::object kind = dtype.attr("kind");
  if (kind.equal(nb::str("S"))) return read_fixed_bytes(array);
  if (kind.equal(nb::str("U")) && nb::cast<bool>(dtype.attr("isnative"))) {
    return read_fixed_text(operation, array);
  }
  return read_iterable(operation, array);
}

/// Refuses what could be iterated over, but would not give its paths that way.
void require_one_axis(std::string_view operation, nb::handle object) {
  const nb::object axis_count = nb::getattr(object, "ndim", nb::int_(1));
  if (axis_count.equal(nb::int_(1))) return;
  throw ValueError(message(operation, "a batch has one axis, but this " + class_name(object) +
                                          " has " + short_repr(axis_count) +
                                          ". Pass one column, or flatten it."));
}

}  // namespace

PathBatch read_batch(std::string_view operation, nb::handle object, bool may_pack) {
  if (PyList_CheckExact(object.ptr()) || PyTuple_CheckExact(object.ptr())) {
    return read_iterable(operation, object);
  }
  if (is_array(object) || PyByteArray_Check(object.ptr()) || PyMemoryView_Check(object.ptr())) {
    throw TypeError(message(operation, "this " + class_name(object) +
                                           " does not say where its paths end. Use "
                                           "lookup(bytes, offsets=offsets)."));
  }
  require_one_axis(operation, object);
  if (is_plain_numpy_array(object)) return read_numpy(operation, object);
  if (std::optional<PathBatch> batch = read_arrow(operation, object, may_pack)) {
    return std::move(*batch);
  }
  if (!nb::hasattr(object.type(), "__iter__") && PySequence_Check(object.ptr()) == 0) {
    throw TypeError(message(operation, "expected a path or an iterable of paths, not " +
                                           class_name(object) + " " + short_repr(object) + "."));
  }
  return read_iterable(operation, object);
}

}  // namespace breakeven::python
