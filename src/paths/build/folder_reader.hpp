#pragma once

#include <fcntl.h>
#include <sys/stat.h>

#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "paths/build/name_sorter.hpp"
#include "paths/build/raw_tree.hpp"
#include "paths/build/scan_crew.hpp"

namespace breakeven::detail::paths {

inline constexpr std::string_view kScanOp = "paths.scan";
inline constexpr int kFolderFlags = O_RDONLY | O_DIRECTORY | O_CLOEXEC;

/// Seconds and nanoseconds.
using Moment = std::pair<std::int64_t, std::int64_t>;

Identity identity_of(const struct stat& status);

/// Opens a directory of the one that is open as `above`, following no link, or sets errno.
OpenFile open_folder(int above, const Folder& folder);

/// Reads directories into listings, for one thread of a scan.
class FolderReader {
 public:
  FolderReader(const RawTree& tree, ScanCrew& crew, int thread)
      : tree_(tree), crew_(crew), thread_(thread) {}

  /// Examines the root, which is open as `descriptor`.
  const Folder& read_root(int descriptor);

  /// Opens and reads a directory of the one that is open as `above`.
  Branch read(int above, const Folder& folder);

  /// Marks a directory as gone or unreadable, and reports it.
  /// @throws FileError if it is the root, or if the fault is not the directory's own.
  void give_up(const Folder& folder, int error_number);

  /// The latest ctime that it met, leaving out those in the future.
  [[nodiscard]] Moment latest_change() const { return latest_change_; }

  void move_results(RawTree& tree);

 private:
  struct Found {
    std::uint64_t inode;
    Node* node;
  };
  struct Examined {
    struct stat status;
    int error_number;
  };

  bool read_names(const Branch& branch);
  bool examine(Branch& branch, std::span<const Found> batch);
  void record(Node& node, const struct stat& status);
  int read_link(int descriptor, Node& node);
  void report(const Folder* above, std::string_view name, int error_number,
              std::string_view outcome);
  [[nodiscard]] std::string real_path(const Folder* above, std::string_view name) const;

  const RawTree& tree_;
  ScanCrew& crew_;
  int thread_;
  Arena nodes_;
  Arena listing_memory_;
  std::vector<std::pair<std::uint32_t, std::span<Node*>>> listings_;
  std::deque<Folder> folders_;
  Moment latest_change_;

  std::vector<Found> found_;
  std::vector<Examined> examined_;
  std::string target_;
  NameSorter sorter_;
};

}  // namespace breakeven::detail::paths
