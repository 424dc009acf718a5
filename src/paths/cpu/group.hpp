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
///
/// A prefetch holds up the processor until its page is found, so they are made in bursts, in which
/// the searches for pages overlap too.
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
      shortcut_.aim(attempts_[path]);
      sought.add(path);
    }
    List candidates;
    while (sought.count > 0) search(sought, candidates, answers);

    for (const std::size_t path : candidates.all()) {
      const char* const record = tree_.start_of(Section::records) + attempts_[path].record_offset;
      __builtin_prefetch(record);
      __builtin_prefetch(record + kUsualRecordBytes - 1);
    }
    for (const std::size_t path : candidates.take()) {
      if (shortcut_.name_matches(attempts_[path])) candidates.add(path);
    }

    const char* const lengths =
        tree_.start_of(Section::texts) + offsetof(DirectoryRecord, path_length);
    for (const std::size_t path : candidates.all()) {
      prefetch(lengths + attempts_[path].directory_offset(),
               sizeof(DirectoryRecord::path_length) + attempts_[path].directory_length() - 1);
    }
    for (const std::size_t path : candidates.all()) {
      answers[path] = shortcut_.conclude(attempts_[path]);
    }
  }

 private:
  static constexpr std::size_t kUsualRecordBytes = 48;

  struct List {
    void add(std::size_t path) { paths[count++] = static_cast<std::uint16_t>(path); }
    [[nodiscard]] std::span<const std::uint16_t> all() const { return {paths.data(), count}; }
    /// Empties the list. Each path may be added again once it has been read.
    std::span<const std::uint16_t> take() { return {paths.data(), std::exchange(count, 0)}; }

    std::array<std::uint16_t, kMostPaths> paths;
    std::size_t count = 0;
  };

  /// Fetches up to three lines, which are all of most texts. A wrong address does no harm.
  static void prefetch(const char* first, std::size_t last_offset) {
    __builtin_prefetch(first);
    __builtin_prefetch(first + last_offset / 2);
    __builtin_prefetch(first + last_offset);
  }

  /// Reads one bucket for each path that is sought.
  void search(List& sought, List& candidates, std::int64_t* answers) {
    for (const std::size_t path : sought.all()) {
      __builtin_prefetch(&tree_.bucket(attempts_[path].probe.bucket));
    }
    for (const std::size_t path : sought.take()) {
      Attempt& attempt = attempts_[path];
      const Sighting sighting = shortcut_.search(attempt);
      if (sighting == Sighting::candidate) {
        candidates.add(path);
      } else if (sighting == Sighting::further) {
        sought.add(path);
      } else if (shortcut_.shorten(attempt)) {
        shortcut_.aim(attempt);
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
