#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <ctime>
#include <functional>
#include <string_view>

// What differs between operating systems in reading directories.

namespace breakeven::detail {

struct DirectoryEntry {
  std::string_view name;
  std::uint64_t inode;
  unsigned mode;  ///< Only the type's bits, which are zero if the file system does not say.
};

/// Calls `visit` for all but "." and ".." in a directory that was just opened. Returns 0 or the
/// errno.
int read_directory(int descriptor, const std::function<void(const DirectoryEntry&)>& visit);

timespec modification_time(const struct stat& status);
timespec change_time(const struct stat& status);

/// Returns the time that a file would get if it changed now. It lags by up to a tick of the kernel.
timespec file_clock();

/// Returns how many descriptors the process may have open.
std::int64_t descriptor_limit();

}  // namespace breakeven::detail
