#include "paths/table.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>

#include "core/fail.hpp"
#include "core/hash.hpp"
#include "devices/cpu/thread_pool.hpp"
#include "paths/tree.hpp"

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

/// An entry as a word, and the bucket in which to look next.
struct Placing {
  std::uint64_t word;
  std::uint32_t bucket;
};

Prefix prefix_of(const Image& image, const Keys& keys, std::uint32_t text) {
  const Directory directory = image.directory(text);
  if (!directory.path || directory.path->size() > kLongestPath) {
    return prefix_of_deep_directory(directory.id);
  }
  const auto length = static_cast<int>(directory.path->size());
  return prefix_after(keys.data(), sum_of(keys.data(), 0, directory.path->data(), length), length);
}

int threads_for(const Image& image) {
  return useful_thread_count(static_cast<double>(image.header().entry_count) * kSecondsPerEntry);
}

/// Calls `take(placing)` for each entry but the root, with its bucket fetched, and returns whether
/// all calls said yes. A thread stops at its first no.
template <class Take>
bool for_all_entries(const Image& image, std::span<const char> table, std::uint64_t seed, int width,
                     const Take& take) {
  const Keys keys = keys_for(seed);
  const char* const records = image.bytes().data() + image.extent(Section::records).first;
  const auto bucket_count = static_cast<std::uint32_t>(table.size() / sizeof(Bucket));
  std::atomic<bool> holds{true};
  parallel_for(static_cast<std::int64_t>(image.header().entry_count) - 1, width, [&](Range part) {
    std::array<Placing, 32> group{};
    std::int64_t directory = -1;
    Prefix prefix;
    for (std::int64_t id = part.first + 1; id <= part.last && holds;) {
      std::size_t count = 0;
      for (; count < group.size() && id <= part.last; ++count, ++id) {
        const Record record = image.record(id);
        if (record.directory != directory) {
          directory = record.directory;
          prefix = prefix_of(image, keys, record.directory);
        }
        const std::uint64_t name_sum = sum_of(keys.data(), prefix.length, record.name.data(),
                                              static_cast<int>(record.name.size()));
        const Probe probe = probe_for(prefix.sum + name_sum, bucket_count);
        const auto offset =
            static_cast<std::uint64_t>(record.name.data() - kRecordNameAt - records);
        group[count] = {offset << kOffsetShift | probe.tag << kTagShift, probe.bucket};
        __builtin_prefetch(&table[probe.bucket * sizeof(Bucket)]);
      }
      if (!std::ranges::all_of(std::span(group).first(count), take)) holds = false;
    }
  });
  return holds;
}

class Filler {
 public:
  explicit Filler(std::span<char> table)
      : table_(table), bucket_count_(static_cast<std::uint32_t>(table.size() / sizeof(Bucket))) {}

  /// Returns false if the names crowd together under this seed.
  bool fill(const Image& image, std::uint64_t seed, int threads) {
    const int width = threads > 0 ? std::min(threads, threads_for(image)) : threads_for(image);
    if (!for_all_entries(image, table_, seed, width,
                         [&](Placing entry) { return insert(entry); })) {
      return false;
    }
    parallel_for(divide_up(bucket_count_, kCrowdedRun), width, [&](Range runs) {
      for (std::int64_t run = runs.first; run < runs.last; ++run) finish_run(run);
    });
    return !is_crowded_;
  }

 private:
  [[nodiscard]] std::uint64_t* words_of(std::int64_t bucket) const {
    return reinterpret_cast<std::uint64_t*>(table_.data()) + bucket * kBucketSlots;
  }

  [[nodiscard]] bool insert(Placing entry) const {
    for (int probes = 0; probes < kMostProbes; ++probes) {
      std::uint64_t* const words = words_of(entry.bucket);
      for (int slot = 0; slot < kBucketSlots; ++slot) {
        entry.word = take_if_first(words[slot], entry.word);
        if (entry.word == 0) return true;
      }
      const std::uint64_t bit = (entry.word >> kTagShift) % 64;
      __atomic_fetch_or(&words[bit / 8], std::uint64_t{1} << bit % 8, __ATOMIC_RELAXED);
      if (++entry.bucket == bucket_count_) entry.bucket = 0;
    }
    return false;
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

  std::span<char> table_;
  std::uint32_t bucket_count_;
  std::atomic<bool> is_crowded_{false};
};

/// Says whether a reader comes to the entry's slot.
bool is_reached(std::span<const Bucket> buckets, Placing entry) {
  const auto tag = static_cast<std::uint16_t>(entry.word >> kTagShift);
  for (int probes = 0; probes < kMostProbes; ++probes) {
    const Bucket& bucket = buckets[entry.bucket];
    for (int slot = 0; slot < kBucketSlots; ++slot) {
      if (bucket.tags[slot] == tag && record_offset(bucket, slot) == entry.word >> kOffsetShift) {
        return true;
      }
    }
    if (!may_have_passed(bucket, tag)) break;
    if (++entry.bucket == buckets.size()) entry.bucket = 0;
  }
  return false;
}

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
  while (!Filler(table).fill(image, seed, threads)) {
    std::fill(table.begin(), table.end(), char{0});
    seed = hash_bytes(records, seed + 1);
  }
  return seed;
}

bool is_table_sound(const Image& image) {
  const std::string_view table = image.section(Section::table);
  const std::span buckets(reinterpret_cast<const Bucket*>(table.data()),
                          table.size() / sizeof(Bucket));
  std::uint64_t used_count = 0;
  for (const Bucket& bucket : buckets) {
    for (const std::uint16_t tag : bucket.tags) used_count += tag != 0 ? 1 : 0;
  }
  // No two entries share a slot, so if each has one, no slot is left for anything else.
  return used_count == image.header().entry_count - 1 &&
         image.extent(Section::records).size() <= kMostRecordBytes &&
         for_all_entries(image, table, image.header().hash_seed, threads_for(image),
                         [&](Placing entry) { return is_reached(buckets, entry); });
}

}  // namespace breakeven::detail::paths
