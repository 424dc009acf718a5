#include "core/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <random>
#include <sstream>
#include <system_error>

#include "core/fail.hpp"
#include "core/text.hpp"

namespace breakeven::detail {
namespace {

/// Writes `bytes` and closes `file`. Returns 0 or the errno.
int write_and_close(int file, std::string_view bytes, Durability durability) {
  int error = 0;
  while (error == 0 && !bytes.empty()) {
    const ssize_t written = write(file, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno != EINTR) {
      error = errno;
    }
  }
  if (error == 0 && durability == Durability::synced && fsync(file) != 0) error = errno;
  if (close(file) != 0 && error == 0) error = errno;
  return error;
}

int replace_file(const std::filesystem::path& path, std::string_view bytes, Durability durability) {
  if (path.native().find('\0') != std::string::npos) return EINVAL;
  struct stat old {};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) {
    // A pipe or a terminal cannot be replaced, only written to.
    const int file = open(path.c_str(), O_WRONLY | O_CLOEXEC);
    return file < 0 ? errno : write_and_close(file, bytes, Durability::disposable);
  }
  std::error_code error;
  const auto target = exists ? std::filesystem::canonical(path, error) : path;
  if (error) return error.value();
  std::random_device random;
  const auto draft = target.parent_path() / fmt::format(".breakeven-{:x}{:x}", random(), random());
  const int file = open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (file < 0) return errno;
  if (exists) fchmod(file, old.st_mode & 0777U);
  int result = write_and_close(file, bytes, durability);
  if (result == 0 && rename(draft.c_str(), target.c_str()) != 0) result = errno;
  if (result != 0) unlink(draft.c_str());
  return result;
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

void write_atomically(std::string_view op, const std::filesystem::path& path,
                      std::string_view bytes, Durability durability) {
  if (const int error = replace_file(path, bytes, durability); error != 0) {
    fail<OSError>("{}: cannot write {}: {}.", op, quote(path.native()),
                  std::generic_category().message(error));
  }
}

}  // namespace breakeven::detail
