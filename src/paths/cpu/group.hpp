#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>

#include "paths/shortcut.hpp"

namespace breakeven::detail::paths::cpu {

/// Takes many paths through each step of the `Shortcut` before the next, and prefetches what that
/// will read. A lookup is three cache misses in a row, and this way those of a group overlap.
template <class Bytes, class Guard>
class Group {
 public:
  static constexpr std::size_t kMostPaths = 128;

  Group(const Tree& tree, const Guard& guard, bool follows)
      : tree_(tree), shortcut_(tree, guard, follows) {}

  /// Leaves `kUndecided` for the paths that need a walk.
  void resolve(std::span<const std::string_view> paths, std::int64_t* answers) {
    for (const std::string_view path : paths) prefetch(path.data(), path.size());
    List sought;
    for (std::size_t path = 0; path < paths.size(); ++path) {
      answers[path] = kUndecided;
      if (!shortcut_.begin(attempts_[path], paths[path].data(), std::ssize(paths[path]))) continue;
      aim(attempts_[path]);
      sought.add(path);
    }
    List candidates;
    while (sought.count > 0) search(sought, candidates, answers);

    for (const std::size_t path : candidates.take()) {
      Attempt& attempt = attempts_[path];
      if (!shortcut_.name_matches(attempt)) continue;
      prefetch(Section::texts, attempt.directory_offset() + offsetof(DirectoryRecord, path_length),
               sizeof(DirectoryRecord::path_length) + attempt.directory_length());
      candidates.add(path);
    }
    for (const std::size_t path : candidates.take()) {
      answers[path] = shortcut_.conclude(attempts_[path]);
    }
  }

 private:
  static constexpr std::size_t kUsualRecordBytes = 48;

  struct List {
    void add(std::size_t path) { paths[count++] = static_cast<std::uint16_t>(path); }
    /// Empties the list. Each path may be added again once it has been read.
    std::span<const std::uint16_t> take() { return {paths.data(), std::exchange(count, 0)}; }

    std::array<std::uint16_t, kMostPaths> paths;
    std::size_t count = 0;
  };

  /// Fetches the first and the last line, which are all of most texts.
  static void prefetch(const char* bytes, std::size_t size_bytes) {
    __builtin_prefetch(bytes);
    __builtin_prefetch(bytes + size_bytes - (size_bytes > 0 ? 1 : 0));
  }

  /// The offset has not been checked yet, but a prefetch never faults.
  void prefetch(Section section, std::uint64_t offset_bytes, std::size_t size_bytes) const {
    prefetch(tree_.start_of(section) + offset_bytes, size_bytes);
  }

  void aim(Attempt& attempt) const {
    shortcut_.aim(attempt);
    __builtin_prefetch(&tree_.bucket(attempt.probe.bucket));
  }

  /// Reads one bucket for each path that is sought.
  void search(List& sought, List& candidates, std::int64_t* answers) {
    for (const std::size_t path : sought.take()) {
      Attempt& attempt = attempts_[path];
      const Sighting sighting = shortcut_.search(attempt);
      if (sighting == Sighting::candidate) {
        prefetch(Section::records, attempt.record_offset, kUsualRecordBytes);
        candidates.add(path);
      } else if (sighting == Sighting::further) {
        __builtin_prefetch(&tree_.bucket(attempt.probe.bucket));
        sought.add(path);
      } else if (shortcut_.shorten(attempt)) {
        aim(attempt);
        sought.add(path);
      } else {
        answers[path] = shortcut_.conclude_unmatched(attempt);
      }
    }
  }

  const Tree& tree_;
  Shortcut<Bytes, Guard> shortcut_;
  std::array<Attempt, kMostPaths> attempts_;
};

}  // namespace breakeven::detail::paths::cpu
