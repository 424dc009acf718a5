#include "paths_batch.hpp"

#include <array>
#include <cstdint>
#include <cstring>
#include <functional>
#include <numeric>
#include <string>

#include "array_type.hpp"
#include "breakeven/errors.hpp"
#include "interpreter.hpp"
#include "paths_text.hpp"

namespace breakeven::python {
namespace {

constexpr int kPrefetchDistance = 24;
constexpr int kStringHeaderBytes = 40;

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

/// The strings of a shuffled list lie all over memory, so each pass asks for them ahead of time.
void prefetch_string(const PyObject* object) {
  __builtin_prefetch(object, 1);
  __builtin_prefetch(reinterpret_cast<const char*>(object) + kStringHeaderBytes);
}

/// References to the items of a list, which another thread could empty during the lookup.
struct HeldItems : std::vector<PyObject*> {
  ~HeldItems() {
    for (std::size_t position = 0; position < size(); ++position) {
      if (position + kPrefetchDistance < size()) prefetch_string(at(position + kPrefetchDistance));
      Py_DECREF(at(position));
    }
  }
};

PathBatch read_iterable(std::string_view operation, nb::handle object) {
  PathBatch batch;
  const bool is_list = PyList_CheckExact(object.ptr());
  const auto size_of = is_list ? PyList_Size : PyTuple_Size;
  const auto item_at = is_list ? PyList_GetItem : PyTuple_GetItem;
  PyObject* items = is_list
                        ? object.ptr()
                        : batch.objects.emplace_back(checked(PySequence_Tuple(object.ptr()))).ptr();
  Py_ssize_t count = size_of(items);
  batch.views.reserve(static_cast<std::size_t>(count));
  const auto held = std::make_shared<HeldItems>();
  if (is_list) held->reserve(static_cast<std::size_t>(count));
  batch.owners.push_back(held);
  for (Py_ssize_t position = 0; position < count; ++position) {
    if (position + kPrefetchDistance < count) {
      prefetch_string(item_at(items, position + kPrefetchDistance));
    }
    PyObject* item = item_at(items, position);
    if (is_list) Py_INCREF(held->emplace_back(item));
    if (const std::optional<std::string_view> bytes = bytes_in_place(item)) {
      batch.views.push_back(*bytes);
    } else {
      batch.views.push_back(encode_item(operation, item, batch));
      count = size_of(items);  // That ran Python code, which may have changed a list.
    }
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

template <std::size_t kCount>
bool ends_in_zero_words(std::string_view row) {
  std::array<std::uint64_t, kCount> words{};
  if (row.size() < sizeof(words)) return false;
  std::memcpy(words.data(), row.data() + row.size() - sizeof(words), sizeof(words));
  return std::reduce(words.begin(), words.end(), std::uint64_t{0}, std::bit_or()) == 0;
}

/// Drops the zeros that fill a row up, which is all that NumPy keeps of a string's length.
std::string_view unpadded(std::string_view row) {
  while (ends_in_zero_words<8>(row)) row.remove_suffix(8 * sizeof(std::uint64_t));
  while (ends_in_zero_words<1>(row)) row.remove_suffix(sizeof(std::uint64_t));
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
bool is_plain_numpy_array(nb::handle object) {
  const nb::handle numpy = PyDict_GetItemString(PyImport_GetModuleDict(), "numpy");
  return numpy.is_valid() && object.type().is(nb::getattr(numpy, "ndarray", nb::none()));
}

PathBatch read_numpy(std::string_view operation, nb::handle array) {
  const nb::object dtype = array.attr("dtype");
  const nb::object kind = dtype.attr("kind");
  if (kind.equal(nb::str("S"))) return read_fixed_bytes(array);
  if (kind.equal(nb::str("U")) && nb::cast<bool>(dtype.attr("isnative"))) {
    return read_fixed_text(operation, array);
  }
  return read_iterable(operation, array.attr("tolist")());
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
