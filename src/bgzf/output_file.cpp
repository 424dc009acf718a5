#include "bgzf/output_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "core/fail.hpp"
#include "core/system.hpp"

namespace breakeven::detail::bgzf {

OutputFile::OutputFile(std::string_view op, const Output& output, bool append) : op_(op) {
  if (const auto* sink = std::get_if<breakeven::bgzf::Sink>(&output)) {
    sink_ = *sink;
    if (!sink_.write) fail<ValueError>("{}: the sink has no function to write with.", op);
    if (sink_.start_offset < 0) {
      fail<ValueError>("{}: the sink's start offset {} is negative.", op, sink_.start_offset);
    }
    return;
  }
  if (const auto* descriptor = std::get_if<breakeven::bgzf::Descriptor>(&output)) {
    sink_.name = descriptor->name;
    descriptor_ = descriptor->number;
  } else if (const auto& path = std::get<std::filesystem::path>(output); append) {
    sink_.name = path;
    appended_ = OpenFile(op, path, O_WRONLY | O_CREAT | O_APPEND);
    descriptor_ = appended_.descriptor();
  } else {
    sink_.name = path;
    descriptor_ = draft_.emplace(op, path).descriptor();
  }
  struct stat status {};
  if (fstat(descriptor_, &status) != 0) fail_on_file(op, "write", sink_.name, errno);
  if (S_ISFIFO(status.st_mode)) widen_pipe(descriptor_);
  if (append && S_ISREG(status.st_mode)) sink_.start_offset = status.st_size;
}

void OutputFile::write(ByteSpan bytes) {
  if (!sink_.write) {
    write_all(op_, sink_.name, descriptor_, as_text(bytes));
  } else if (!bytes.empty()) {
    sink_.write(bytes);
  }
}

void OutputFile::commit() {
  if (draft_) draft_->commit(Durability::synced);
  if (appended_.descriptor() < 0) return;
  // A pipe cannot be synced.
  const int error = fsync(descriptor_) != 0 && errno != EINVAL ? errno : appended_.close();
  if (error != 0) fail_on_file(op_, "write", sink_.name, error);
}

}  // namespace breakeven::detail::bgzf
