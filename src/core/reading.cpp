#include "core/reading.hpp"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "core/files.hpp"

namespace breakeven::detail {
namespace {

/// Some systems refuse larger reads.
constexpr std::size_t kMostReadBytes = std::size_t{1} << 30;

}  // namespace

std::size_t read_some(std::string_view op, const std::string& name, int descriptor,
                      std::span<char> target) {
  for (;;) {
    const ssize_t count = read(descriptor, target.data(), std::min(target.size(), kMostReadBytes));
    if (count >= 0) return static_cast<std::size_t>(count);
    if (errno == EAGAIN) {
      pollfd request{descriptor, POLLIN, 0};
      poll(&request, 1, -1);
    } else if (errno != EINTR) {
      fail_on_file(op, "read", name, errno);
    }
  }
}

std::size_t read_fully(std::string_view op, const std::string& name, int descriptor,
                       std::span<char> target) {
  std::size_t filled = 0;
  while (filled < target.size()) {
    const std::size_t count = read_some(op, name, descriptor, target.subspan(filled));
    if (count == 0) break;
    filled += count;
  }
  return filled;
}

std::size_t read_fully_at(std::string_view op, const std::string& name, int descriptor,
                          std::int64_t offset, std::span<char> target) {
  std::size_t filled = 0;
  while (filled < target.size()) {
    const ssize_t count =
        pread(descriptor, &target[filled], std::min(target.size() - filled, kMostReadBytes),
              offset + static_cast<std::int64_t>(filled));
    if (count == 0) break;
    if (count > 0) filled += static_cast<std::size_t>(count);
    if (count < 0 && errno != EINTR) fail_on_file(op, "read", name, errno);
  }
  return filled;
}

}  // namespace breakeven::detail
