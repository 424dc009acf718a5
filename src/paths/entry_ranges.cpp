#include "paths/entry_ranges.hpp"

#include <algorithm>
#include <cerrno>
#include <string>

#include "core/fail.hpp"
#include "core/files.hpp"
#include "paths/index_state.hpp"

namespace breakeven::detail::paths {
namespace {

using breakeven::paths::Index;
using breakeven::paths::IndexAccess;

const char* start_of(const Image& image, Section section) {
  return image.bytes().data() + image.extent(section).first;
}

/// Checks some elements of a section that is an array.
void check_elements(const Image& image, Section section, Range elements, std::int64_t width_bytes) {
  const Range extent = image.extent(section);
  const Range bytes{extent.first + elements.first * width_bytes,
                    extent.first + elements.last * width_bytes};
  if (bytes.first > bytes.last || bytes.last > extent.last) fail_on_offset(image);
  if (bytes.size() > 0) image.check(bytes);
}

}  // namespace

Record resolve(std::string_view op, const Index& index, std::string_view path,
               bool follow_symlinks) {
  const std::int64_t id = index.lookup(path, follow_symlinks);
  if (id < 0) fail_on_file(op, "find", std::string(path), static_cast<int>(-id));
  return IndexAccess::image(index).record(id);
}

Record record_of(std::string_view op, const Index& index, std::int64_t id) {
  if (id < 0 || id >= index.size()) {
    fail<IndexError>("{}: there is no entry {}: ids go from 0 to {}.{}", op, id, index.size() - 1,
                     id < 0 ? " A negative answer of lookup is minus an errno." : "");
  }
  return IndexAccess::image(index).record(id);
}

int listing_error(std::uint8_t kind) {
  if ((kind & kUnreadable) != 0) return EACCES;
  if (!is_directory(kind)) return ENOTDIR;
  return (kind & kOtherFileSystem) != 0 ? EXDEV : 0;
}

Directory resolve_directory(std::string_view op, const Index& index, std::string_view path) {
  const Record record = resolve(op, index, path, true);
  if (const int error = listing_error(record.kind)) {
    fail_on_file(op, "list", std::string(path), error);
  }
  return IndexAccess::image(index).directory(record.text);
}

EntryView view_entries(const Image& image) {
  return {start_of(image, Section::records),
          reinterpret_cast<const std::uint64_t*>(start_of(image, Section::group_starts)),
          reinterpret_cast<const std::uint16_t*>(start_of(image, Section::record_starts)),
          start_of(image, Section::texts),
          static_cast<std::uint64_t>(image.extent(Section::records).size()),
          static_cast<std::uint64_t>(image.extent(Section::texts).size())};
}

void check_records(const Image& image, Range ids) {
  if (ids.size() == 0) return;
  check_elements(image, Section::group_starts,
                 {ids.first / kGroupSize, divide_up(ids.last, kGroupSize)}, 8);
  check_elements(image, Section::record_starts, ids, 2);
  const char* records = start_of(image, Section::records);
  const std::string_view first = image.record(ids.first).name;
  const std::string_view last = image.record(ids.last - 1).name;
  check_elements(image, Section::records,
                 {first.data() - records, last.data() + last.size() - records}, 1);
}

void check_field(const Image& image, Field field, Range ids) {
  check_elements(image, section_of(field), ids, image.unchecked_field(field).coding.width_bytes);
}

void fail_on_offset(const Image& image) {
  image.fail_damaged("an offset lies outside its section");
}

}  // namespace breakeven::detail::paths
