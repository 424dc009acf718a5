#include "core/directories.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>
#if defined(__linux__)
#include <sys/syscall.h>
#endif

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <memory>

namespace breakeven::detail {
namespace {

template <class Entry>
void pass_on(const Entry& entry, const std::function<void(const DirectoryEntry&)>& visit) {
  const std::string_view name = static_cast<const char*>(entry.d_name);
  if (name != "." && name != "..")
    visit({name, entry.d_ino, static_cast<unsigned>(DTTOIF(entry.d_type))});
}

}  // namespace

#if defined(__linux__)

// fdopendir would add three system calls and an allocation to each directory.
int read_directory(int descriptor, const std::function<void(const DirectoryEntry&)>& visit) {
  constexpr std::size_t kReadBytes = 32768;
  alignas(dirent64) char buffer[kReadBytes + sizeof(dirent64)];
  for (;;) {
    const long size_bytes = syscall(SYS_getdents64, descriptor, buffer, kReadBytes);
    if (size_bytes == 0) return 0;
    if (size_bytes < 0 && errno != EINTR) return errno;
    for (long offset = 0; offset < size_bytes;) {
      const auto& entry = *reinterpret_cast<const dirent64*>(buffer + offset);
      pass_on(entry, visit);
      offset += entry.d_reclen;
    }
  }
}

timespec modification_time(const struct stat& status) { return status.st_mtim; }
timespec change_time(const struct stat& status) { return status.st_ctim; }
constexpr clockid_t kFileClock = CLOCK_REALTIME_COARSE;

#else

int read_directory(int descriptor, const std::function<void(const DirectoryEntry&)>& visit) {
  const int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
  if (copy < 0) return errno;
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(fdopendir(copy), closedir);
  if (!stream) {
    const int error = errno;
    close(copy);
    return error;
  }
  for (;;) {
    errno = 0;
    const dirent* entry = readdir(stream.get());
    if (entry == nullptr) return errno;
    pass_on(*entry, visit);
  }
}

timespec modification_time(const struct stat& status) { return status.st_mtimespec; }
timespec change_time(const struct stat& status) { return status.st_ctimespec; }
constexpr clockid_t kFileClock = CLOCK_REALTIME;

#endif

timespec file_clock() {
  timespec now{};
  clock_gettime(kFileClock, &now);
  return now;
}

std::int64_t descriptor_limit() {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_NOFILE, &limit);
  return static_cast<std::int64_t>(std::min<rlim_t>(limit.rlim_cur, INT32_MAX));
}

}  // namespace breakeven::detail
