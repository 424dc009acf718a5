#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "paths/build/reporter.hpp"
#include "paths/build/source.hpp"

namespace breakeven::detail::paths {

/// Splits a list, which may be compressed, into its paths. It leaves those as they are.
class ListReader {
 public:
  /// If `is_prompt`, the first bytes that a pipe gives decide between lines and NULs.
  ListReader(const std::filesystem::path& file, Reporter& reporter, bool is_prompt);

  /// Returns some of the paths that have come, with an empty one for a blank line, or none at the
  /// end. They stay valid until the next call.
  std::span<const std::string_view> next();

  /// Throws a `FormatError` that gives the line of a path in the last batch.
  [[noreturn]] void refuse(std::size_t index, std::string_view why) const;

 private:
  void add(std::string_view item, bool is_terminated);
  void warn_of_ls() const;
  void warn_of_padding() const;

  Reporter& reporter_;
  std::shared_ptr<Source> source_;
  char separator_;
  std::vector<std::string_view> batch_;
  std::size_t earlier_count_ = 0;
  std::size_t padded_count_ = 0;  ///< Lines that end in white space.
};

/// Passes on the paths of a list as they come, without the blank lines.
void read_list(std::string_view op, const std::filesystem::path& file,
               const std::function<void(std::span<const std::string_view>)>& on_batch);

/// Says whether a regular file holds a tar archive, plain or compressed, or a zip archive.
bool is_archive(const std::filesystem::path& file);

}  // namespace breakeven::detail::paths
