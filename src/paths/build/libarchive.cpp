#include "paths/build/libarchive.hpp"

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <new>
#include <string>
#include <utility>

#include "core/arithmetic.hpp"
#include "core/fail.hpp"
#include "core/shared_library.hpp"
#include "core/text.hpp"

namespace breakeven::detail::paths {
namespace {

/// After a seek, a header may be all that is wanted. Reads grow while they follow each other.
constexpr std::size_t kLeastReadBytes = 2 * kKibibyte;
constexpr std::size_t kMostReadBytes = 64 * kKibibyte;

const Libarchive& open_libarchive(const Source& source) {
  static const auto [functions, problem] = [] {
    const std::filesystem::path names[] = {"libarchive.so.13", "libarchive.13.dylib",
                                           "libarchive.2.dylib"};
    SharedLibrary library(names);
    Libarchive bound{};
#define BREAKEVEN_BIND(name) library.bind(bound.name, "archive_" #name);
    BREAKEVEN_LIBARCHIVE_FUNCTIONS(BREAKEVEN_BIND)
#undef BREAKEVEN_BIND
    return std::pair(bound, library.problem());
  }();
  if (!problem.empty()) {
    fail<OSError>(
        "{}: reading {} needs libarchive, which cannot be opened: {}. On Debian or Ubuntu, run: "
        "sudo apt-get install libarchive13",
        source.op(), quote_path(source.name()), problem);
  }
  return functions;
}

}  // namespace

ArchiveReader::ArchiveReader(std::shared_ptr<Source> source)
    : library_(open_libarchive(*source)),
      source_(std::move(source)),
      handle_(library_.read_new(), library_.read_free) {
  if (!handle_) throw std::bad_alloc();
  const auto* file = dynamic_cast<const FileSource*>(source_.get());
  if (file != nullptr && file->size()) {
    file_ = file;
    buffer_.resize(kMostReadBytes);
  }
}

int ArchiveReader::open() {
  library_.read_set_callback_data(handle(), this);
  library_.read_set_read_callback(handle(), [](archive*, void* self, const void** bytes) {
    return static_cast<ArchiveReader*>(self)->read(bytes);
  });
  if (file_ != nullptr) {
    library_.read_set_seek_callback(
        handle(), [](archive*, void* self, la_int64_t offset, int origin) -> la_int64_t {
          return static_cast<ArchiveReader*>(self)->seek(offset, origin);
        });
    library_.read_set_skip_callback(handle(),
                                    [](archive*, void* self, la_int64_t count) -> la_int64_t {
                                      auto& reader = *static_cast<ArchiveReader*>(self);
                                      const std::int64_t before = reader.position_;
                                      return reader.seek(count, SEEK_CUR) - before;
                                    });
  }
  const int status = library_.read_open1(handle());
  rethrow();
  return status;
}

la_ssize_t ArchiveReader::read(const void** bytes) noexcept {
  try {
    std::string_view got;
    if (file_ != nullptr) {
      read_bytes_ = std::clamp(2 * read_bytes_, kLeastReadBytes, kMostReadBytes);
      got = {buffer_.data(), file_->read_at(position_, std::span(buffer_).first(read_bytes_))};
      position_ += std::ssize(got);
    } else {
      got = source_->peek(1);
      source_->consume(got.size());
    }
    *bytes = got.data();
    return std::ssize(got);
  } catch (...) {
    error_ = std::current_exception();
    return ARCHIVE_FATAL;
  }
}

std::int64_t ArchiveReader::seek(std::int64_t offset, int origin) noexcept {
  // Stopping at the end lets libarchive see that a member is cut short.
  const std::int64_t size = file_->size().value_or(0);
  const std::int64_t base = origin == SEEK_SET   ? 0
                            : origin == SEEK_CUR ? std::min(position_, size)
                                                 : size;
  read_bytes_ = 0;
  return position_ = base + std::clamp(offset, -base, size - base);
}

void ArchiveReader::rethrow() const {
  if (error_) std::rethrow_exception(error_);
}

void ArchiveReader::fail_damaged() const {
  rethrow();
  const char* reason = library_.error_string(handle());
  source_->refuse(
      fmt::format("is damaged or truncated: libarchive says {}. Copy or download the file again.",
                  quote(reason == nullptr ? "" : reason)));
}

}  // namespace breakeven::detail::paths
