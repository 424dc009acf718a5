#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/files.hpp"
#include "paths/build/reporter.hpp"

namespace breakeven::detail::paths {

/// A stream of bytes that can be looked at before they are taken.
class Source {
 public:
  Source(std::string_view op, std::string name) : op_(op), name_(std::move(name)) {}
  virtual ~Source() = default;
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;

  [[nodiscard]] std::string_view op() const { return op_; }
  [[nodiscard]] const std::string& name() const { return name_; }

  /// Returns the next bytes: at least `count`, unless the stream ends first. They stay valid until
  /// the next call.
  std::string_view peek(std::size_t count);
  void consume(std::size_t count) { first_ += count; }

  /// Waits for no more bytes than it takes to tell.
  bool starts_with(std::string_view prefix);

  /// Throws a `FormatError` such as `op: "name" what`.
  [[noreturn]] void refuse(std::string_view what) const;

 protected:
  /// Waits for some bytes, and returns how many it got: zero at the end.
  virtual std::size_t read_some(std::span<char> target) = 0;

 private:
  std::string_view op_;
  std::string name_;
  std::vector<char> buffer_;
  std::size_t first_ = 0;
  std::size_t last_ = 0;
  bool has_ended_ = false;
};

/// A file or a pipe.
class FileSource : public Source {
 public:
  FileSource(const std::filesystem::path& file, Reporter& reporter);

  /// Of a regular file.
  [[nodiscard]] std::optional<std::int64_t> size() const { return size_; }
  /// Reads from a regular file, apart from the stream, and returns fewer bytes only at its end.
  std::size_t read_at(std::int64_t offset, std::span<char> target) const;

 private:
  std::size_t read_some(std::span<char> target) override;

  Reporter& reporter_;
  OpenFile file_;
  std::optional<std::int64_t> size_;
};

/// Returns what `source` holds once it is decompressed, which is itself if it is plain.
std::shared_ptr<Source> decompressed(std::shared_ptr<Source> source);

/// Takes a byte order mark off `source`, and turns UTF-16 that has one into UTF-8.
std::shared_ptr<Source> decoded(std::shared_ptr<Source> source);

}  // namespace breakeven::detail::paths
