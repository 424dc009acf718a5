#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "paths/build/listed_path.hpp"
#include "paths/build/raw_tree.hpp"
#include "paths/build/repeat_filter.hpp"
#include "paths/build/reporter.hpp"

namespace breakeven::detail::paths {

/// Makes a tree of whole paths, which come in any order.
///
/// Only directories are hashed. Every other entry is usually appended unseen, and sorting each
/// directory then shows the repeats.
class PathCollector {
 public:
  static constexpr std::size_t kBatchSize = 64;

  PathCollector(Origin origin, Reporter& reporter);
  PathCollector(const PathCollector&) = delete;
  PathCollector& operator=(const PathCollector&) = delete;

  /// Fetches into the cache what `add` will need for up to `kBatchSize` paths.
  void prepare(std::span<const std::string_view> paths) const;

  /// Adds a path of a list, unless it has a flaw.
  Flaw add(std::string_view path);

  /// Adds a member of an archive by its normal path. The caller fills in the attributes.
  Node& add_member(std::string_view normal, Type type);

  /// Forgets the members so far that lie below a normal path, and says whether there were any.
  bool drop_below(std::string_view normal);

  /// Returns a copy that lasts until the index is built.
  std::string_view keep(std::string_view text) { return kept_.copy(text); }

  [[nodiscard]] std::int64_t count() const { return count_; }

  Index finish();

 private:
  /// A directory. Its path usually lies just before it.
  struct [[gnu::packed]] Key {
    /// A length that no path has, so that the key is not found again.
    static constexpr std::uint32_t kDropped = UINT32_MAX;

    const char* path;
    std::uint32_t path_length;
    std::uint32_t listing;
    std::uint64_t entry_count;
  };
  struct Slot {
    std::uint64_t hash;
    Key* key;
  };

  /// Returns null if there is none, as for any path that is not normal.
  Key* find_directory(std::string_view path);
  Key& make_directory(std::string_view normal);
  void insert(Slot slot);
  Node& append(Key& directory, std::string_view name, Type type, bool has_attributes);
  void add_listed(Key& directory, std::string_view name, Type type);
  void group_by_directory();
  void sort_directories();

  Reporter& reporter_;
  RawTree tree_;
  Arena nodes_;
  Arena kept_;
  std::int64_t count_ = 0;
  RepeatFilter repeats_;

  Arena keys_;
  Zeros<Slot> slots_;
  std::vector<Node*> directories_;                               ///< By listing.
  std::unordered_multimap<std::uint32_t, Key*> subdirectories_;  ///< Of an archive, by listing.
  Key root_;
  Key* last_found_ = &root_;  ///< Most lists keep a directory's entries together.
  std::string normal_;
};

}  // namespace breakeven::detail::paths
