#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "breakeven/paths.hpp"
#include "cli/paths.hpp"
#include "cli/printer.hpp"
#include "paths/image.hpp"

namespace breakeven::cli {

/// Returns a name such as "ENOENT" for a failed lookup's answer.
std::string_view error_name(std::int64_t answer);

/// Returns a size such as "4.0K", rounded up as ls and du do.
std::string human_size(std::int64_t size_bytes);

/// Returns words such as "1 entry" or "2 entries".
std::string counted(std::int64_t count, std::string_view one, std::string_view many);

/// An open index, and the way that a command prints its entries.
class Listing {
 public:
  /// @throws UsageError if real paths are wanted and the index has no real location.
  Listing(std::string_view op, const std::string& index_file, const ListingOptions& options);

  [[nodiscard]] const paths::Index& index() const { return index_; }
  [[nodiscard]] const detail::paths::Image& image() const { return *image_; }
  [[nodiscard]] Printer& printer() { return printer_; }

  [[nodiscard]] paths::Type type_of(std::int64_t id) const;
  /// Returns minus the errno if `id` is a directory whose contents are unknown, else 0.
  [[nodiscard]] std::int64_t closure_of(std::int64_t id) const;

  /// Both return a path as it is to be printed, which is valid until the next call of either.
  [[nodiscard]] std::string_view path_of(std::int64_t id);
  [[nodiscard]] std::string_view located(std::string_view path_from_root);

  /// Prints an entry's row. JSON has its path, and text has `label`, by default the path too.
  void print(std::int64_t id, std::optional<std::string_view> label = {});
  /// Adds to a row of JSON all that is known of an entry, but its path.
  void add_fields(std::int64_t id);

  /// Prints a message after the rows so far.
  void warn(std::string_view message);
  /// Says why `path` has no rows, given a failed lookup's answer.
  void warn_of(std::string_view path, std::int64_t answer);

 private:
  void add_columns(const paths::Stat& stat);
  const std::string& owner_name(std::optional<std::int64_t> id, bool is_group);

  std::string op_;
  ListingOptions options_;
  paths::Index index_;
  const detail::paths::Image* image_;
  Printer printer_;
  std::string prefix_;
  std::string path_;
  std::map<std::pair<std::optional<std::int64_t>, bool>, std::string> owner_names_;
};

}  // namespace breakeven::cli
