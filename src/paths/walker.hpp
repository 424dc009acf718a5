#pragma once

#include <cerrno>
#include <cstdint>

#include "paths/tree.hpp"
#include "paths/tree_reader.hpp"

// Resolves any path, a component at a time, as path_resolution(7) says. This is the meaning of a
// lookup on every device; nvcc compiles it too, as C++17.
//
// It ends whatever the index holds, since each step consumes a component of
// the path or of one of at most 40 targets.

namespace breakeven::detail::paths {

/// Returns 1 for ".", 2 for ".." and 0 for any other name.
BREAKEVEN_HOST_DEVICE inline int dot_count(const char* name, int length) {
  return length >= 1 && length <= 2 && name[0] == '.' && name[length - 1] == '.' ? length : 0;
}

/// Returns the error for a name that is not in a directory of this kind.
BREAKEVEN_HOST_DEVICE inline std::int64_t error_for_absent(std::uint8_t kind, int name_length) {
  if ((kind & kUnreadable) != 0) return -EACCES;
  if ((kind & kOtherFileSystem) != 0) return -EXDEV;
  return name_length > kLongestName ? -ENAMETOOLONG : -ENOENT;
}

/// Returns the error for going on below what is neither a directory nor a link.
BREAKEVEN_HOST_DEVICE inline std::int64_t error_below(const Tree& tree, std::uint8_t kind) {
  // What a scan could not examine may be a directory.
  return tree.is_scan && (kind & kTypeMask) == 0 ? -EACCES : -ENOTDIR;
}

template <class Guard>
class Walker {
 public:
  BREAKEVEN_HOST_DEVICE Walker(const Tree& tree, const Guard& guard)
      : tree_(tree), reader_(tree, guard) {}

  /// Returns an id, minus an errno, or `kDamaged`.
  BREAKEVEN_HOST_DEVICE std::int64_t resolve(const char* path, std::int64_t length, bool follows) {
    if (length == 0) return -ENOENT;
    if (length > kLongestPath) return -ENAMETOOLONG;
    bool has_nul = false;
    for (int at = 0; at < length; ++at) has_nul |= path[at] == 0;
    if (has_nul) return -EINVAL;
    // The index's own reading wins if it finds anything, so that every entry's path leads to it.
    const std::int64_t answer = walk({path, path + length}, follows, false);
    if (answer >= 0 || answer == kDamaged || path[0] != '/' || tree_.location_length == 0) {
      return answer;
    }
    has_entered_ = false;
    const std::int64_t real_answer = walk({path, path + length}, follows, true);
    return has_entered_ ? real_answer : answer;
  }

 private:
  struct Text {
    const char* at;
    const char* end;
  };

  /// The directory that the walk has reached.
  struct Place {
    std::uint32_t id;
    std::uint32_t text;
    std::uint8_t kind;
    bool is_deep;  ///< Its path is not stored.
    Prefix prefix;
  };

