#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <utility>

#include "array/value.hpp"
#include "breakeven/paths.hpp"
#include "core/blocking.hpp"
#include "core/fail.hpp"
#include "devices/cpu/thread_pool.hpp"
#include "paths/entry_ranges.hpp"
#include "paths/index_state.hpp"
#include "runtime/device_choice.hpp"
#include "runtime/engine.hpp"
#include "runtime/locks.hpp"

namespace breakeven {
namespace detail::paths {
namespace {

using breakeven::paths::Column;

constexpr double kEntrySeconds = 2e-9;

template <class Element, class Function>
void decode_records(const Image& image, Range ids, Element* elements, const Function& function) {
  check_records(image, ids);
  const EntryView entries = view_entries(image);
  for (auto id = static_cast<std::uint32_t>(ids.first); id < ids.last; ++id) {
    RecordView record{};
    if (!entries.find_record(id, record)) fail_on_offset(image);
    record.prefetch_later_ones();
    elements[id] = function(record);
  }
}

void decode_parents(const Image& image, Range ids, std::int64_t* parents) {
  std::int64_t text = -1;
  std::int64_t parent = 0;
  decode_records(image, ids, parents, [&](RecordView record) {
    if (std::exchange(text, record.directory()) != record.directory()) {
      parent = image.directory(record.directory()).id;
    }
    return parent;
  });
}

void decode_field(const Image& image, Field field, Range ids, std::int64_t* values) {
  check_field(image, field, ids);
  const FieldView view = image.unchecked_field(field);
  const std::int64_t unknown = field == Field::mtime ? INT64_MIN : -1;
  for (auto id = static_cast<std::uint32_t>(ids.first); id < ids.last; ++id) {
    const std::uint64_t code = view.code_of(id);
    const std::int64_t value = view.value_of(code);
    values[id] = code == 0                      ? unknown
                 : field == Field::disk_sectors ? bytes_of_sectors(value)
                                                : value;
  }
}

void decode(const Image& image, Column column, Range ids, char* elements) {
  auto* integers = reinterpret_cast<std::int64_t*>(elements);
  switch (column) {
    case Column::type:
      return decode_records(image, ids, elements, [](RecordView record) {
        return static_cast<char>(record.kind() & kTypeMask);
      });
    case Column::parent:
      return decode_parents(image, ids, integers);
    case Column::size:
      return decode_field(image, Field::size, ids, integers);
    case Column::disk_size:
      return decode_field(image, Field::disk_sectors, ids, integers);
    case Column::permissions:
      return decode_field(image, Field::permissions, ids, integers);
    case Column::uid:
      return decode_field(image, Field::uid, ids, integers);
    case Column::gid:
      return decode_field(image, Field::gid, ids, integers);
    case Column::mtime:
      return decode_field(image, Field::mtime, ids, integers);
  }
  fail<ValueError>("paths.column: there is no column {}.", static_cast<int>(column));
}

Array decode_column(const Image& image, Column column, Device device) {
  const auto count = static_cast<std::int64_t>(image.header().entry_count);
  std::optional<BlockingScope> blocking;
  if (count > kMostEntriesAtOnce) blocking.emplace();
  auto value = std::make_shared<Value>(column == Column::type ? DType::uint8 : DType::int64, count);
  char* elements = value->buffer.create_on_host();
  parallel_for(count, spread_for(kEntrySeconds * static_cast<double>(count)),
               [&](Range ids) { decode(image, column, ids, elements); });
  if (!allows_host(device)) {
    const EngineLock lock;
    deliver(value->buffer, started_backend(device));
  }
  return Access::make(std::move(value), {count}, device);
}

}  // namespace
}  // namespace detail::paths

Array paths::Index::column(Column column, std::optional<Device> device) const {
  return detail::paths::decode_column(IndexAccess::image(*this), column,
                                      detail::device_for_new_array(device));
}

}  // namespace breakeven
