#pragma once

#include <cstdint>
#include <cstring>

#include "paths/tree.hpp"

// Reads a `Tree`, trusting no offset. nvcc compiles this too, as C++17.

namespace breakeven::detail::paths {

BREAKEVEN_HOST_DEVICE inline bool are_equal(const char* left, const char* right, int length) {
#ifdef __CUDA_ARCH__
  int difference = 0;
  for (int at = 0; at < length; ++at) difference |= left[at] ^ right[at];
  return difference == 0;
#else
  return std::memcmp(left, right, static_cast<std::size_t>(length)) == 0;
#endif
}

struct Entry : RecordHead {
  const char* name;

  /// Only for a directory or a link.
  [[nodiscard]] BREAKEVEN_HOST_DEVICE std::uint32_t text() const {
    return load_unaligned<std::uint32_t>(name + name_length);
  }
};

enum class Finding : std::uint8_t { found, absent, damaged };

template <class Guard>
class TreeReader {
 public:
  BREAKEVEN_HOST_DEVICE TreeReader(const Tree& tree, const Guard& guard)
      : tree_(tree), guard_(guard) {}

  /// Sets `entry` to one whose path has this sum, and for which `is_wanted(entry)` holds.
  template <class Test>
  BREAKEVEN_HOST_DEVICE Finding find(std::uint64_t sum, Entry& entry, const Test& is_wanted) const {
    Probe probe = probe_for(sum, tree_.bucket_count);
    for (int probes = 0; probes < kMostProbes; ++probes) {
      guard_(Section::table, probe.bucket * sizeof(Bucket), sizeof(Bucket));
      const Bucket& bucket = tree_.bucket(probe.bucket);
      for (int slot = 0; slot < kBucketSlots; ++slot) {
        if (bucket.tags[slot] != probe.tag) continue;
        if (!read_record(record_offset(bucket, slot), entry)) return Finding::damaged;
        if (is_wanted(entry)) return Finding::found;
      }
      if (!may_have_passed(bucket, probe.tag)) break;
      probe.bucket = tree_.bucket_after(probe.bucket);
    }
    return Finding::absent;
  }

  BREAKEVEN_HOST_DEVICE bool read_by_id(std::uint32_t id, Entry& entry) const {
    return id < tree_.entry_count &&
           read_record(element<std::uint64_t>(Section::group_starts, id / kGroupSize) +
                           element<std::uint16_t>(Section::record_starts, id),
                       entry);
  }

  /// Returns null unless the bytes lie in `texts`.
  [[nodiscard]] BREAKEVEN_HOST_DEVICE const char* read_bytes(std::uint64_t offset,
                                                             std::uint64_t size_bytes) const {
    if (offset + size_bytes > tree_.texts_bytes) return nullptr;
    guard_(Section::texts, offset, size_bytes);
    return tree_.start_of(Section::texts) + offset;
  }

  template <class Head>
  [[nodiscard]] BREAKEVEN_HOST_DEVICE const Head* read_text(std::uint64_t offset) const {
    return reinterpret_cast<const Head*>(read_bytes(offset, sizeof(Head)));
  }

  /// Returns the path of the directory at `text`, or null unless it is stored and of this length.
  [[nodiscard]] BREAKEVEN_HOST_DEVICE const char* read_path(std::uint32_t text, int length) const {
    const std::uint64_t offset = std::uint64_t{text} * 4;
    const auto* directory = read_text<DirectoryRecord>(offset);
    if (directory == nullptr || directory->path_length != static_cast<std::uint32_t>(length))
      return nullptr;
    return read_bytes(offset + sizeof(DirectoryRecord), directory->path_length);
  }

 private:
  BREAKEVEN_HOST_DEVICE bool read_record(std::uint64_t offset, Entry& entry) const {
    if (offset >= tree_.records_bytes || tree_.records_bytes - offset < kRecordNameAt) return false;
    guard_(Section::records, offset, kRecordNameAt);
    const char* const record = tree_.start_of(Section::records) + offset;
    entry = {read_head(record), record + kRecordNameAt};
    const std::uint64_t size_bytes = kRecordNameAt + entry.name_length + tail_bytes(entry.kind);
    if (tree_.records_bytes - offset < size_bytes) return false;
    guard_(Section::records, offset, size_bytes);
    return entry.id < tree_.entry_count;
  }

  template <class Number>
  [[nodiscard]] BREAKEVEN_HOST_DEVICE Number element(Section section, std::uint32_t index) const {
    guard_(section, index * sizeof(Number), sizeof(Number));
    return reinterpret_cast<const Number*>(tree_.start_of(section))[index];
  }

  const Tree& tree_;
  const Guard& guard_;
};

}  // namespace breakeven::detail::paths
