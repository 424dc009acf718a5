#pragma once

#include <cstddef>
#include <cstdint>

#include "paths/tree.hpp"
#include "paths/walker.hpp"

// Answers most paths without a walk. nvcc compiles this too, as C++17.
//
// A path with no link, dot or repeated slash is in the table as it stands, and costs one bucket,
// one record and one directory record. If it is not there, the longest prefix that is tells why.
// All else, be it only a false tag or a bad offset, is left `kUndecided` for the `Walker`.
//
// Each step needs at most one new place in memory, so that a CPU can fetch it while it serves other
// paths. `Bytes` holds a device's ways to read:
//   sum(keys, text, length)         as `sum_of` from position 0
//   are_equal(left, right, length)
//   last_slash(text, length)        its position, or -1
//   has_nul(text, length)
//   slot_of(bucket, tag)            the first that has it, or `kBucketSlots`
//   head_of(record)                 a `RecordHead`

namespace breakeven::detail::paths {

/// One path on its way through the steps.
struct Attempt {
  const char* text;  ///< The path from the root, with no slash before it.
  int length;
  int sought_length;  ///< Of the prefix that is looked for.
  int absent_length;  ///< Of the next longer one, which is not in the table.
  std::uint8_t round_count;
  std::uint8_t probe_count;
  bool is_absolute;  ///< And did not start with the real location.
  Probe probe;
  std::uint64_t record_offset;
  RecordHead head;

  [[nodiscard]] BREAKEVEN_HOST_DEVICE std::uint64_t directory_offset() const {
    return std::uint64_t{head.directory} * 4;
  }
  [[nodiscard]] BREAKEVEN_HOST_DEVICE int directory_length() const {
    return sought_length > head.name_length ? sought_length - head.name_length - 1 : 0;
  }
};

enum class Sighting : std::uint8_t { candidate, further, absent };

template <class Bytes, class Guard>
class Shortcut {
 public:
  BREAKEVEN_HOST_DEVICE Shortcut(const Tree& tree, const Guard& guard, bool follows)
      : tree_(tree), guard_(guard), follows_(follows) {}

  /// Takes all the steps.
  [[nodiscard]] BREAKEVEN_HOST_DEVICE std::int64_t resolve(const char* path,
                                                           std::int64_t length) const {
    Attempt attempt;
    if (!begin(attempt, path, length)) return kUndecided;
    do {
      aim(attempt);
      Sighting sighting = search(attempt);
      while (sighting == Sighting::further) sighting = search(attempt);
      if (sighting == Sighting::candidate) {
        return name_matches(attempt) ? conclude(attempt) : kUndecided;
      }
    } while (shorten(attempt));
    return conclude_unmatched(attempt);
  }

  /// Returns false if only a walk will do.
  BREAKEVEN_HOST_DEVICE bool begin(Attempt& attempt, const char* path, std::int64_t length) const {
    if (length == 0 || length > kLongestPath) return false;
    int skipped = 0;
    if (path[0] == '/') {
      const int located = tree_.location_length;
      const bool is_located = located > 0 && !tree_.is_location_ambiguous && length > located &&
                              path[located] == '/' &&
                              Bytes::are_equal(path, tree_.start_of(Section::root), located);
      skipped = is_located ? located + 1 : 1;
    } else if (path[0] == '.' && length > 1 && path[1] == '/') {
      skipped = 2;
    }
    attempt.text = path + skipped;
    attempt.length = attempt.sought_length = static_cast<int>(length) - skipped;
    attempt.absent_length = 0;
    attempt.round_count = 0;
    attempt.is_absolute = skipped == 1;
    return attempt.length > 0;
  }

  /// Chooses the bucket.
  BREAKEVEN_HOST_DEVICE void aim(Attempt& attempt) const {
    attempt.probe =
        probe_for(Bytes::sum(tree_.keys, attempt.text, attempt.sought_length), tree_.bucket_count);
    attempt.probe_count = 0;
  }

  /// Reads the bucket, and chooses a record or the next bucket.
  BREAKEVEN_HOST_DEVICE Sighting search(Attempt& attempt) const {
    guard_(Section::table, attempt.probe.bucket * sizeof(Bucket), sizeof(Bucket));
    const Bucket& bucket = tree_.bucket(attempt.probe.bucket);
    const int slot = Bytes::slot_of(bucket, attempt.probe.tag);
    if (slot < kBucketSlots) {
      attempt.record_offset = record_offset(bucket, slot);
      return Sighting::candidate;
    }
    if (!may_have_passed(bucket, attempt.probe.tag) || ++attempt.probe_count == kMostProbes) {
      return Sighting::absent;
    }
    attempt.probe.bucket = tree_.bucket_after(attempt.probe.bucket);
    return Sighting::further;
  }

