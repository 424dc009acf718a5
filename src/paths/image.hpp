#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "breakeven/paths.hpp"
#include "core/arithmetic.hpp"
#include "paths/entry_view.hpp"
#include "paths/layout.hpp"
#include "paths/record.hpp"

namespace breakeven::detail::paths {

constexpr Section section_of(Field field) {
  return static_cast<Section>(static_cast<int>(Section::size) + static_cast<int>(field));
}

/// An entry's record, decoded. The name points into the image.
struct Record {
  std::uint32_t id;
  std::uint32_t directory;  ///< For `Image::directory`.
  std::uint8_t kind;
  std::string_view name;
  std::uint32_t text;  ///< For `Image::directory` or `Image::link_target`, if it is one of those.

  [[nodiscard]] breakeven::paths::Type type() const {
    return static_cast<breakeven::paths::Type>(kind & kTypeMask);
  }
  [[nodiscard]] bool is_directory() const { return paths::is_directory(kind); }
  [[nodiscard]] bool is_symlink() const { return paths::is_symlink(kind); }
};

struct Directory : DirectoryRecord {
  std::optional<std::string_view> path;
};

/// The bytes of an index on the host. Every function checks the blocks that it reads and the
/// offsets that it follows, and throws `FormatError`. Any thread may call them.
class Image {
 public:
  /// Checks the header and the length. `owner` keeps `bytes`, which are 64-aligned, alive. Those of
  /// an index that was just built are `is_trusted`, and need no checksums compared.
  Image(std::string_view bytes, std::shared_ptr<void> owner, std::string name, bool is_trusted);
  static std::shared_ptr<Image> map_file(const std::filesystem::path& file);

  [[nodiscard]] const Header& header() const { return header_; }
  /// The file's name, or empty.
  [[nodiscard]] const std::string& name() const { return name_; }
  /// All of it, unchecked.
  [[nodiscard]] std::string_view bytes() const { return bytes_; }
  /// Where a section lies in `bytes()`.
  [[nodiscard]] Range extent(Section section) const {
    const Extent& extent = header_.sections[static_cast<int>(section)];
    return {static_cast<std::int64_t>(extent.offset_bytes),
            static_cast<std::int64_t>(extent.offset_bytes + extent.size_bytes)};
  }

  /// Checks the blocks that overlap `range` of `bytes()`, unless that has been done: with a bit
  /// test inline if it is short, and on all threads if it is long.
  void check(Range range) const;
  /// Says, in constant time, whether `check` has been called for all of the section at once.
  [[nodiscard]] bool is_checked(Section section) const {
    return ((checked_sections_.load(std::memory_order_relaxed) >> static_cast<int>(section)) &
            1U) != 0;
  }
  /// Checks a section and returns it.
  [[nodiscard]] std::string_view section(Section section) const;
  [[noreturn]] void fail_damaged(std::string_view what) const;

  [[nodiscard]] Record record(std::int64_t id) const;
  /// Returns the record of an id among the children of the directory at `text`. A descent that uses
  /// this meets no entry twice, whatever the file holds.
  [[nodiscard]] Record child(std::uint32_t text, std::int64_t id) const;
  [[nodiscard]] Directory directory(std::uint32_t text) const;
  [[nodiscard]] std::string_view link_target(std::uint32_t text) const;
  [[nodiscard]] std::optional<std::int64_t> field(Field field, std::int64_t id) const;
  [[nodiscard]] FieldView unchecked_field(Field field) const {
    return {bytes_.data() + extent(section_of(field)).first,
            header_.fields[static_cast<int>(field)]};
  }
  /// Appends the entry's path from "/", at any depth.
  void append_path(std::int64_t id, std::string& text) const;

 private:
  [[nodiscard]] bool is_block_checked(std::int64_t block) const {
    const std::uint64_t word =
        checked_blocks_[static_cast<std::size_t>(block >> 6)].load(std::memory_order_relaxed);
    return ((word >> (block & 63)) & 1U) != 0;
  }
  void check_blocks(Range range) const;
  /// Returns the checked bytes at an offset in a section, if they lie inside it.
  [[nodiscard]] const char* at(Section section, std::uint64_t offset,
                               std::uint64_t size_bytes) const;

