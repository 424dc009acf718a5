#pragma once

#include <cstddef>
#include <cstdint>

#include "core/host_device.hpp"
#include "paths/layout.hpp"
#include "paths/record.hpp"

// Reads entries in bulk, on any device, from sections whose checksums have been compared. Offsets
// are still not trusted. nvcc compiles this too, as C++17.

namespace breakeven::detail::paths {

BREAKEVEN_HOST_DEVICE inline std::uint32_t load_word(const char* aligned) {
  return load_unaligned<std::uint32_t>(
      static_cast<const char*>(__builtin_assume_aligned(aligned, 4)));
}

/// Touches up to 3 bytes before the 8 and 4 after, which a section's alignment and zeros allow for.
BREAKEVEN_HOST_DEVICE inline std::uint64_t load_eight_by_words(const char* bytes) {
  const auto skew = static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(bytes) % 4);
  const char* words = bytes - skew;
  const std::uint64_t middle = load_word(words + 4);
  const std::uint64_t low = (middle << 32 | load_word(words)) >> 8 * skew;
  const std::uint64_t high = (std::uint64_t{load_word(words + 8)} << 32 | middle) >> 8 * skew;
  return (low & UINT32_MAX) | high << 32;
}

BREAKEVEN_HOST_DEVICE inline std::uint64_t load_eight(const char* bytes) {
#ifdef __CUDA_ARCH__
  // A GPU would copy unaligned bytes one by one.
  return load_eight_by_words(bytes);
#else
  return load_unaligned<std::uint64_t>(bytes);
#endif
}

/// An entry's record, which lies inside its section up to the end of the name.
struct RecordView {
  const char* bytes;

  [[nodiscard]] BREAKEVEN_HOST_DEVICE std::uint32_t directory() const {
    return static_cast<std::uint32_t>(load_eight(bytes + kRecordDirectoryAt));
  }
  [[nodiscard]] BREAKEVEN_HOST_DEVICE std::uint8_t kind() const {
    return static_cast<std::uint8_t>(bytes[kRecordKindAt]);
  }
  [[nodiscard]] BREAKEVEN_HOST_DEVICE int name_length() const {
    return static_cast<std::uint8_t>(bytes[kRecordNameLengthAt]);
  }
  [[nodiscard]] BREAKEVEN_HOST_DEVICE const char* name() const { return bytes + kRecordNameAt; }

  /// A CPU's own prefetching falls behind a loop over records.
  void prefetch_later_ones() const { __builtin_prefetch(bytes + 2048); }
};

struct EntryView {
  const char* records;
  const std::uint64_t* group_starts;
  const std::uint16_t* record_starts;
  const char* texts;
  std::uint64_t records_bytes;
  std::uint64_t texts_bytes;

  /// Returns false if the record does not lie inside its section.
  BREAKEVEN_HOST_DEVICE bool find_record(std::uint32_t id, RecordView& record) const {
    // A sum that wraps around is wrong, but as harmless as any other offset that passes.
    const std::uint64_t offset = group_starts[id / kGroupSize] + record_starts[id];
    if (offset >= records_bytes) return false;
    record.bytes = records + offset;
    return offset + kRecordNameAt + record.name_length() <= records_bytes;
  }

  /// Returns null if the record and its path do not lie inside their section.
  [[nodiscard]] BREAKEVEN_HOST_DEVICE const DirectoryRecord* find_directory(
      std::uint32_t text) const {
    const std::uint64_t path_offset = std::uint64_t{text} * 4 + sizeof(DirectoryRecord);
    if (path_offset > texts_bytes) return nullptr;
    const auto* directory = reinterpret_cast<const DirectoryRecord*>(texts + path_offset) - 1;
    const std::uint32_t length = directory->path_length;
    const bool is_sound = length == DirectoryRecord::kPathNotStored ||
                          (length <= kLongestPath && path_offset + length <= texts_bytes);
    return is_sound ? directory : nullptr;
  }
};

struct FieldView {
  const char* codes;
  FieldCoding coding;

  /// Zero if the value is unknown.
  [[nodiscard]] BREAKEVEN_HOST_DEVICE std::uint64_t code_of(std::uint32_t id) const {
    const int width_bytes = coding.width_bytes;
    if (width_bytes == 0) return coding.only_code;
    return load_eight(codes + std::size_t{id} * width_bytes) & UINT64_MAX >> (64 - 8 * width_bytes);
  }

  [[nodiscard]] BREAKEVEN_HOST_DEVICE std::int64_t value_of(std::uint64_t code) const {
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(coding.base) +
                                     (code - 1) * coding.unit);
  }
};

}  // namespace breakeven::detail::paths
