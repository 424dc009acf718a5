#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "breakeven/array.hpp"
#include "breakeven/errors.hpp"

// An index of a file tree that resolves paths as the kernel would.
//
// Paths and names are bytes. The indexed directory is "/", and relative paths start there too. An
// entry is a file, directory, link or the like, and has an id from 0, the root, to size() - 1.

namespace breakeven::paths {

/// An index file, list or archive is damaged, of another format, or from a later release.
class FormatError : public OSError {
 public:
  using OSError::OSError;
};

/// `unknown` is what a list says of a path with nothing below it and no trailing slash, and a scan
/// of a name that it could not examine. Lookups and searches take the former for a file.
enum class Type : std::uint8_t {
  unknown,
  file,
  directory,
  symlink,
  fifo,
  socket,
  character_device,
  block_device,
};

[[nodiscard]] std::string to_string(Type type);
/// Reads a name that `to_string` gives, or the letter that find(1) uses. @throws ValueError
[[nodiscard]] Type parse_type(std::string_view name);

/// What is known of an entry. Lists know only types, and archives nothing of implied directories.
struct Stat {
  std::int64_t id = 0;
  Type type = Type::unknown;
  std::optional<std::int64_t> size_bytes = {};
  std::optional<std::int64_t> disk_bytes = {};
  std::optional<std::int64_t> permissions = {};  ///< The low 12 bits of the mode.
  std::optional<std::int64_t> uid = {};
  std::optional<std::int64_t> gid = {};
  std::optional<std::int64_t> mtime_nanoseconds = {};
  std::string link_target = {};
  bool is_unreadable = false;  ///< A directory whose contents are unknown.
};

/// Something that building left out, such as an unreadable directory or a file that vanished.
struct Problem {
  std::string path;
  int error_number = 0;
  std::string message;
};

/// The callbacks run on the caller's thread, and may throw to stop the work.
struct BuildOptions {
  int threads = 0;  ///< Zero means `thread_count()`.
  /// Leaves out what is below mount points, as `find -xdev` does.
  bool one_file_system = false;
  /// By default each message goes to standard error.
  std::function<void(const Problem&)> on_problem = {};
  /// Is told a few times a second how many entries have been found.
  std::function<void(std::int64_t entry_count)> on_progress = {};
};

struct LookupOptions {
  /// Whether a link that is the last component is followed. Earlier ones always are.
  bool follow_symlinks = true;
  /// Where the work runs and the result belongs: by default that of an input array, else
  /// `default_device()`.
  std::optional<Device> device = {};
};

/// Paths end to end, as Arrow holds strings: path i is `bytes[offsets[i]:offsets[i + 1]]`.
struct PackedPaths {
  Array bytes;    ///< uint8 of one axis.
  Array offsets;  ///< int32 or int64 of one axis, one longer than the batch.
};

/// The answer to `lookup_async`. Dropping it does not cancel the work.
class Future {
 public:
  [[nodiscard]] bool done() const;
  /// Waits for at most `seconds`, and returns `done()`.
  [[nodiscard]] bool wait_for(double seconds) const;
  /// Waits, and returns what `lookup` would have, or throws what it threw.
  [[nodiscard]] Array result() const;

 private:
  friend class Index;
  struct State;
  explicit Future(std::shared_ptr<State> state) : state_(std::move(state)) {}

  std::shared_ptr<State> state_;
};

/// What `find` looks for. An entry has to meet every condition, and an unknown value meets none.
struct Query {
  /// With `*`, `?` or `[`, a glob that has to match the whole name; else a part of the name. If it
  /// has a slash it applies to the entry's path from "/" instead, where `*` matches slashes too.
  /// One that starts with the real location, and matches nothing, is tried without that.
  /// It has at most 2,048 bytes, and matches UTF-8 characters unless it is not UTF-8 itself.
  std::string pattern = {};
  enum class Syntax : std::uint8_t { automatic, glob, substring } syntax = Syntax::automatic;
  bool whole_path = false;  ///< Applies the pattern to the path, even without a slash.
  bool ignore_case = false;
  std::string under = "/";       ///< The directory to search below, which is itself left out.
  std::vector<Type> types = {};  ///< Any of these, or any at all if there are none.
  std::optional<std::int64_t> min_size_bytes = {};  ///< Inclusive, as is the next.
  std::optional<std::int64_t> max_size_bytes = {};
  std::optional<std::int64_t> newer_than_nanoseconds = {};  ///< Exclusive, as is the next.
  std::optional<std::int64_t> older_than_nanoseconds = {};
  std::optional<std::int64_t> uid = {};
  std::optional<std::int64_t> gid = {};
  std::optional<Device> device = {};
};

/// Of an entry and all below it. Hard links to one file count once in the sums, as in du(1).
struct Totals {
  std::int64_t entry_count = 0;
  std::int64_t directory_count = 0;
  std::int64_t size_bytes = 0;
  std::int64_t disk_bytes = 0;
  std::int64_t unknown_size_count = 0;       ///< Entries that `size_bytes` leaves out.
  std::int64_t unknown_disk_size_count = 0;  ///< Entries that `disk_bytes` leaves out.
  std::int64_t unreadable_count = 0;         ///< Directories that the scan was not allowed to read.
};

/// `type` is a `Type` as uint8, and the others int64. What is unknown is -1, or for times the
/// least int64, which NumPy reads as NaT.
enum class Column : std::uint8_t { type, parent, size, disk_size, permissions, uid, gid, mtime };

struct Change {
  enum class Kind : std::uint8_t { added, removed, modified } kind;
  std::string path;
};

/// An index never changes. Copies share it, and any thread may use any of them. Whatever reads it
/// throws `FormatError` on meeting a damaged block.
class Index {
 public:
  /// Scans a directory in parallel, following no link below it. @throws FileError
  [[nodiscard]] static Index scan(const std::filesystem::path& directory,
                                  const BuildOptions& options = {});
  /// Reads paths that are separated by line ends or NULs, plain or compressed.
  [[nodiscard]] static Index from_list(const std::filesystem::path& file,
                                       const BuildOptions& options = {});
  /// Takes the paths as they are, each as a list would give it.
  [[nodiscard]] static Index from_paths(std::span<const std::string_view> paths,
                                        const BuildOptions& options = {});
  /// Reads a tar archive, plain or compressed, or a zip archive.
  [[nodiscard]] static Index from_tar(const std::filesystem::path& file,
                                      const BuildOptions& options = {});

