#include "paths/table.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>

#include "core/fail.hpp"
#include "core/hash.hpp"
#include "devices/cpu/thread_pool.hpp"

// While the table is filled, a bucket is eight words that threads change atomically. Of two entries
// that want a slot the one with the lower id keeps it, and the other moves on. So the table ends as
// if one thread had inserted them in order. A last pass gives each bucket its stored form.

namespace breakeven::detail::paths {
namespace {

constexpr std::int64_t kEntriesPerBucket = 6;
constexpr std::int64_t kMostRecordBytes = std::int64_t{1} << 40;
constexpr double kSecondsPerEntry = 30e-9;

// A word holds, from its top: an offset, a tag, and one byte of the bucket's `passed`.
constexpr int kOffsetShift = 24;
constexpr int kTagShift = 8;
constexpr std::uint64_t kPassedByte = 0xFF;

/// A table is refused if an aligned run of this many buckets is full, which keeps probes short.
constexpr std::int64_t kCrowdedRun = kMostProbes / 2;

class Filler {
 public:
  Filler(const Image& image, std::span<char> table, std::uint64_t seed)
      : image_(image),
        records_(image.bytes().data() + image.extent(Section::records).first),
        words_(reinterpret_cast<std::uint64_t*>(table.data())),
        bucket_count_(static_cast<std::uint32_t>(table.size() / sizeof(Bucket))),
        keys_(keys_for(seed)) {}

  /// Returns false if the names crowd together under this seed.
  bool fill(int threads) {
    const auto entry_count = static_cast<std::int64_t>(image_.header().entry_count);
    const int useful = useful_thread_count(static_cast<double>(entry_count) * kSecondsPerEntry);
    const int width = threads > 0 ? std::min(threads, useful) : useful;
    // The root is not in the table.
    parallel_for(entry_count - 1, width, [&](Range part) {
      insert_all({part.first + 1, part.last + 1});
    });
    parallel_for(divide_up(bucket_count_, kCrowdedRun), width, [&](Range runs) {
      for (std::int64_t run = runs.first; run < runs.last; ++run) finish_run(run);
    });
    return !is_crowded_;
  }

 private:
  struct Waiting {
    std::uint64_t word;
    std::uint32_t bucket;
  };

  [[nodiscard]] Prefix prefix_of(std::uint32_t text) const {
    const Directory directory = image_.directory(text);
    if (!directory.path || directory.path->size() > kLongestPath) {
      return prefix_of_deep_directory(directory.id);
    }
    const auto length = static_cast<int>(directory.path->size());
    return prefix_after(keys_.data(), sum_of(keys_.data(), 0, directory.path->data(), length),
                        length);
  }

  void insert_all(Range ids) {
    std::array<Waiting, 32> group{};
    std::uint32_t directory = image_.record(ids.first).directory;
    Prefix prefix = prefix_of(directory);
    for (std::int64_t id = ids.first; id < ids.last && !is_crowded_;) {
      std::size_t count = 0;
      for (; count < group.size() && id < ids.last; ++count, ++id) {
        const Record record = image_.record(id);
        if (record.directory != directory) {
          directory = record.directory;
          prefix = prefix_of(directory);
        }
        const std::uint64_t name_sum = sum_of(keys_.data(), prefix.length, record.name.data(),
                                              static_cast<int>(record.name.size()));
        const Probe probe = probe_for(prefix.sum + name_sum, bucket_count_);
        const auto offset =
            static_cast<std::uint64_t>(record.name.data() - kRecordNameAt - records_);
        group[count] = {offset << kOffsetShift | probe.tag << kTagShift, probe.bucket};
        __builtin_prefetch(words_of(probe.bucket), 1);
      }
      for (std::size_t i = 0; i < count; ++i) insert(group[i]);
    }
  }

  [[nodiscard]] std::uint64_t* words_of(std::int64_t bucket) const {
    return words_ + bucket * kBucketSlots;
  }

  void insert(Waiting entry) {
    for (int probes = 0; probes < kMostProbes; ++probes) {
      std::uint64_t* const words = words_of(entry.bucket);
      for (int slot = 0; slot < kBucketSlots; ++slot) {
        entry.word = take_if_first(words[slot], entry.word);
        if (entry.word == 0) return;
      }
      const std::uint64_t bit = (entry.word >> kTagShift) % 64;
      __atomic_fetch_or(&words[bit / 8], std::uint64_t{1} << bit % 8, __ATOMIC_RELAXED);
      if (++entry.bucket == bucket_count_) entry.bucket = 0;
    }
    is_crowded_ = true;
  }

  /// Returns the entry that has to move on, or zero.
  static std::uint64_t take_if_first(std::uint64_t& slot, std::uint64_t entry) {
    std::uint64_t seen = __atomic_load_n(&slot, __ATOMIC_RELAXED);
    // An empty slot wraps around to the largest value.
    while ((seen & ~kPassedByte) - 1 >= entry) {
      if (__atomic_compare_exchange_n(&slot, &seen, entry | (seen & kPassedByte), true,
                                      __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
        return seen & ~kPassedByte;
      }
    }
    return entry;
  }

  void finish_run(std::int64_t run) {
    const std::int64_t last = std::min<std::int64_t>((run + 1) * kCrowdedRun, bucket_count_);
    std::int64_t full_count = 0;
    for (std::int64_t number = run * kCrowdedRun; number < last; ++number) {
      std::uint64_t* const words = words_of(number);
      Bucket bucket{};
      for (int slot = 0; slot < kBucketSlots; ++slot) {
        bucket.tags[slot] = static_cast<std::uint16_t>(words[slot] >> kTagShift);
        bucket.passed |= (words[slot] & kPassedByte) << (8 * slot);
        bucket.high_offsets[slot] = static_cast<std::uint8_t>(words[slot] >> (kOffsetShift + 32));
        bucket.low_offsets[slot] = static_cast<std::uint32_t>(words[slot] >> kOffsetShift);
      }
      full_count += bucket.tags[kBucketSlots - 1] != 0 ? 1 : 0;
      std::memcpy(words, &bucket, sizeof bucket);
    }
    if (full_count == kCrowdedRun) is_crowded_ = true;
  }

  const Image& image_;
  const char* records_;
  std::uint64_t* words_;
  std::uint32_t bucket_count_;
  Keys keys_;
  std::atomic<bool> is_crowded_{false};
};

}  // namespace

Keys keys_for(std::uint64_t seed) {
  Keys keys{};
  for (int word = 0; word < kKeyCount; ++word) {
    keys[static_cast<std::size_t>(word)] = word_key(seed, word);
  }
  return keys;
}

std::int64_t table_bytes(std::int64_t entry_count) {
  // A whole number of runs, so that none that wraps around the end escapes notice.
  const std::int64_t bucket_count = entry_count / kEntriesPerBucket + 1;
  return (bucket_count < kCrowdedRun ? bucket_count : round_up(bucket_count, kCrowdedRun)) *
         std::int64_t{sizeof(Bucket)};
}

std::uint64_t fill_table(const Image& image, std::span<char> table, int threads) {
  const std::string_view records = image.section(Section::records);
  if (std::ssize(records) > kMostRecordBytes) {
    fail<ValueError>("paths: the names take {} bytes, but an index holds at most {}.",
                     records.size(), kMostRecordBytes);
  }
  // Names can be chosen to defeat the first seed, but the later ones depend on the names.
  std::uint64_t seed = 0;
  while (!Filler(image, table, seed).fill(threads)) {
    std::fill(table.begin(), table.end(), char{0});
    seed = hash_bytes(records, seed + 1);
  }
  return seed;
}

}  // namespace breakeven::detail::paths
