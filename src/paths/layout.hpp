#pragma once

#include <cstdint>

// The bytes of an index, which are the same in a file, in memory and on a GPU. Numbers are
// little-endian. nvcc compiles this too, as C++17.
//
// Directories are ordered depth first, by name. Entry 0 is the root; the entries of each directory
// follow in that order, sorted by name. So all that lies below a directory has consecutive ids.

namespace breakeven::detail::paths {

inline constexpr char kMagic[8] = {'\x89', 'B', 'E', 'P', 'A', 'T', 'H', '\n'};
inline constexpr std::uint32_t kFormatVersion = 1;

inline constexpr int kLongestName = 255;
/// The kernel's PATH_MAX, less the NUL.
inline constexpr int kLongestPath = 4095;
inline constexpr int kMostLinksFollowed = 40;
inline constexpr std::int64_t kMostEntries = UINT32_MAX;

/// All bytes between the header and the checksums are checked in blocks of this size, which are
/// counted from the start of the file.
inline constexpr std::int64_t kBlockBytes = 16384;
/// Sections start at multiples of this, and at least as many zeros follow each, so that readers may
/// load whole vectors.
inline constexpr std::int64_t kSectionAlignment = 64;

/// In the order of the file. What lookups and searches by name need comes first.
enum class Section : std::uint8_t {
  root,           ///< The real path of the scanned directory; empty for other sources.
  table,          ///< The hash table, which leads from a path to its record.
  texts,          ///< `DirectoryRecord`s in their order, then `LinkRecord`s; each 4-aligned.
  records,        ///< Each entry's record, by id, with no padding.
  group_starts,   ///< For each `kGroupSize` entries, a u64: the first one's offset in `records`.
  record_starts,  ///< For each entry, a u16: its record's offset from its group's.
  // One for each `Field`, in that order.
  size,
  disk_sectors,
  permissions,
  uid,
  gid,
  mtime,
  change_stamp,
  link_group,
  checksums,  ///< For each block, a u64: the XXH3-64 of its checked bytes, seeded with its number.
};
inline constexpr int kSectionCount = static_cast<int>(Section::checksums) + 1;

enum class Field : std::uint8_t {
  size,
  disk_sectors,  ///< Of 512 bytes.
  permissions,
  uid,
  gid,
  mtime,         ///< In nanoseconds.
  change_stamp,  ///< A 31-bit hash of ctime and inode, which shows a rewrite that kept the mtime.
  link_group,    ///< Equal for hard links to one file; unknown for all other entries.
};
inline constexpr int kFieldCount = static_cast<int>(Field::link_group) + 1;

/// A field is stored as one code for each entry, in as few bytes as all of them need. Code 0 is
/// unknown, and any other is the value `base + (code - 1) * unit`, modulo 2^64.
struct FieldCoding {
  std::int64_t base;
  std::uint32_t unit;
  std::uint16_t width_bytes;  ///< From 0 to 8.
  std::uint16_t only_code;    ///< Of every entry, if the width is 0.
};

struct Extent {
  std::uint64_t offset_bytes;
  std::uint64_t size_bytes;
};

enum class Origin : std::uint8_t { scan, list, archive };

struct Header {
  char magic[8];
  std::uint32_t version;
  std::uint32_t header_bytes;
  std::uint64_t file_bytes;
  std::uint64_t entry_count;
  std::uint64_t directory_count;
  std::uint64_t hash_seed;
  Origin origin;
  std::uint8_t is_one_file_system;
  std::uint8_t zeros[6];
  Extent sections[kSectionCount];
  FieldCoding fields[kFieldCount];
  std::uint64_t checksum;  ///< The XXH3-64 of all before it.
};

/// An entry's record is: its id (u32); its directory's offset in `texts`, over 4 (u32); its kind
/// (u8); the length of its name (u8); the name; and for a directory or a link, the offset of its
/// own record in `texts`, over 4 (u32). The root has an empty name and is its own directory.
inline constexpr int kRecordIdAt = 0;
inline constexpr int kRecordDirectoryAt = 4;
inline constexpr int kRecordKindAt = 8;
inline constexpr int kRecordNameLengthAt = 9;
inline constexpr int kRecordNameAt = 10;
inline constexpr int kGroupSize = 128;

/// The low bits of a kind are the public `Type`.
inline constexpr std::uint8_t kTypeMask = 7;
inline constexpr std::uint8_t kDirectoryType = 2;
inline constexpr std::uint8_t kSymlinkType = 3;
/// What is below it is unknown: the scan was refused, so a lookup there gives EACCES.
inline constexpr std::uint8_t kUnreadable = 8;
/// What is below it is unknown: it is a mount point that the scan left out, which gives EXDEV.
inline constexpr std::uint8_t kOtherFileSystem = 16;

/// Is followed by the directory's path, with no slash at either end.
struct DirectoryRecord {
  /// For a path longer than any lookup's, which would make the size of a deep tree quadratic.
  static constexpr std::uint32_t kPathNotStored = UINT32_MAX;

  std::uint32_t id;
  std::uint32_t first_child;
  std::uint32_t children_end;
  std::uint32_t descendants_end;
  std::uint32_t path_length;
};

/// Is followed by the link's target.
struct LinkRecord {
  std::uint32_t target_length;
};

}  // namespace breakeven::detail::paths
