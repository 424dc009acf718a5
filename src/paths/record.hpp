#pragma once

#include <cstdint>
#include <cstring>

#include "core/host_device.hpp"
#include "paths/layout.hpp"

// Decodes an entry's record, on any device. nvcc compiles this too, as C++17.
//
// Three readers find records and hold them to their bounds. `Image` reads one at a time, and
// throws. `TreeReader` serves lookups, which probe the table. `EntryView` serves loops over ids.

namespace breakeven::detail::paths {

template <class Number>
BREAKEVEN_HOST_DEVICE inline Number load_unaligned(const char* bytes) {
  Number number;
  memcpy(&number, bytes, sizeof number);
  return number;
}

BREAKEVEN_HOST_DEVICE inline bool is_directory(std::uint8_t kind) {
  return (kind & kTypeMask) == kDirectoryType;
}

BREAKEVEN_HOST_DEVICE inline bool is_symlink(std::uint8_t kind) {
  return (kind & kTypeMask) == kSymlinkType;
}

/// Returns how many bytes follow the name in a record: those of its text, if it has one.
BREAKEVEN_HOST_DEVICE inline unsigned tail_bytes(std::uint8_t kind) {
  return is_directory(kind) || is_symlink(kind) ? 4 : 0;
}

/// What comes before the name.
struct RecordHead {
  std::uint32_t id;
  std::uint32_t directory;
  std::uint8_t kind;
  std::uint8_t name_length;
};

BREAKEVEN_HOST_DEVICE inline RecordHead read_head(const char* record) {
  return {load_unaligned<std::uint32_t>(record + kRecordIdAt),
          load_unaligned<std::uint32_t>(record + kRecordDirectoryAt),
          static_cast<std::uint8_t>(record[kRecordKindAt]),
          static_cast<std::uint8_t>(record[kRecordNameLengthAt])};
}

}  // namespace breakeven::detail::paths