  /// The steps return `kUndecided` to go on, and anything else to end the walk with.
  BREAKEVEN_HOST_DEVICE std::int64_t walk(Text text, bool follows, bool is_real) {
    Text suspended[kMostLinksFollowed];
    int depth = 0;
    int link_count = 0;
    // The frames from this one up hold targets, in which ".." can leave the tree.
    int first_target_depth = is_real ? 0 : kMostLinksFollowed + 1;
    const char* stretch_end = text.at;  // A leap to there has been tried.
    go_to_root(is_real);
    for (;;) {
      while (text.at != text.end && *text.at == '/') ++text.at;
      if (text.at == text.end) {
        if (depth == 0) return is_outside() ? -EXDEV : std::int64_t{place_.id};
        text = suspended[--depth];
        stretch_end = text.at;
        if (depth < first_target_depth) first_target_depth = kMostLinksFollowed + 1;
        continue;
      }
      const char* const name = text.at;
      text.at = end_of_name(text);
      const auto length = static_cast<int>(text.at - name);

      std::int64_t outcome = kUndecided;
      if (const int dots = dot_count(name, length); dots != 0) {
        if (dots == 2) outcome = go_up(depth >= first_target_depth);
      } else if (is_outside()) {
        outcome = go_toward_root(name, length);
      } else {
        Entry entry{};
        std::uint64_t sum = 0;
        if (name < stretch_end || !leap(name, text, stretch_end, entry, sum)) {
          outcome = find(name, length, entry, sum);
          if (outcome != kUndecided) return outcome;
        }
        // A trailing slash counts: it asks for a directory.
        const bool is_last = text.at == text.end && depth == 0;
        if (is_last && !(follows && is_symlink(entry.kind))) return entry.id;
        if (is_directory(entry.kind)) {
          go_down(entry, sum, static_cast<int>(text.at - name));
        } else if (is_symlink(entry.kind)) {
          if (link_count++ == kMostLinksFollowed) return -ELOOP;
          if (text.at != text.end) suspended[depth++] = text;
          if (depth < first_target_depth) first_target_depth = depth;
          outcome = begin_target(entry, text);
          stretch_end = text.at;
        } else {
          return error_below(tree_, entry.kind);
        }
      }
      if (outcome != kUndecided) return outcome;
    }
  }

  [[nodiscard]] BREAKEVEN_HOST_DEVICE bool is_outside() const {
    return located_length_ < tree_.location_length;
  }

  /// Goes to the root of the index, or to that of the scanned file system.
  BREAKEVEN_HOST_DEVICE void go_to_root(bool is_real) {
    place_ = {0, tree_.root_text, tree_.root_kind, false, {}};
    located_length_ = is_real ? 0 : tree_.location_length;
  }

  /// All that is known outside the tree is the way back.
  BREAKEVEN_HOST_DEVICE std::int64_t go_toward_root(const char* name, int length) {
    const char* const location = tree_.start_of(Section::root);
    const int end = located_length_ + 1 + length;
    if (end > tree_.location_length || (end < tree_.location_length && location[end] != '/') ||
        !are_equal(name, location + located_length_ + 1, length)) {
      return -EXDEV;
    }
    located_length_ = end;
    has_entered_ |= !is_outside();
    return kUndecided;
  }

  BREAKEVEN_HOST_DEVICE void go_down(const Entry& entry, std::uint64_t sum, int length) {
    const int path_length = place_.prefix.length + length;
    const bool is_deep = place_.is_deep || path_length > kLongestPath;
    place_ = {
        entry.id, entry.text(), entry.kind, is_deep,
        is_deep ? prefix_of_deep_directory(entry.id) : prefix_after(tree_.keys, sum, path_length)};
  }

  BREAKEVEN_HOST_DEVICE std::int64_t go_up(bool may_leave) {
    if (place_.id == 0) {
      if (!may_leave && !is_outside()) return kUndecided;
      const char* const location = tree_.start_of(Section::root);
      while (located_length_ > 0 && location[--located_length_] != '/') {
      }
      return kUndecided;
    }
    Entry entry{};
    Entry parent{};
    if (!reader_.read_by_id(place_.id, entry)) return kDamaged;
    const std::uint64_t offset = std::uint64_t{entry.directory} * 4;
    const auto* directory = reader_.template read_text<DirectoryRecord>(offset);
    if (directory == nullptr || !reader_.read_by_id(directory->id, parent)) return kDamaged;

    const bool is_deep = directory->path_length > kLongestPath;
    Prefix prefix = prefix_of_deep_directory(parent.id);
    if (!is_deep && place_.is_deep) {
      const auto length = static_cast<int>(directory->path_length);
      const char* path = reader_.read_path(entry.directory, length);
      if (path == nullptr) return kDamaged;
      prefix = prefix_after(tree_.keys, sum_of(tree_.keys, 0, path, length), length);
    } else if (!is_deep) {
      const int length = place_.prefix.length - entry.name_length - 1;
      if (length < 0) return kDamaged;
      const std::uint64_t name_sum = sum_of(tree_.keys, length, entry.name, entry.name_length);
      prefix = {
          place_.prefix.sum - prefix_after(tree_.keys, name_sum, place_.prefix.length - 1).sum,
          length};
    }
    place_ = {parent.id, entry.directory, parent.kind, is_deep, prefix};
    return kUndecided;
  }

