#pragma once

#include <cstdint>

#include "paths/hash.hpp"
#include "paths/layout.hpp"

// What a lookup reads of an index, on any device. nvcc compiles this too, as C++17.

namespace breakeven::detail::paths {

/// The sections that lookups read are the first ones.
inline constexpr int kLookupSectionCount = static_cast<int>(Section::record_starts) + 1;

// Answers that no user sees, beside ids and minus an errno.
inline constexpr std::int64_t kDamaged = INT32_MIN;
inline constexpr std::int64_t kUndecided = kDamaged + 1;

/// The sizes are true, and `kSectionAlignment` bytes after each section may be read. What the
/// sections hold may be nonsense.
struct Tree {
  const char* sections[kLookupSectionCount];
  std::uint64_t texts_bytes;
  std::uint64_t records_bytes;
  std::uint32_t bucket_count;
  std::uint32_t entry_count;
  const std::uint32_t* keys;

  /// Of the real location in the `root` section, such as "/srv/data", and of its first component,
  /// "/srv". Both are zero if nothing is outside the tree.
  int location_length;
  int location_head_length;
  /// The root has an entry named as that first component, so a path may have two readings.
  bool is_location_ambiguous;
  bool is_scan;
  std::uint8_t root_kind;
  std::uint32_t root_text;

  [[nodiscard]] BREAKEVEN_HOST_DEVICE const char* start_of(Section section) const {
    return sections[static_cast<int>(section)];
  }
  [[nodiscard]] BREAKEVEN_HOST_DEVICE const Bucket& bucket(std::uint32_t number) const {
    return reinterpret_cast<const Bucket*>(start_of(Section::table))[number];
  }
  [[nodiscard]] BREAKEVEN_HOST_DEVICE std::uint32_t bucket_after(std::uint32_t number) const {
    return number + 1 == bucket_count ? 0 : number + 1;
  }
};

/// A guard is told of bytes before they are read, so that it can check their blocks. This one is
/// for sections that have been checked.
struct NoGuard {
  BREAKEVEN_HOST_DEVICE void operator()(Section /*section*/, std::uint64_t /*offset_bytes*/,
                                        std::uint64_t /*size_bytes*/) const {}
};

BREAKEVEN_HOST_DEVICE inline std::uint64_t record_offset(const Bucket& bucket, int slot) {
  return std::uint64_t{bucket.high_offsets[slot]} << 32 | bucket.low_offsets[slot];
}

/// Says whether an entry with this tag may lie in a later bucket.
BREAKEVEN_HOST_DEVICE inline bool may_have_passed(const Bucket& bucket, std::uint32_t tag) {
  return (bucket.passed >> tag % 64 & 1) != 0;
}

}  // namespace breakeven::detail::paths
