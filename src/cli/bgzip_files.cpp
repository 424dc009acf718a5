#include "cli/bgzip_files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include <tuple>

#include "cli/bgzip_options.hpp"
#include "cli/process.hpp"
#include "core/fail.hpp"
#include "core/reading.hpp"
#include "core/text.hpp"

namespace breakeven::cli {
namespace {

using detail::fail;
using detail::fail_on_file;
using detail::quote_path;

auto version(const struct stat& status) {
  const timespec modified = times_of(status)[1];
  return std::tuple(status.st_dev, status.st_ino, status.st_size, modified.tv_sec,
                    modified.tv_nsec);
}

bool is_standard_output(const std::string& path) {
  return path == kStandardStream || path == "/dev/stdout" || path == "/dev/fd/1";
}

}  // namespace

void refuse_same_file(const std::string& written, std::span<const std::string> others) {
  for (const std::string& other : others) {
    if (!detail::is_same_file(written == kStandardStream ? "/dev/stdout" : written,
                              other == kStandardStream ? "/dev/stdin" : other))
      continue;
    fail<ValueError>("{}: {} and {} are the same file. Choose another output.", kBgzip,
                     other == kStandardStream ? "standard input" : quote_path(other),
                     written == kStandardStream ? "standard output" : quote_path(written));
  }
}

bool is_taken(const std::string& path) {
  struct stat status {};
  return lstat(path.c_str(), &status) == 0;
}

InputFile::InputFile(const std::string& path) : descriptor_{STDIN_FILENO, "standard input"} {
  if (path != kStandardStream) {
    file_ = detail::OpenFile(kBgzip, path, O_RDONLY | O_NOCTTY);
    descriptor_ = {file_.descriptor(), path};
  }
  if (fstat(descriptor_.number, &status_) != 0) {
    fail_on_file(kBgzip, "read", descriptor_.name, errno);
  }
  if (S_ISDIR(status_.st_mode)) fail_on_file(kBgzip, "read", descriptor_.name, EISDIR);
  start_offset_ = lseek(descriptor_.number, 0, SEEK_CUR);
}

InputFile::~InputFile() {
  // A file is read by offsets, but the next reader of standard input should find it used up.
  if (file_.descriptor() < 0 && S_ISREG(status_.st_mode)) lseek(STDIN_FILENO, 0, SEEK_END);
}

bool InputFile::is_named_file() const {
  return file_.descriptor() >= 0 && S_ISREG(status_.st_mode);
}

std::optional<std::int64_t> InputFile::size_bytes() const {
  if (!S_ISREG(status_.st_mode)) return {};
  return status_.st_size - start_offset_;
}

std::size_t InputFile::read(std::span<std::uint8_t> buffer) const {
  return detail::read_some(kBgzip, descriptor_.name, descriptor_.number,
                           {reinterpret_cast<char*>(buffer.data()), buffer.size()});
}

bool InputFile::rewind() const { return lseek(descriptor_.number, start_offset_, SEEK_SET) >= 0; }

void InputFile::remove() const {
  const std::string& path = descriptor_.name;
  struct stat now {};
  if (stat(path.c_str(), &now) == 0 && version(now) != version(status_)) {
    fail<OSError>(
        "{}: {} changed while it was read, so it is kept. The output may lack the change.", kBgzip,
        quote_path(path));
  }
  if (unlink(path.c_str()) != 0 && errno != ENOENT) fail_on_file(kBgzip, "remove", path, errno);
}

OutputFile::OutputFile(const std::string& path, Existing existing, const InputFile* model,
                       detail::Durability durability)
    : descriptor_{STDOUT_FILENO, "standard output"}, existing_(existing), durability_(durability) {
  if (model != nullptr && model->is_named_file()) model_ = model->status();
  if (!is_standard_output(path)) {
    file_.emplace(kBgzip, path, model_ ? 0600 : 0666);
    descriptor_ = {file_->descriptor(), path};
    is_named_file_ = file_->is_draft();
  }
  if (is_named_file_ && model_) {
    // Not every user or file system may set these. As in gzip, that is no reason to fail.
    for (const uid_t owner : {model_->st_uid, static_cast<uid_t>(-1)}) {
      if (fchown(descriptor_.number, owner, model_->st_gid) == 0) break;
    }
    fchmod(descriptor_.number, model_->st_mode & 0777U);
  }
}

void OutputFile::write_back() {
#ifdef __linux__
  constexpr std::int64_t kStepBytes = 8 << 20;
  if (!is_named_file_ || durability_ != detail::Durability::synced) return;
  const std::int64_t steps_bytes =
      (lseek(descriptor_.number, 0, SEEK_CUR) - written_back_bytes_) / kStepBytes * kStepBytes;
  if (steps_bytes <= 0) return;
  // This only starts the writing. The sync reports any failure.
  sync_file_range(descriptor_.number, written_back_bytes_, steps_bytes, SYNC_FILE_RANGE_WRITE);
  written_back_bytes_ += steps_bytes;
#endif
}

void OutputFile::commit() {
  if (!file_) return;
  if (is_named_file_ && model_) futimens(descriptor_.number, times_of(*model_).data());
  if (existing_ == Existing::refuse && is_taken(descriptor_.name)) {
    fail_on_file(kBgzip, "write", descriptor_.name, EEXIST);
  }
  file_->commit(durability_);
}

}  // namespace breakeven::cli
