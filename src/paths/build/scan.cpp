// Scans a directory. Each thread descends depth first, naming everything relative to an open
// directory, and hands half of its oldest branch to a thread that is idle.

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <deque>
#include <filesystem>
#include <optional>
#include <string>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "breakeven/paths.hpp"
#include "core/directories.hpp"
#include "core/fail.hpp"
#include "core/files.hpp"
#include "paths/build/folder_reader.hpp"
#include "paths/build/reporter.hpp"
#include "paths/build/scan_crew.hpp"
#include "paths/image.hpp"
#include "paths/index_state.hpp"

namespace breakeven::detail::paths {
namespace {

/// Besides its window: the first branch, a directory being read, and a branch being given.
constexpr std::int64_t kOtherDescriptorsPerThread = 3;
constexpr std::int64_t kLargestWindow = 16;
constexpr int kLongestTickMilliseconds = 20;

/// One thread's way down from a branch. Only the first and the last `window` branches stay open.
class Descent {
 public:
  Descent(FolderReader& reader, ScanCrew& crew, std::size_t window)
      : reader_(reader), crew_(crew), window_(window) {}

  void run(int thread, Branch first) {
    branches_.push_back(std::move(first));
    while (!branches_.empty() && crew_.advance(thread, 0)) {
      if (branches_.back().unread.empty()) {
        climb();
        continue;
      }
      const Folder& folder = *branches_.back().unread.back();
      branches_.back().unread.pop_back();
      if (crew_.idle_count() > 0) share();
      Branch below = reader_.read(branches_.back().file.descriptor(), folder);
      if (below.unread.empty()) continue;
      branches_.push_back(std::move(below));
      if (branches_.size() > window_ + 1) branches_[branches_.size() - window_ - 1].file.close();
    }
  }

 private:
  void share() {
    if (share(branches_.front())) return;
    for (std::size_t index = branches_.size() - std::min(window_, branches_.size());
         index < branches_.size(); ++index) {
      if (share(branches_[index])) return;
    }
  }

  bool share(Branch& branch) {
    if (branch.unread.empty()) return false;
    OpenFile copy(fcntl(branch.file.descriptor(), F_DUPFD_CLOEXEC, 0));
    if (copy.descriptor() < 0) return false;
    const auto middle = branch.unread.begin() + (std::ssize(branch.unread) + 1) / 2;
    crew_.give({branch.folder, std::move(copy), {branch.unread.begin(), middle}});
    branch.unread.erase(branch.unread.begin(), middle);
    return true;
  }

  void climb() {
    const OpenFile left = std::move(branches_.back().file);
    branches_.pop_back();
    if (branches_.empty() || branches_.back().file.descriptor() >= 0) return;
    Branch& branch = branches_.back();
    OpenFile above(openat(left.descriptor(), "..", kFolderFlags));
    struct stat status {};
    if (fstat(above.descriptor(), &status) == 0 && identity_of(status) == branch.folder->identity) {
      branch.file = std::move(above);
      return;
    }
    // Something has been moved, so ".." leads elsewhere.
    above.close();
    if (const int error = branch.unread.empty() ? 0 : reopen_by_names(); error != 0) {
      for (const Folder* folder : std::exchange(branch.unread, {})) reader_.give_up(*folder, error);
    }
  }

  /// Returns 0 or the errno.
  int reopen_by_names() {
    OpenFile file;
    for (std::size_t index = 1; index < branches_.size(); ++index) {
      OpenFile below = open_folder((index == 1 ? branches_[0].file : file).descriptor(),
                                   *branches_[index].folder);
      if (below.descriptor() < 0) return errno;
      file = std::move(below);
    }
    branches_.back().file = std::move(file);
    return 0;
  }

  FolderReader& reader_;
  ScanCrew& crew_;
  std::size_t window_;
  std::vector<Branch> branches_;
};

/// A file that is written twice in one tick of the kernel keeps its ctime. Once that tick is over,
/// every later write shows.
void wait_for_tick_after(Moment change) {
  for (int waited = 0; waited < kLongestTickMilliseconds; ++waited) {
    const timespec now = file_clock();
    if (Moment(now.tv_sec, now.tv_nsec) > change) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

RawTree scan_tree(const std::filesystem::path& directory, bool is_one_file_system,
                  Reporter& reporter) {
  Branch first{nullptr, OpenFile(kScanOp, directory, kFolderFlags), {}};
  RawTree tree;
  tree.origin = Origin::scan;
  tree.is_one_file_system = is_one_file_system;
  std::error_code error;
  tree.real_root = canonical(directory, error);
  if (error) fail_on_file(kScanOp, "resolve", directory, error.value());

  // The rest of the process keeps three quarters of the descriptors.
  const std::int64_t descriptor_count = descriptor_limit() / 4;
  const auto threads = static_cast<int>(std::clamp<std::int64_t>(
      descriptor_count / (kOtherDescriptorsPerThread + 1), 1, reporter.threads()));
  const std::int64_t window = std::clamp<std::int64_t>(
      descriptor_count / threads - kOtherDescriptorsPerThread, 1, kLargestWindow);

  ScanCrew crew(reporter, threads);
  std::deque<FolderReader> readers;
  for (int thread = 0; thread < threads; ++thread) readers.emplace_back(tree, crew, thread);
  const Folder& root = readers[0].read_root(first.file.descriptor());
  tree.root = root.node;
  first.unread.push_back(&root);
  crew.run(std::move(first), [&](int thread, Branch branch) {
    Descent(readers[thread], crew, static_cast<std::size_t>(window)).run(thread, std::move(branch));
  });
  for (FolderReader& reader : readers) {
    wait_for_tick_after(reader.latest_change());
    reader.move_results(tree);
  }
  return tree;
}

}  // namespace
}  // namespace breakeven::detail::paths

namespace breakeven::paths {

using namespace detail::paths;

Index Index::scan(const std::filesystem::path& directory, const BuildOptions& options) {
  Reporter reporter(kScanOp, options);
  return build_index(scan_tree(directory, options.one_file_system, reporter), reporter);
}

// Skipping directories whose mtime is the same would miss files that were rewritten in place.
Index Index::refresh(const BuildOptions& options) const {
  const Header& header = IndexAccess::image(*this).header();
  const std::optional<std::string> directory = root();
  if (!directory) {
    detail::fail<ValueError>(
        "paths.refresh: the index was built from {}, so it has no directory to scan again. Build a "
        "new one.",
        header.origin == Origin::list ? "a list" : "an archive");
  }
  BuildOptions same = options;
  same.one_file_system |= header.is_one_file_system != 0;
  return scan(*directory, same);
}

}  // namespace breakeven::paths
