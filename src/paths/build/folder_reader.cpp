#include "paths/build/folder_reader.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "core/directories.hpp"
#include "core/hash.hpp"
#include "core/text.hpp"
#include "devices/cpu/thread_pool.hpp"

namespace breakeven::detail::paths {
namespace {

/// Names are examined in batches, between which a scan reports and may stop.
constexpr std::size_t kBatchSize = 2048;
constexpr int kLeastNamesPerThread = 128;

/// A name with a NUL after it. The root's is ".".
class SystemName {
 public:
  explicit SystemName(const Node& node) {  // NOLINT(cppcoreguidelines-pro-type-member-init)
    bytes_[0] = '.';
    *std::max(node.copy_name(bytes_), bytes_ + 1) = '\0';
  }

  [[nodiscard]] const char* c_str() const { return bytes_; }

 private:
  char bytes_[kLongestName + 1];
};

/// Confirms a loop by climbing from the open directory that holds `folder`. If the tree is
/// changing, the inode that an ancestor had may have gone to a new directory.
bool is_above_now(int descriptor, const Folder& folder) {
  OpenFile level;
  for (const Folder* above = folder.above; above != nullptr; above = above->above) {
    struct stat status {};
    if (fstat(descriptor, &status) != 0) return false;
    if (identity_of(status) == folder.identity) return true;
    level = OpenFile(openat(descriptor, "..", kFolderFlags));
    descriptor = level.descriptor();
  }
  return false;
}

int examine_name(int descriptor, const Node& node, struct stat& status) {
  while (fstatat(descriptor, SystemName(node).c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) {
    if (errno != EINTR) return errno;
  }
  return 0;
}

}  // namespace

Identity identity_of(const struct stat& status) { return {status.st_dev, status.st_ino}; }

OpenFile open_folder(int above, const Folder& folder) {
  for (;;) {
    const int descriptor =
        openat(above, SystemName(*folder.node).c_str(), kFolderFlags | O_NOFOLLOW);
    if (descriptor >= 0 || errno != EINTR) return OpenFile(descriptor);
  }
}

const Folder& FolderReader::read_root(int descriptor) {
  struct stat status {};
  if (fstat(descriptor, &status) != 0) fail_on_file(kScanOp, "read", tree_.real_root, errno);
  Node& root = Node::make(nodes_, "", Type::directory, true);
  record(root, status);
  return folders_.emplace_back(Folder{nullptr, &root, identity_of(status)});
}

Branch FolderReader::read(int above, const Folder& folder) {
  if (crew_.is_loop(folder) && is_above_now(above, folder)) {
    folder.node->kind |= kOtherFileSystem;
    report(folder.above, folder.node->name(), ELOOP,
           "It is a mount of a directory above it, so its contents are left out.");
    return {};
  }
  Branch branch{&folder, open_folder(above, folder), {}};
  if (branch.file.descriptor() < 0) {
    give_up(folder, errno);
    return {};
  }
  if (!read_names(branch) || found_.empty()) return {};

  // File systems keep inodes in this order, so a cold scan reads each of their blocks once.
  std::ranges::sort(found_, {}, &Found::inode);
  for (std::size_t first = 0; first < found_.size(); first += kBatchSize) {
    const auto batch =
        std::span(found_).subspan(first, std::min(kBatchSize, found_.size() - first));
    if (!examine(branch, batch) || !crew_.advance(thread_, std::ssize(batch))) return {};
  }
  std::ranges::reverse(branch.unread);
  return branch;
}

bool FolderReader::read_names(const Branch& branch) {
  found_.clear();
  const int error = read_directory(branch.file.descriptor(), [&](const DirectoryEntry& entry) {
    if (entry.name.size() > kLongestName) {
      report(branch.folder, entry.name, ENAMETOOLONG, "It is left out.");
    } else {
      found_.push_back(
          {entry.inode, &Node::make(nodes_, entry.name, type_of_mode(entry.mode), true)});
    }
  });
  if (error != 0) {
    give_up(*branch.folder, error);
    return false;
  }
  std::span listing(
      reinterpret_cast<Node**>(listing_memory_.allocate(found_.size() * sizeof(Node*))),
      found_.size());
  std::ranges::transform(found_, listing.begin(), &Found::node);
  // A name that is removed and made again meanwhile may be given twice.
  if (sorter_.sort(listing)) {
    for (std::size_t index = 1; index < listing.size(); ++index) {
      if (listing[index]->name() == listing[index - 1]->name())
        listing[index]->kind = Node::kVanished;
    }
    std::erase_if(found_, [](const Found& found) { return found.node->kind == Node::kVanished; });
  }
  branch.folder->node->below = listings_.emplace_back(crew_.number_listing(), listing).first;
  return true;
}

bool FolderReader::examine(Branch& branch, std::span<const Found> batch) {
  const int descriptor = branch.file.descriptor();
  examined_.resize(std::max(examined_.size(), batch.size()));
  const int width =
      std::min(1 + crew_.idle_count(), static_cast<int>(batch.size()) / kLeastNamesPerThread);
  parallel_for(std::ssize(batch), width, [&](Range part) {
    for (std::int64_t index = part.first; index < part.last; ++index) {
      examined_[index].error_number =
          examine_name(descriptor, *batch[index].node, examined_[index].status);
    }
  });
  for (std::size_t index = 0; index < batch.size(); ++index) {
    Node& node = *batch[index].node;
    auto& [status, error] = examined_[index];
    if (error == 0) record(node, status);
    if (error == 0 && node.type() == Type::symlink) error = read_link(descriptor, node);
    if (error == EACCES && fstatat(descriptor, ".", &status, 0) != 0 && errno == EACCES) {
      // It can be read but not searched, so the kernel refuses every path below it.
      give_up(*branch.folder, EACCES);
      return false;
    }
    if (error != 0) {
      report(branch.folder, node.name(), error,
             error == ENOENT ? "It is left out." : "Only its name is indexed.");
      node.attributes().known_fields = 0;
      if (node.type() == Type::directory) node.kind |= kUnreadable;
      if (node.type() == Type::symlink) node.kind = static_cast<std::uint8_t>(Type::unknown);
      if (error == ENOENT) node.kind = Node::kVanished;
    } else if (node.type() == Type::directory) {
      const Identity identity = identity_of(status);
      if (tree_.is_one_file_system && identity.first != branch.folder->identity.first) {
        node.kind |= kOtherFileSystem;
      } else {
        branch.unread.push_back(&folders_.emplace_back(Folder{branch.folder, &node, identity}));
      }
    }
  }
  return true;
}

void FolderReader::record(Node& node, const struct stat& status) {
  node.kind = static_cast<std::uint8_t>(type_of_mode(status.st_mode));
  Attributes& attributes = node.attributes();
  attributes.set(Field::size, status.st_size);
  attributes.set(Field::disk_sectors, status.st_blocks);
  attributes.set(Field::permissions, status.st_mode & 07777U);
  attributes.set(Field::uid, status.st_uid);
  attributes.set(Field::gid, status.st_gid);
  const timespec modified = modification_time(status);
  attributes.set_mtime(modified.tv_sec, modified.tv_nsec);
  const timespec changed = change_time(status);
  attributes.set(Field::change_stamp,
                 static_cast<std::int64_t>(
                     hash_values(0, changed.tv_sec, changed.tv_nsec, status.st_ino) >> 33));
  if (const Moment moment(changed.tv_sec, changed.tv_nsec);
      moment > latest_change_ && moment.first <= file_clock().tv_sec + 1) {
    latest_change_ = moment;
  }
  if (status.st_nlink > 1 && node.type() != Type::directory) {
    attributes.set(Field::link_group, static_cast<std::int64_t>(status.st_ino));
    attributes.device = static_cast<std::uint64_t>(status.st_dev);
  }
}

int FolderReader::read_link(int descriptor, Node& node) {
  target_.resize(std::max<std::size_t>(target_.size(), kLongestPath + 1));
  for (;;) {
    const ssize_t length =
        readlinkat(descriptor, SystemName(node).c_str(), target_.data(), target_.size());
    if (length < 0 && errno != EINTR) return errno;
    if (length == std::ssize(target_)) {
      target_.resize(2 * target_.size());
    } else if (length >= 0) {
      node.attributes().set_link_target(
          nodes_.copy({target_.data(), static_cast<std::size_t>(length)}));
      return 0;
    }
  }
}

void FolderReader::give_up(const Folder& folder, int error_number) {
  Node& node = *folder.node;
  if (folder.above == nullptr || error_number == EMFILE || error_number == ENFILE ||
      error_number == ENOMEM) {
    fail_on_file(kScanOp, "read", real_path(folder.above, node.name()), error_number);
  }
  // The last two mean that something else has taken its name.
  const bool is_gone = error_number == ENOENT || error_number == ENOTDIR || error_number == ELOOP;
  node.kind = is_gone ? Node::kVanished : node.kind | kUnreadable;
  node.below = Node::kNothingBelow;
  report(folder.above, node.name(), error_number,
         is_gone ? "It is left out." : "Its contents are left out.");
}

void FolderReader::report(const Folder* above, std::string_view name, int error_number,
                          std::string_view outcome) {
  const std::string path = real_path(above, name);
  crew_.report({path, error_number,
                fmt::format("{}: cannot read {}: {}. {}", kScanOp, quote_path(path),
                            std::generic_category().message(error_number), outcome)});
}

std::string FolderReader::real_path(const Folder* above, std::string_view name) const {
  std::vector<std::string_view> names;
  for (; above != nullptr; above = above->above)
    names.push_back(std::exchange(name, above->node->name()));
  std::string path = tree_.real_root;
  for (; !names.empty(); names.pop_back()) path.append(path == "/" ? "" : "/").append(names.back());
  return path;
}

void FolderReader::move_results(RawTree& tree) {
  for (const auto& [number, listing] : listings_) {
    if (number >= tree.listings.size()) tree.listings.resize(std::size_t{number} + 1);
    tree.listings[number] = listing;
  }
  tree.node_memory.push_back(std::move(nodes_));
  tree.listing_memory.push_back(std::move(listing_memory_));
}

}  // namespace breakeven::detail::paths
