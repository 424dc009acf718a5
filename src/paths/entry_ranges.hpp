#pragma once

#include <cstdint>
#include <string_view>

#include "breakeven/paths.hpp"
#include "core/arithmetic.hpp"
#include "paths/entry_view.hpp"
#include "paths/image.hpp"

// Finds ranges of entries, and checks as much of an image as reading them in bulk needs.

namespace breakeven::detail::paths {

/// Reading this many entries takes about as long as a round trip to an accelerator.
inline constexpr std::int64_t kMostEntriesAtOnce = 8192;

constexpr std::int64_t bytes_of_sectors(std::int64_t sector_count) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(sector_count) * 512);
}

/// Returns the record that `path` leads to. @throws FileError naming `op`.
Record resolve(std::string_view op, const breakeven::paths::Index& index, std::string_view path,
               bool follow_symlinks);

/// @throws IndexError naming `op` if there is no such entry.
Record record_of(std::string_view op, const breakeven::paths::Index& index, std::int64_t id);

/// Returns why an entry's contents cannot be listed, as an errno, or 0.
int listing_error(std::uint8_t kind);

/// Returns the directory that `path` leads to, which can be listed. @throws FileError naming `op`.
Directory resolve_directory(std::string_view op, const breakeven::paths::Index& index,
                            std::string_view path);

/// Checks nothing. The view may be used for entries that `check_records` has been called for.
EntryView view_entries(const Image& image);

/// Checks the records of `ids`, though not their directories'.
void check_records(const Image& image, Range ids);
void check_field(const Image& image, Field field, Range ids);

[[noreturn]] void fail_on_offset(const Image& image);

}  // namespace breakeven::detail::paths