  std::string_view bytes_;
  std::shared_ptr<void> owner_;
  std::string name_;
  Header header_{};
  mutable std::vector<std::atomic<std::uint64_t>> checked_blocks_;
  mutable std::atomic<std::uint32_t> checked_sections_{0};
};

/// Sets the sections' offsets, the size of the checksums and `file_bytes` from the other sizes.
void place_sections(Header& header);

/// Writes the checksums of all blocks, and then `header` with its own.
void seal(Header header, char* bytes, int threads);

inline void Image::check(Range range) const {
  if (range.size() <= 0) return;
  // Nothing is published with a bit, since the bytes never change.
  if (range.size() > kBlockBytes || range.first < 0 || range.last > std::ssize(bytes_) ||
      !is_block_checked(range.first / kBlockBytes) ||
      !is_block_checked((range.last - 1) / kBlockBytes)) {
    check_blocks(range);
  }
}

inline const char* Image::at(Section section, std::uint64_t offset,
                             std::uint64_t size_bytes) const {
  const Extent& extent = header_.sections[static_cast<int>(section)];
  if (offset > extent.size_bytes || size_bytes > extent.size_bytes - offset) {
    fail_damaged("an offset leads outside its section");
  }
  const auto first = static_cast<std::int64_t>(extent.offset_bytes + offset);
  if (!is_checked(section)) check({first, first + static_cast<std::int64_t>(size_bytes)});
  return bytes_.data() + first;
}

inline Record Image::record(std::int64_t id) const {
  const auto index = static_cast<std::uint64_t>(id);
  if (index >= header_.entry_count) fail_damaged("it refers to an entry that it does not have");
  const std::uint64_t offset =
      load_unaligned<std::uint64_t>(at(Section::group_starts, index / kGroupSize * 8, 8)) +
      load_unaligned<std::uint16_t>(at(Section::record_starts, index * 2, 2));
  const RecordHead head = read_head(at(Section::records, offset, kRecordNameAt));
  if (head.id != index) fail_damaged("a record has another entry's id");
  const char* name =
      at(Section::records, offset + kRecordNameAt, head.name_length + tail_bytes(head.kind));
  Record record{head.id, head.directory, head.kind, {name, head.name_length}, 0};
  if (tail_bytes(head.kind) > 0)
    record.text = load_unaligned<std::uint32_t>(name + head.name_length);
  if (record.is_directory() && load_unaligned<std::uint32_t>(at(
                                   Section::texts, std::uint64_t{record.text} * 4, 4)) != index) {
    fail_damaged("a directory has another's contents");
  }
  return record;
}

inline Record Image::child(std::uint32_t text, std::int64_t id) const {
  const Record found = record(id);
  if (found.directory != text) fail_damaged("an entry is listed in the wrong directory");
  return found;
}

inline Directory Image::directory(std::uint32_t text) const {
  const std::uint64_t offset = std::uint64_t{text} * 4;
  Directory found{
      load_unaligned<DirectoryRecord>(at(Section::texts, offset, sizeof(DirectoryRecord))), {}};
  if (found.id >= found.first_child || found.first_child > found.children_end ||
      found.children_end > found.descendants_end || found.descendants_end > header_.entry_count) {
    fail_damaged("a directory's entries are out of order");
  }
  if (found.path_length != DirectoryRecord::kPathNotStored) {
    found.path.emplace(at(Section::texts, offset + sizeof(DirectoryRecord), found.path_length),
                       found.path_length);
  }
  return found;
}

inline std::string_view Image::link_target(std::uint32_t text) const {
  const std::uint64_t offset = std::uint64_t{text} * 4;
  const auto link = load_unaligned<LinkRecord>(at(Section::texts, offset, sizeof(LinkRecord)));
  return {at(Section::texts, offset + sizeof link, link.target_length), link.target_length};
}

inline std::optional<std::int64_t> Image::field(Field field, std::int64_t id) const {
  const FieldView view = unchecked_field(field);
  if (const std::uint64_t width = view.coding.width_bytes; width != 0) {
    static_cast<void>(at(section_of(field), static_cast<std::uint64_t>(id) * width, width));
  }
  const std::uint64_t code = view.code_of(static_cast<std::uint32_t>(id));
  return code == 0 ? std::nullopt : std::optional(view.value_of(code));
}

}  // namespace breakeven::detail::paths