  /// Reads the record, which leads to its directory's.
  BREAKEVEN_HOST_DEVICE bool name_matches(Attempt& attempt) const {
    const std::uint64_t name_offset = attempt.record_offset + kRecordNameAt;
    if (name_offset > tree_.records_bytes) return false;
    const char* const record = tree_.start_of(Section::records) + attempt.record_offset;
    attempt.head = Bytes::head_of(record);
    const int length = attempt.head.name_length;
    const int start = attempt.sought_length - length;
    // The length is used before it is checked, but only to say how much to check.
    if (name_offset + length > tree_.records_bytes) return false;
    guard_(Section::records, attempt.record_offset, kRecordNameAt + length);
    return start >= 0 && (start == 0 || attempt.text[start - 1] == '/') &&
           attempt.head.id < tree_.entry_count &&
           Bytes::are_equal(attempt.text + start, record + kRecordNameAt, length);
  }

  /// Reads the directory's record, and returns the answer.
  [[nodiscard]] BREAKEVEN_HOST_DEVICE std::int64_t conclude(const Attempt& attempt) const {
    const std::uint64_t offset = attempt.directory_offset();
    const int length = attempt.directory_length();
    if (offset + sizeof(DirectoryRecord) + length > tree_.texts_bytes) return kUndecided;
    guard_(Section::texts, offset, sizeof(DirectoryRecord) + length);
    const char* const record = tree_.start_of(Section::texts) + offset;
    if (reinterpret_cast<const DirectoryRecord*>(record)->path_length !=
            static_cast<std::uint32_t>(length) ||
        !Bytes::are_equal(attempt.text, record + sizeof(DirectoryRecord), length)) {
      return kUndecided;
    }
    const std::uint8_t kind = attempt.head.kind;
    if (attempt.round_count == 0) {
      return follows_ && is_symlink(kind) ? kUndecided : std::int64_t{attempt.head.id};
    }
    if (is_directory(kind) && attempt.sought_length + 1 == attempt.length) return attempt.head.id;
    return explain_absence(attempt, attempt.sought_length + 1, kind);
  }

  /// Drops the last component of what is sought. Returns false if it is not worth another round.
  BREAKEVEN_HOST_DEVICE bool shorten(Attempt& attempt) const {
    attempt.absent_length = attempt.sought_length;
    attempt.sought_length = Bytes::last_slash(attempt.text, attempt.sought_length);
    return attempt.sought_length > 0 && ++attempt.round_count < kMostRounds;
  }

  /// Returns the answer once `shorten` has said no.
  [[nodiscard]] BREAKEVEN_HOST_DEVICE std::int64_t conclude_unmatched(
      const Attempt& attempt) const {
    return attempt.sought_length < 0 ? explain_absence(attempt, 0, tree_.root_kind) : kUndecided;
  }

 private:
  /// Each round hashes its prefix anew, which must not make a long path take quadratic time.
  static constexpr int kMostRounds = 12;

  /// The component at `start` is not below the entry before it, which is of `kind`.
  [[nodiscard]] BREAKEVEN_HOST_DEVICE std::int64_t explain_absence(const Attempt& attempt,
                                                                   int start,
                                                                   std::uint8_t kind) const {
    const int head_length = tree_.location_head_length;
    const bool may_be_located =
        attempt.is_absolute && head_length > 0 && attempt.length >= head_length - 1 &&
        Bytes::are_equal(attempt.text, tree_.start_of(Section::root) + 1, head_length - 1);
    if (may_be_located || is_symlink(kind) ||
        Bytes::has_nul(attempt.text + start, attempt.length - start)) {
      return kUndecided;
    }
    if (!is_directory(kind)) return error_below(tree_, kind);
    const int length = attempt.absent_length - start;
    if (length == 0 || dot_count(attempt.text + start, length) != 0) return kUndecided;
    return error_for_absent(kind, length);
  }

  const Tree& tree_;
  const Guard& guard_;
  bool follows_;
};

}  // namespace breakeven::detail::paths
