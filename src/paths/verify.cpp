// Checks all that the format promises, for a file whose checksums may have been made to fit.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "breakeven/paths.hpp"
#include "core/arithmetic.hpp"
#include "paths/image.hpp"
#include "paths/index_state.hpp"
#include "paths/table.hpp"

namespace breakeven::paths {
namespace {

using namespace detail::paths;

class Verifier {
 public:
  explicit Verifier(const Image& image)
      : image_(image),
        header_(image.header()),
        count_(static_cast<std::int64_t>(header_.entry_count)) {}

  void run() {
    image_.check({0, std::ssize(image_.bytes())});
    check_padding();
    check_records();
    check_directories();
    check_links();
    check_fields();
    require(is_table_sound(image_), "its hash table does not match its entries");
  }

 private:
  void require(bool holds, std::string_view otherwise) const {
    if (!holds) image_.fail_damaged(otherwise);
  }

  void require_zeros(const char* first, const char* last) const {
    require(std::all_of(first, last, [](char byte) { return byte == 0; }),
            "its padding is not zero");
  }

  void check_padding() const {
    const char* const bytes = image_.bytes().data();
    std::int64_t end = sizeof header_;
    for (int section = 0; section < kSectionCount; ++section) {
      const detail::Range extent = image_.extent(static_cast<Section>(section));
      require_zeros(bytes + end, bytes + extent.first);
      end = extent.last;
    }
    const std::string_view root = image_.section(Section::root);
    require(root.empty() || (root[0] == '/' && root.find('\0') == std::string_view::npos),
            "the scanned directory's path is not absolute");
  }

  void check_records() {
    const std::string_view records = image_.section(Section::records);
    const char* next = records.data();
    for (std::int64_t id = 0; id < count_; ++id) {
      const Record entry = image_.record(id);
      const std::string_view name = entry.name;
      require(name.data() == next + kRecordNameAt, "the records do not follow each other");
      next = name.data() + name.size() + tail_bytes(entry.kind);
      require(name.empty() == (id == 0) && name != "." && name != ".." &&
                  name.find('/') == std::string_view::npos &&
                  name.find('\0') == std::string_view::npos,
              "an entry has a name that no file can have");
      const int flags = entry.kind & ~kTypeMask;
      require(flags == 0 ||
                  (entry.is_directory() && (flags == kUnreadable || flags == kOtherFileSystem)),
              "an entry is of no known kind");
      if (entry.is_symlink()) link_texts_.push_back(entry.text);
    }
    require(next == records.data() + records.size(), "bytes follow the last record");
  }

  /// Requires that the next thing in `texts` starts at `text`, and passes over it.
  void take_text(std::uint32_t text, std::size_t size_bytes) {
    require(std::int64_t{text} * 4 == texts_used_bytes_,
            "the directories and links are out of order");
    const char* const first = image_.section(Section::texts).data() + texts_used_bytes_;
    const std::int64_t padded_bytes = detail::round_up(static_cast<std::int64_t>(size_bytes), 4);
    require_zeros(first + size_bytes, first + padded_bytes);
    texts_used_bytes_ += padded_bytes;
  }

  void check_directories() {
    struct Level {
      Directory directory;
      std::uint32_t next_child;
    };
    const Record root = image_.record(0);
    require(root.is_directory() && root.directory == 0, "the root is not a directory");
    std::vector<Level> levels;
    const auto enter = [&](const Record& entry, const Directory* above) {
      const Directory directory = check_directory(entry, above);
      levels.push_back({directory, directory.first_child});
    };
    enter(root, nullptr);
    while (!levels.empty()) {
      Level& level = levels.back();
      if (level.next_child == level.directory.children_end) {
        require(level.directory.descendants_end == next_id_,
                "a directory miscounts what lies below it");
        levels.pop_back();
      } else if (const Record entry = image_.record(level.next_child++); entry.is_directory()) {
        enter(entry, &level.directory);
      }
    }
    require(next_id_ == count_, "some entries are in no directory");
    require(directory_count_ == header_.directory_count, "its header miscounts the directories");
  }

  Directory check_directory(const Record& entry, const Directory* above) {
    const Directory directory = image_.directory(entry.text);
    ++directory_count_;
    take_text(entry.text, sizeof(DirectoryRecord) + directory.path.value_or("").size());
    path_ = above == nullptr ? "" : above->path.value_or("");
    path_.append(path_.empty() ? "" : "/").append(entry.name);
    const bool has_path = (above == nullptr || above->path) && path_.size() <= kLongestPath;
    require(has_path ? directory.path == path_ : !directory.path, "a directory has the wrong path");

    require(directory.first_child == next_id_, "a directory's entries are out of order");
    require(entry.kind == kDirectoryType || directory.children_end == next_id_,
            "a directory whose contents are unknown has some");
    for (std::string_view previous; next_id_ < directory.children_end; ++next_id_) {
      const std::string_view name = image_.child(entry.text, next_id_).name;
      require(previous < name, "a directory's names are not sorted");
      previous = name;
    }
    return directory;
  }

  void check_links() {
    for (const std::uint32_t text : link_texts_) {
      const std::string_view target = image_.link_target(text);
      require(target.find('\0') == std::string_view::npos, "a link's target holds a NUL");
      take_text(text, sizeof(LinkRecord) + target.size());
    }
    require(texts_used_bytes_ == image_.extent(Section::texts).size(),
            "bytes follow the last directory or link");
  }

  /// Calls `holds` for each known value of a field.
  template <class Predicate>
  void check_field(Field field, const Predicate& holds) const {
    const FieldCoding& coding = header_.fields[static_cast<int>(field)];
    for (std::int64_t id = 0; id < (coding.width_bytes == 0 ? 1 : count_); ++id) {
      const std::optional<std::int64_t> value = image_.field(field, id);
      require(!value || holds(*value), "an attribute is out of range");
    }
  }

  void check_fields() const {
    for (const Field field : {Field::size, Field::disk_sectors, Field::uid, Field::gid}) {
      check_field(field, [](std::int64_t value) { return value >= 0; });
    }
    check_field(Field::permissions,
                [](std::int64_t value) { return value >= 0 && value <= 07777; });
    std::int64_t group_count = 0;
    check_field(Field::link_group, [&](std::int64_t group) {
      if (group == group_count) ++group_count;
      return group >= 0 && group < group_count;
    });
  }

  const Image& image_;
  const Header& header_;
  std::int64_t count_;
  std::int64_t next_id_ = 1;
  std::uint64_t directory_count_ = 0;
  std::int64_t texts_used_bytes_ = 0;
  std::vector<std::uint32_t> link_texts_;
  std::string path_;
};

}  // namespace

void Index::verify() const { Verifier(IndexAccess::image(*this)).run(); }

}  // namespace breakeven::paths