  /// Maps a saved index, which takes the same short time at any size.
  [[nodiscard]] static Index open(const std::filesystem::path& file);
  /// Writes the index, whole or not at all.
  void save(const std::filesystem::path& file) const;
  /// Checks every block and the structure. @throws FormatError
  void verify() const;

  /// Returns what `save` would write. It lasts as long as any copy of the index.
  [[nodiscard]] std::string_view bytes() const;
  /// Copies what `bytes` gave, and checks it as `open` checks a file.
  [[nodiscard]] static Index from_bytes(std::string_view bytes);
  /// Returns a hash of the checksums. If two indexes share it, their ids and answers are the same.
  [[nodiscard]] std::uint64_t fingerprint() const;

  /// Returns an index of the scanned directory as it is now.
  /// @throws ValueError if this one was not made by a scan.
  [[nodiscard]] Index refresh(const BuildOptions& options = {}) const;
  /// Returns what has to change to get `newer` from this one, sorted by path.
  [[nodiscard]] std::vector<Change> diff(const Index& newer) const;

  [[nodiscard]] std::int64_t size() const;
  [[nodiscard]] std::int64_t size_bytes() const;
  /// Where the scanned directory is; nothing for a list or an archive.
  [[nodiscard]] std::optional<std::string> root() const;

  /// Returns the entry's id, or minus the errno: ENOENT, ENOTDIR, ELOOP, ENAMETOOLONG, EACCES below
  /// an unreadable directory, EXDEV for a link that leaves the tree, or EINVAL for a NUL.
  [[nodiscard]] std::int64_t lookup(std::string_view path, bool follow_symlinks = true) const;

  /// Looks up a batch, wherever that ends first, and returns the answers as int64.
  /// @throws ValueError if offsets decrease or lie outside the bytes.
  [[nodiscard]] Array lookup(std::span<const std::string_view> paths,
                             const LookupOptions& options = {}) const;
  [[nodiscard]] Array lookup(const PackedPaths& paths, const LookupOptions& options = {}) const;

  /// Copies the paths and returns at once. Requests that wait at the same time become one batch.
  [[nodiscard]] Future lookup_async(std::span<const std::string_view> paths,
                                    const LookupOptions& options = {}) const;

  // Those that take a path throw the `FileError` for what `lookup` says, and those that take an id
  // an `IndexError` if there is no such entry.

  [[nodiscard]] Stat stat(std::string_view path, bool follow_symlinks = true) const;
  [[nodiscard]] Stat stat_of(std::int64_t id) const;
  /// Returns the entry's path from "/".
  [[nodiscard]] std::string path(std::int64_t id) const;
  [[nodiscard]] std::string name(std::int64_t id) const;
  /// The root is its own parent.
  [[nodiscard]] std::int64_t parent(std::int64_t id) const;
  /// Returns the id of a directory's first entry and the id after its last. They are sorted by
  /// name.
  [[nodiscard]] std::pair<std::int64_t, std::int64_t> children(std::int64_t id) const;
  /// Returns the names in a directory, sorted as bytes.
  [[nodiscard]] std::vector<std::string> listdir(std::string_view path = "/") const;

  struct Visit {
    std::string path;
    std::vector<std::string> directories;  ///< Removing one skips it.
    std::vector<std::string> others;
  };
  /// Calls `visit` for a directory and then for the readable ones below it, following no link.
  void walk(std::string_view top, const std::function<void(Visit&)>& visit) const;

  /// Returns the ids of the matching entries, ascending, as int64.
  /// @throws ValueError if it asks about sizes, times or owners, and the index is of a list.
  [[nodiscard]] Array find(const Query& query) const;
  [[nodiscard]] std::int64_t count(const Query& query) const;

  /// Like du(1), it does not follow a link that is the last component.
  [[nodiscard]] Totals totals(std::string_view path = "/") const;
  [[nodiscard]] Totals totals_of(std::int64_t id) const;
  /// Returns one value for each entry, by id.
  [[nodiscard]] Array column(Column column, std::optional<Device> device = {}) const;

 private:
  friend struct IndexAccess;
  struct State;
  explicit Index(std::shared_ptr<State> state) : state_(std::move(state)) {}

  std::shared_ptr<State> state_;
};

}  // namespace breakeven::paths
