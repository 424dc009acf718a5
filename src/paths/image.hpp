#pragma once

#include <atomic>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "breakeven/paths.hpp"
#include "core/arithmetic.hpp"
#include "paths/layout.hpp"

namespace breakeven::detail::paths {

/// An entry's record, decoded. The name points into the image.
struct Record {
  std::uint32_t id;
  std::uint32_t directory;  ///< For `Image::directory`.
  std::uint8_t kind;
  std::string_view name;
  std::uint32_t text;  ///< For `Image::directory` or `Image::link_target`, if it is one of those.
};

struct Directory : DirectoryRecord {
  std::optional<std::string_view> path;
};

/// The bytes of an index on the host. Every function checks the blocks that it reads and the
/// offsets that it follows, and throws `FormatError`. Any thread may call them.
class Image {
 public:
  /// Checks the header and the length. `owner` keeps `bytes`, which are 64-aligned, alive. Those of
  /// an index that was just built are `is_trusted`, and need no checksums compared.
  Image(std::string_view bytes, std::shared_ptr<void> owner, std::string name, bool is_trusted);
  static std::shared_ptr<Image> map_file(const std::filesystem::path& file);

  [[nodiscard]] const Header& header() const;
  /// All of it, unchecked.
  [[nodiscard]] std::string_view bytes() const { return bytes_; }
  /// Where a section lies in `bytes()`.
  [[nodiscard]] Range extent(Section section) const;

  /// Checks the blocks that overlap `range` of `bytes()`, unless that has been done: with a bit
  /// test inline if it is short, and on all threads if it is long.
  void check(Range range) const;
  /// Says, in constant time, whether `check` has been called for all of the section at once.
  [[nodiscard]] bool is_checked(Section section) const;
  /// Checks a section and returns it.
  [[nodiscard]] std::string_view section(Section section) const;
  [[noreturn]] void fail_damaged(std::string_view what) const;

  [[nodiscard]] Record record(std::int64_t id) const;
  [[nodiscard]] Directory directory(std::uint32_t text) const;
  [[nodiscard]] std::string_view link_target(std::uint32_t text) const;
  [[nodiscard]] std::optional<std::int64_t> field(Field field, std::int64_t id) const;
  /// Appends the entry's path from "/", at any depth.
  void append_path(std::int64_t id, std::string& text) const;

 private:
  std::string_view bytes_;
  std::shared_ptr<void> owner_;
  std::string name_;
};

}  // namespace breakeven::detail::paths
