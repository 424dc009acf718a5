// Single entries and directories.

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "breakeven/paths.hpp"
#include "core/files.hpp"
#include "paths/entry_ranges.hpp"
#include "paths/index_state.hpp"

namespace breakeven::paths {
namespace {

using detail::paths::Directory;
using detail::paths::Field;
using detail::paths::Image;
using detail::paths::listing_error;
using detail::paths::Record;
using detail::paths::record_of;

Stat describe(const Image& image, const Record& record) {
  const auto field = [&](Field which) { return image.field(which, record.id); };
  Stat stat{.id = record.id,
            .type = record.type(),
            .size_bytes = field(Field::size),
            .permissions = field(Field::permissions),
            .uid = field(Field::uid),
            .gid = field(Field::gid),
            .mtime_nanoseconds = field(Field::mtime)};
  if (const auto sectors = field(Field::disk_sectors)) {
    stat.disk_bytes = detail::paths::bytes_of_sectors(*sectors);
  }
  if (stat.type == Type::symlink) stat.link_target = image.link_target(record.text);
  stat.is_unreadable = stat.type == Type::directory && listing_error(record.kind) != 0;
  return stat;
}

/// Visits directories from the top down. Those that wait share the current path's beginning, so
/// that memory stays linear at any depth.
class Descent {
 public:
  Descent(const Image& image, const std::function<void(Index::Visit&)>& visit)
      : image_(image), visit_(visit) {}

  void walk(const Record& top) {
    image_.append_path(top.id, path_);
    if (top.id == 0) path_.clear();
    enter(top);
    while (!waiting_.empty()) {
      const Waiting next = waiting_.back();
      waiting_.pop_back();
      path_.resize(next.parent_path_length);
      path_.append("/").append(next.record.name);
      enter(next.record);
    }
  }

 private:
  struct Waiting {
    Record record;
    std::size_t parent_path_length;
  };

  void enter(const Record& record) {
    const Directory directory = image_.directory(record.text);
    current_.path = path_.empty() ? std::string_view("/") : path_;
    current_.directories.clear();
    current_.others.clear();
    subdirectories_.clear();
    for (std::int64_t id = directory.first_child; id < directory.children_end; ++id) {
      const Record child = image_.child(record.text, id);
      (child.is_directory() ? current_.directories : current_.others).emplace_back(child.name);
      if (listing_error(child.kind) == 0) subdirectories_.push_back(child);
    }
    visit_(current_);
    for (auto name = current_.directories.rbegin(); name != current_.directories.rend(); ++name) {
      const auto found = std::ranges::lower_bound(subdirectories_, *name, {}, &Record::name);
      if (found != subdirectories_.end() && found->name == *name) {
        waiting_.push_back({*found, path_.size()});
      }
    }
  }

  const Image& image_;
  const std::function<void(Index::Visit&)>& visit_;
  std::string path_;
  Index::Visit current_;
  std::vector<Record> subdirectories_;
  std::vector<Waiting> waiting_;
};

}  // namespace

Stat Index::stat(std::string_view path, bool follow_symlinks) const {
  return describe(IndexAccess::image(*this),
                  detail::paths::resolve("paths.stat", *this, path, follow_symlinks));
}

Stat Index::stat_of(std::int64_t id) const {
  return describe(IndexAccess::image(*this), record_of("paths.stat", *this, id));
}

std::string Index::path(std::int64_t id) const {
  std::string text;
  IndexAccess::image(*this).append_path(record_of("paths.path", *this, id).id, text);
  return text;
}

std::string Index::name(std::int64_t id) const {
  return std::string(record_of("paths.name", *this, id).name);
}

std::int64_t Index::parent(std::int64_t id) const {
  return IndexAccess::image(*this).directory(record_of("paths.parent", *this, id).directory).id;
}

std::pair<std::int64_t, std::int64_t> Index::children(std::int64_t id) const {
  const Record record = record_of("paths.children", *this, id);
  if (const int error = listing_error(record.kind)) {
    detail::fail_on_file("paths.children", "list", path(id), error);
  }
  const Directory directory = IndexAccess::image(*this).directory(record.text);
  return {directory.first_child, directory.children_end};
}

std::vector<std::string> Index::listdir(std::string_view path) const {
  const Directory directory = detail::paths::resolve_directory("paths.listdir", *this, path);
  const Image& image = IndexAccess::image(*this);
  std::vector<std::string> names;
  names.reserve(directory.children_end - directory.first_child);
  for (std::int64_t id = directory.first_child; id < directory.children_end; ++id) {
    names.emplace_back(image.record(id).name);
  }
  return names;
}

void Index::walk(std::string_view top, const std::function<void(Visit&)>& visit) const {
  const Image& image = IndexAccess::image(*this);
  Descent(image, visit)
      .walk(image.record(detail::paths::resolve_directory("paths.walk", *this, top).id));
}

}  // namespace breakeven::paths
