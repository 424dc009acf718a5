#include "paths/build/source.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include "core/arithmetic.hpp"
#include "core/fail.hpp"
#include "core/reading.hpp"
#include "core/system.hpp"
#include "core/text.hpp"

namespace breakeven::detail::paths {
namespace {

/// Small enough that what was read is still in the cache when it is parsed.
constexpr std::size_t kReadBytes = 128 * kKibibyte;

OpenFile open_to_read(std::string_view op, const std::filesystem::path& file) {
  // Opening it anew fails for a socket, and on some systems starts a file again.
  if (file == "/dev/stdin") {
    OpenFile copy(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0));
    if (copy.descriptor() < 0) fail_on_file(op, "read", file, errno);
    return copy;
  }
  return {op, file, O_RDONLY};
}

}  // namespace

std::string_view Source::peek(std::size_t count) {
  while (last_ - first_ < count && !has_ended_) {
    if (first_ > 0) {
      std::memmove(buffer_.data(), buffer_.data() + first_, last_ - first_);
      last_ -= std::exchange(first_, 0);
    }
    if (buffer_.size() < last_ + kReadBytes / 2) buffer_.resize(2 * last_ + kReadBytes);
    const std::size_t got =
        read_some(std::span(buffer_).subspan(last_, std::min(kReadBytes, buffer_.size() - last_)));
    last_ += got;
    has_ended_ = got == 0;
  }
  return {buffer_.data() + first_, last_ - first_};
}

bool Source::starts_with(std::string_view prefix) {
  for (std::size_t count = 1; count <= prefix.size(); ++count) {
    if (!peek(count).starts_with(prefix.substr(0, count))) return false;
  }
  return true;
}

void Source::refuse(std::string_view what) const {
  fail<breakeven::paths::FormatError>("{}: {} {}", op_, quote_path(name_), what);
}

FileSource::FileSource(const std::filesystem::path& file, Reporter& reporter)
    : Source(reporter.op(), file), reporter_(reporter), file_(open_to_read(op(), file)) {
  struct stat status {};
  if (fstat(file_.descriptor(), &status) != 0) fail_on_file(op(), "read", name(), errno);
  if (S_ISREG(status.st_mode) && lseek(file_.descriptor(), 0, SEEK_CUR) == 0)
    size_ = status.st_size;
  if (S_ISFIFO(status.st_mode)) widen_pipe(file_.descriptor());
}

std::size_t FileSource::read_some(std::span<char> target) {
  for (;;) {
    reporter_.keep_alive();
    pollfd request{file_.descriptor(), POLLIN, 0};
    if (!size_ && poll(&request, 1, static_cast<int>(1000 * Reporter::kProgressSeconds)) <= 0)
      continue;
    const ssize_t got = read(file_.descriptor(), target.data(), target.size());
    if (got >= 0) return static_cast<std::size_t>(got);
    if (errno != EINTR && errno != EAGAIN) fail_on_file(op(), "read", name(), errno);
  }
}

std::size_t FileSource::read_at(std::int64_t offset, std::span<char> target) const {
  return read_fully_at(op(), name(), file_.descriptor(), offset, target);
}

}  // namespace breakeven::detail::paths
