#pragma once

#include <archive.h>
#include <archive_entry.h>

#include <cstdint>
#include <exception>
#include <memory>
#include <vector>

#include "paths/build/source.hpp"

namespace breakeven::detail::paths {

// clang-format off
#define BREAKEVEN_LIBARCHIVE_FUNCTIONS(X) \
  X(read_new) X(read_free) X(read_open1) X(read_set_callback_data) X(read_set_read_callback) \
  X(read_set_skip_callback) X(read_set_seek_callback) X(read_set_options) X(read_next_header) \
  X(read_data) X(format) X(read_header_position) X(read_support_format_tar) \
  X(read_support_format_raw) X(read_support_format_empty) X(read_support_format_zip_seekable) \
  X(read_support_filter_xz) X(read_support_filter_zstd) X(read_support_filter_bzip2) \
  X(read_support_filter_lz4) X(read_support_filter_lzip) X(read_support_filter_compress) \
  X(filter_bytes) X(filter_count) X(error_string) X(entry_pathname) X(entry_symlink) \
  X(entry_hardlink) X(entry_mode) X(entry_size) X(entry_size_is_set) X(entry_uid) X(entry_gid) \
  X(entry_mtime) X(entry_mtime_nsec) X(entry_mtime_is_set)
// clang-format on

/// libarchive's functions, without their prefix. It needs a dozen other libraries, which would slow
/// the start of every process, so it is opened on first use.
struct Libarchive {
#define BREAKEVEN_DECLARE(name) \
  decltype(&archive_##name) name;  // NOLINT(bugprone-macro-parentheses)
  BREAKEVEN_LIBARCHIVE_FUNCTIONS(BREAKEVEN_DECLARE)
#undef BREAKEVEN_DECLARE
};

/// A libarchive reader whose bytes come from a `Source`.
class ArchiveReader {
 public:
  /// @throws OSError that names the package, if the library is missing.
  explicit ArchiveReader(std::shared_ptr<Source> source);

  [[nodiscard]] const Libarchive& library() const { return library_; }
  [[nodiscard]] archive* handle() const { return handle_.get(); }
  /// The source if it is a regular file, in which the reader then seeks.
  [[nodiscard]] const FileSource* file() const { return file_; }

  /// Starts to read, once the formats and filters are chosen, and returns libarchive's status.
  int open();

  /// Throws what the source threw inside libarchive, if it did.
  void rethrow() const;
  /// Throws that, or else a `FormatError` with libarchive's reason.
  [[noreturn]] void fail_damaged() const;

 private:
  la_ssize_t read(const void** bytes) noexcept;
  std::int64_t seek(std::int64_t offset, int origin) noexcept;

  const Libarchive& library_;
  std::shared_ptr<Source> source_;
  const FileSource* file_ = nullptr;
  std::vector<char> buffer_;
  std::int64_t position_ = 0;
  std::size_t read_bytes_ = 0;
  std::exception_ptr error_;
  std::unique_ptr<archive, int (*)(archive*)> handle_;
};

}  // namespace breakeven::detail::paths
