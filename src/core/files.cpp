#include "core/files.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <fstream>
#include <random>
#include <sstream>
#include <system_error>
#include <utility>

#include "core/fail.hpp"
#include "core/system.hpp"
#include "core/text.hpp"

namespace breakeven::detail {
namespace {

/// The drafts' names, where a signal handler can read them. Any more go unlisted.
constinit std::array<std::atomic<const char*>, 16> drafts{};
constinit std::atomic<bool> is_removing_drafts{false};

void replace_listed_draft(const char* old_name, const char* new_name) {
  for (std::atomic<const char*>& slot : drafts) {
    const char* expected = old_name;
    if (slot.compare_exchange_strong(expected, new_name)) return;
  }
}

/// Returns the descriptor that a name such as /dev/stdout stands for.
std::optional<int> descriptor_named(std::string_view path) {
  if (path == "/dev/stdin") return STDIN_FILENO;
  if (path == "/dev/stdout") return STDOUT_FILENO;
  if (path == "/dev/stderr") return STDERR_FILENO;
  for (const std::string_view folder : {"/dev/fd/", "/proc/self/fd/"}) {
    if (!path.starts_with(folder)) continue;
    const auto number = parse_integer(path.substr(folder.size()));
    if (number && std::in_range<int>(*number)) return static_cast<int>(*number);
  }
  return {};
}

std::optional<struct stat> look_up(const std::filesystem::path& path) {
  struct stat status {};
  const std::optional<int> descriptor = descriptor_named(path.native());
  const int result = descriptor ? fstat(*descriptor, &status) : stat(path.c_str(), &status);
  return result == 0 ? std::optional(status) : std::nullopt;
}

/// Not every file system can sync a folder, and writing in one does not take the right to read it.
void try_to_sync_folder(const std::filesystem::path& folder) {
  const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return;
  fsync(descriptor);
  close(descriptor);
}

}  // namespace

std::optional<std::string> read_file(const std::filesystem::path& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return {};
  const std::ifstream file(path, std::ios::binary);
  if (!file) return {};
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return std::move(bytes).str();
}

bool is_same_file(const std::filesystem::path& first, const std::filesystem::path& second) {
  const auto one = look_up(first);
  const auto other = look_up(second);
  if (one && other) {
    // A terminal or a socket may well be both read and written.
    return one->st_dev == other->st_dev && one->st_ino == other->st_ino && !S_ISCHR(one->st_mode) &&
           !S_ISSOCK(one->st_mode);
  }
  if (one || other) return false;
  std::error_code error;
  const auto resolve = [&](const std::filesystem::path& path) {
    return weakly_canonical(absolute(path, error), error);
  };
  return resolve(first) == resolve(second) && !error;
}

void fail_on_file(std::string_view op, std::string_view verb, const std::string& name,
                  int error_number) {
  throw FileError(fmt::format("{}: cannot {} {}: {}.", op, verb, quote_path(name),
                              std::generic_category().message(error_number)),
                  error_number, name);
}

OpenFile::OpenFile(std::string_view op, const std::filesystem::path& path, int flags,
                   unsigned mode) {
  const std::string_view verb = (flags & O_ACCMODE) == O_RDONLY ? "read" : "write";
  if (path.native().find('\0') != std::string::npos) fail_on_file(op, verb, path, EINVAL);
  descriptor_ = open(path.c_str(), flags | O_CLOEXEC, mode);
  if (const int error = errno; descriptor_ < 0) fail_on_file(op, verb, path, error);
}

int OpenFile::close() {
  return descriptor_ < 0 || ::close(std::exchange(descriptor_, -1)) == 0 ? 0 : errno;
}

void write_all(std::string_view op, const std::string& name, int descriptor,
               std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno == EAGAIN) {
      pollfd request{descriptor, POLLOUT, 0};
      poll(&request, 1, -1);
    } else if (errno != EINTR) {
      fail_on_file(op, "write", name, errno);
    }
  }
}

AtomicFile::AtomicFile(std::string_view op, std::filesystem::path path, unsigned mode)
    : op_(op), path_(std::move(path)), generation_(fork_generation()) {
  if (path_.native().find('\0') != std::string::npos) fail_on_file(op, "write", path_, EINVAL);
  // Replacing the file behind a descriptor would undo the shell's redirection.
  if (const std::optional<int> named = descriptor_named(path_.native())) {
    file_ = OpenFile(fcntl(*named, F_DUPFD_CLOEXEC, 0));
    if (descriptor() < 0) fail_on_file(op, "write", path_, errno);
    return;
  }
  struct stat old {};
  const bool exists = stat(path_.c_str(), &old) == 0;
  if (!exists && errno == ENAMETOOLONG) fail_on_file(op, "write", path_, ENAMETOOLONG);
  if (exists && !S_ISREG(old.st_mode)) {
    file_ = OpenFile(op, path_, O_WRONLY);
    return;
  }
  std::error_code error;
  // The working folder may change before the commit.
  target_ = exists ? canonical(path_, error) : absolute(path_, error);
  if (error) fail_on_file(op, "write", path_, error.value());
  std::random_device random;
  draft_ = target_.parent_path() / fmt::format(".breakeven-{:x}{:x}", random(), random());
  replace_listed_draft(nullptr, draft_.c_str());
  try {
    file_ = OpenFile(op, draft_, O_WRONLY | O_CREAT | O_EXCL, mode);
  } catch (const FileError& refusal) {
    forget_draft();
    fail_on_file(op, "write", path_, refusal.error_number());
  }
  if (exists) fchmod(descriptor(), old.st_mode & 0777U);
}

AtomicFile::~AtomicFile() {
  if (!is_draft()) return;
  // After a fork the draft is still the parent's.
  if (generation_ == fork_generation()) unlink(draft_.c_str());
  forget_draft();
}

void AtomicFile::commit(Durability durability) {
  const bool must_sync = is_draft() && durability == Durability::synced;
  int error = must_sync && fsync(descriptor()) != 0 ? errno : file_.close();
  if (error == 0 && is_draft() && rename(draft_.c_str(), target_.c_str()) != 0) error = errno;
  if (error != 0) fail_on_file(op_, "write", path_, error);
  forget_draft();
  if (must_sync) try_to_sync_folder(target_.parent_path());
}

void AtomicFile::forget_draft() {
  replace_listed_draft(draft_.c_str(), nullptr);
  // A handler on another thread may be reading the name.
  while (is_removing_drafts) relax();
  draft_.clear();
}

void remove_drafts() noexcept {
  is_removing_drafts = true;
  for (const std::atomic<const char*>& slot : drafts) {
    if (const char* name = slot.load()) unlink(name);
  }
  is_removing_drafts = false;
}

void write_atomically(std::string_view op, const std::filesystem::path& path,
                      std::string_view bytes, Durability durability) {
  AtomicFile file(op, path);
  write_all(op, path, file.descriptor(), bytes);
  file.commit(durability);
}

}  // namespace breakeven::detail
