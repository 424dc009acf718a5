#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "breakeven/bgzf.hpp"
#include "core/files.hpp"

// The files that `bgzip` reads and writes. "-" names a standard stream.

namespace breakeven::cli {

/// What messages begin with.
inline constexpr std::string_view kBgzip = "bgzip";

/// @throws ValueError if writing `written` would destroy one of `others`, under whatever name.
void refuse_same_file(const std::string& written, std::span<const std::string> others);

/// True for anything that has this name, a dangling link too.
bool is_taken(const std::string& path);

class InputFile {
 public:
  /// @throws FileError if it cannot be read, or is a directory.
  explicit InputFile(const std::string& path);
  ~InputFile();
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;

  [[nodiscard]] const bgzf::Descriptor& descriptor() const { return descriptor_; }
  [[nodiscard]] const struct stat& status() const { return status_; }

  /// False for standard input, pipes and devices, which pass on no attributes and are never
  /// removed.
  [[nodiscard]] bool is_named_file() const;

  /// The bytes that were left to read when it was opened, if they are known.
  [[nodiscard]] std::optional<std::int64_t> size_bytes() const;

  /// Returns how many bytes it put in `buffer`; zero at the end.
  std::size_t read(std::span<std::uint8_t> buffer) const;

  /// Returns to where it stood when it was opened, if it can.
  [[nodiscard]] bool rewind() const;

  /// @throws OSError rather than remove a file that has changed since it was opened.
  void remove() const;

 private:
  detail::OpenFile file_;
  bgzf::Descriptor descriptor_;
  struct stat status_ {};
  std::int64_t start_offset_ = 0;
};

/// Leaves nothing behind unless it is committed.
class OutputFile {
 public:
  enum class Existing { replace, refuse };

  /// The file takes the mode, owner and times of `model`, if that is a named file.
  OutputFile(const std::string& path, Existing existing, const InputFile* model,
             detail::Durability durability = detail::Durability::disposable);

  [[nodiscard]] const bgzf::Descriptor& descriptor() const { return descriptor_; }

  /// False for standard output, pipes and devices, which may keep nothing.
  [[nodiscard]] bool is_named_file() const { return is_named_file_; }

  /// Call now and then. If the file is to be synced, the disk then works while we do.
  void write_back();

  void commit();

 private:
  std::optional<detail::AtomicFile> file_;
  bgzf::Descriptor descriptor_;
  Existing existing_;
  detail::Durability durability_;
  std::int64_t written_back_bytes_ = 0;
  std::optional<struct stat> model_;
  bool is_named_file_ = false;
};

}  // namespace breakeven::cli