  BREAKEVEN_HOST_DEVICE std::int64_t begin_target(const Entry& link, Text& text) {
    const std::uint64_t offset = std::uint64_t{link.text()} * 4;
    const auto* record = reader_.template read_text<LinkRecord>(offset);
    if (record == nullptr) return kDamaged;
    const char* target = reader_.read_bytes(offset + sizeof(LinkRecord), record->target_length);
    if (target == nullptr) return kDamaged;
    // Only an archive can hold such targets.
    if (record->target_length == 0) return -ENOENT;
    if (record->target_length > kLongestPath) return -ENAMETOOLONG;
    if (target[0] == '/') go_to_root(true);
    text = {target, target + record->target_length};
    return kUndecided;
  }

  /// Looks for a name in the current directory, and gives its entry and the sum of its path.
  BREAKEVEN_HOST_DEVICE std::int64_t find(const char* name, int length, Entry& entry,
                                          std::uint64_t& sum) const {
    if (length > kLongestName) return error_for_absent(place_.kind, length);
    sum = place_.prefix.sum + sum_of(tree_.keys, place_.prefix.length, name, length);
    const Finding finding = reader_.find(sum, entry, [&](const Entry& other) {
      return other.directory == place_.text && other.name_length == length &&
             are_equal(other.name, name, length);
    });
    if (finding == Finding::absent) return error_for_absent(place_.kind, length);
    return finding == Finding::found ? kUndecided : kDamaged;
  }

  /// Tries to take the whole stretch of plain names from `start` in one probe, which spares the
  /// cache misses of the directories between. If that finds anything but a link, `text` moves on.
  BREAKEVEN_HOST_DEVICE bool leap(const char* start, Text& text, const char*& end, Entry& entry,
                                  std::uint64_t& sum) const {
    const char* name = start;
    for (end = text.at; end != text.end;) {
      const char* const next = end + 1;
      const char* const next_end = end_of_name({next, text.end});
      if (next_end == next || dot_count(next, static_cast<int>(next_end - next)) != 0) break;
      name = next;
      end = next_end;
    }
    const int known_length = place_.prefix.length;
    const auto length = static_cast<int>(end - start);
    if (name == start || place_.is_deep || known_length + length > kLongestPath) return false;
    const char* const known =
        known_length == 0 ? start : reader_.read_path(place_.text, known_length - 1);
    const auto between_length = static_cast<int>(name - 1 - start);
    const auto is_wanted = [&](const Entry& other) {
      if (other.name_length != end - name || !are_equal(other.name, name, other.name_length))
        return false;
      const char* const path = reader_.read_path(other.directory, known_length + between_length);
      return path != nullptr && are_equal(path + known_length, start, between_length) &&
             (known_length == 0 ||
              (are_equal(path, known, known_length - 1) && path[known_length - 1] == '/'));
    };
    sum = place_.prefix.sum + sum_of(tree_.keys, known_length, start, length);
    if (known == nullptr || reader_.find(sum, entry, is_wanted) != Finding::found ||
        is_symlink(entry.kind))
      return false;
    text.at = end;
    return true;
  }

  BREAKEVEN_HOST_DEVICE static const char* end_of_name(Text text) {
    while (text.at != text.end && *text.at != '/') ++text.at;
    return text.at;
  }

  const Tree& tree_;
  TreeReader<Guard> reader_;
  Place place_{};
  /// While the walk is above the tree, it is at this much of the real location; else at all of it.
  int located_length_ = 0;
  bool has_entered_ = false;
};

}  // namespace breakeven::detail::paths
