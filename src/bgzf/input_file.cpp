#include "bgzf/input_file.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "bgzf/threads.hpp"
#include "core/fail.hpp"
#include "core/reading.hpp"
#include "core/system.hpp"

namespace breakeven::detail::bgzf {
namespace {

constexpr int kCancelCheckMilliseconds = 20;
/// Some systems refuse larger reads.
constexpr std::size_t kMostReadBytes = std::size_t{1} << 30;

}  // namespace

InputFile::InputFile(std::string_view op, const Input& input) : subject_{std::string(op), {}} {
  if (const auto* path = std::get_if<std::filesystem::path>(&input)) {
    subject_.name = *path;
    file_ = OpenFile(op, *path, O_RDONLY);
    attach(file_.descriptor());
  } else if (const auto* descriptor = std::get_if<breakeven::bgzf::Descriptor>(&input)) {
    subject_.name = descriptor->name;
    attach(descriptor->number);
  } else {
    source_ = std::get<breakeven::bgzf::Source>(input);
    subject_.name = source_.name;
    if (!source_.read) fail<ValueError>("{}: the source has no function to read with.", op);
  }
}

InputFile::InputFile(std::string_view op, ByteSpan memory)
    : subject_{std::string(op), {}}, memory_(memory), size_(std::ssize(memory)) {}

void InputFile::attach(int descriptor) {
  descriptor_ = descriptor;
  struct stat status {};
  if (fstat(descriptor, &status) != 0) refuse("read", errno);
  if (S_ISDIR(status.st_mode)) refuse("read", EISDIR);
  if ((fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_WRONLY) refuse("read", EBADF);
  if (S_ISFIFO(status.st_mode)) widen_pipe(descriptor);
  if (!S_ISREG(status.st_mode)) return;
  origin_ = lseek(descriptor, 0, SEEK_CUR);
  if (origin_ >= 0) size_ = std::max<std::int64_t>(status.st_size - origin_, 0);
}

std::int64_t InputFile::read_some(std::int64_t offset, WritableSpan target) {
  if (size_) return read_regular(offset, target);
  if (offset != position_ && !source_.seek) refuse("seek in", ESPIPE);
  // The position is unknown if a callback throws.
  if (std::exchange(position_, -1) != offset) source_.seek(offset);
  const std::int64_t count = has_callbacks() ? read_source(target) : read_pipe(target);
  position_ = offset + count;
  return count;
}

std::int64_t InputFile::read_fully(std::int64_t offset, WritableSpan target) {
  if (size_) return read_regular(offset, target);
  std::int64_t filled = 0;
  while (filled < std::ssize(target)) {
    const std::int64_t count = read_some(offset + filled, from(target, filled));
    if (count == 0) break;
    filled += count;
  }
  return filled;
}

std::int64_t InputFile::read_regular(std::int64_t offset, WritableSpan target) const {
  if (descriptor_ < 0) {
    const std::int64_t count = std::clamp<std::int64_t>(*size_ - offset, 0, std::ssize(target));
    if (count > 0) std::copy_n(memory_.data() + offset, count, target.data());
    return count;
  }
  // One thread copies from the page cache more slowly than a GPU inflates.
  std::atomic<std::int64_t> end{std::ssize(target)};
  copy_in_parallel(std::ssize(target), [&](Range part) {
    const std::span bytes(reinterpret_cast<char*>(target.data()) + part.first,
                          static_cast<std::size_t>(part.size()));
    const std::size_t count = read_fully_at(subject_.op, subject_.name, descriptor_,
                                            origin_ + offset + part.first, bytes);
    if (count == bytes.size()) return;
    const std::int64_t last = part.first + static_cast<std::int64_t>(count);
    std::int64_t known = end;
    while (last < known && !end.compare_exchange_weak(known, last)) relax();
  });
  return end;
}

std::int64_t InputFile::read_pipe(WritableSpan target) const {
  while (!is_cancelled_) {
    if (!wait_for_pipe(kCancelCheckMilliseconds)) continue;
    const ssize_t count = read(descriptor_, target.data(), std::min(target.size(), kMostReadBytes));
    if (count >= 0) return count;
    if (errno != EINTR && errno != EAGAIN) refuse("read", errno);
  }
  refuse("read", ECANCELED);
}

std::int64_t InputFile::read_source(WritableSpan target) {
  const std::size_t count = source_.read(target);
  if (count > target.size()) {
    fail<ValueError>("{}: the source of {} claims {} bytes for a buffer of {}.", subject_.op,
                     subject_.label(), count, target.size());
  }
  was_source_slow_ = count < target.size();
  return static_cast<std::int64_t>(count);
}

bool InputFile::is_flowing(int milliseconds) const {
  if (can_seek()) return true;
  return has_callbacks() ? !was_source_slow_ : wait_for_pipe(milliseconds);
}

bool InputFile::wait_for_pipe(int milliseconds) const {
  pollfd request{descriptor_, POLLIN, 0};
  return poll(&request, 1, milliseconds) > 0;
}

void InputFile::refuse(std::string_view verb, int error_number) const {
  fail_on_file(subject_.op, verb, subject_.name, error_number);
}

}  // namespace breakeven::detail::bgzf
