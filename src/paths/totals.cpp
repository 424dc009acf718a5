#include <algorithm>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "breakeven/paths.hpp"
#include "core/blocking.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"
#include "devices/cpu/thread_pool.hpp"
#include "paths/entry_ranges.hpp"
#include "paths/index_state.hpp"

namespace breakeven {
namespace detail::paths {
namespace {

using breakeven::paths::Totals;

constexpr double kEntrySeconds = 3e-9;

/// Adds up ranges of entries, on any thread.
class Adder {
 public:
  explicit Adder(const Image& image)
      : image_(image),
        entries_(view_entries(image)),
        sizes_(image.unchecked_field(Field::size)),
        sectors_(image.unchecked_field(Field::disk_sectors)),
        link_groups_(image.unchecked_field(Field::link_group)) {}

  void add(Range ids) {
    check_records(image_, ids);
    for (const Field field : {Field::size, Field::disk_sectors, Field::link_group}) {
      check_field(image_, field, ids);
    }
    Sums sums;
    std::vector<HardLink> links;
    for (auto id = static_cast<std::uint32_t>(ids.first); id < ids.last; ++id) {
      RecordView record{};
      if (!entries_.find_record(id, record)) fail_on_offset(image_);
      record.prefetch_later_ones();
      sums.directory_count += is_directory(record.kind()) ? 1 : 0;
      sums.unreadable_count += (record.kind() & kUnreadable) != 0 ? 1 : 0;
      if (const std::uint64_t group = link_groups_.code_of(id); group != 0) {
        links.emplace_back(group, id);
      } else {
        add_sizes(id, sums);
      }
    }
    const std::scoped_lock lock(mutex_);
    entry_count_ += ids.size();
    sums_.add(sums);
    links_.insert(links_.end(), links.begin(), links.end());
  }

  Totals finish(std::int64_t top) {
    std::ranges::sort(links_);
    const auto repeats = std::ranges::unique(links_, {}, &HardLink::first);
    links_.erase(repeats.begin(), repeats.end());
    for (const auto& [group, id] : links_) add_sizes(id, sums_);
    if (std::max(sums_.size_bytes, sums_.disk_bytes) > INT64_MAX) {
      std::string path;
      image_.append_path(top, path);
      fail<OverflowError>("paths.totals: the sizes in {} add up to more than 2^63 - 1 bytes.",
                          quote_path(path));
    }
    return {.entry_count = entry_count_,
            .directory_count = sums_.directory_count,
            .size_bytes = static_cast<std::int64_t>(sums_.size_bytes),
            .disk_bytes = static_cast<std::int64_t>(sums_.disk_bytes),
            .unknown_size_count = sums_.unknown_size_count,
            .unknown_disk_size_count = sums_.unknown_disk_size_count,
            .unreadable_count = sums_.unreadable_count};
  }

 private:
  /// The code of its group, and its id.
  using HardLink = std::pair<std::uint64_t, std::uint32_t>;

  struct Sums {
    __int128_t size_bytes = 0;
    __int128_t disk_bytes = 0;
    std::int64_t directory_count = 0;
    std::int64_t unreadable_count = 0;
    std::int64_t unknown_size_count = 0;
    std::int64_t unknown_disk_size_count = 0;

    void add(const Sums& other) {
      size_bytes += other.size_bytes;
      disk_bytes += other.disk_bytes;
      directory_count += other.directory_count;
      unreadable_count += other.unreadable_count;
      unknown_size_count += other.unknown_size_count;
      unknown_disk_size_count += other.unknown_disk_size_count;
    }
  };

  void add_sizes(std::uint32_t id, Sums& sums) const {
    if (const std::uint64_t code = sizes_.code_of(id); code != 0) {
      sums.size_bytes += sizes_.value_of(code);
    } else {
      ++sums.unknown_size_count;
    }
    if (const std::uint64_t code = sectors_.code_of(id); code != 0) {
      sums.disk_bytes += bytes_of_sectors(sectors_.value_of(code));
    } else {
      ++sums.unknown_disk_size_count;
    }
  }

  const Image& image_;
  EntryView entries_;
  FieldView sizes_;
  FieldView sectors_;
  FieldView link_groups_;

  std::mutex mutex_;
  std::int64_t entry_count_ = 0;
  Sums sums_;
  std::vector<HardLink> links_;
};

Totals add_up(const Image& image, const Record& top) {
  Adder adder(image);
  adder.add({top.id, top.id + std::int64_t{1}});
  if (top.is_directory()) {
    const Directory directory = image.directory(top.text);
    const std::int64_t first = directory.first_child;
    const std::int64_t count = directory.descendants_end - first;
    std::optional<BlockingScope> blocking;
    if (count > kMostEntriesAtOnce) blocking.emplace();
    parallel_for(count, spread_for(kEntrySeconds * static_cast<double>(count)), [&](Range part) {
      adder.add({first + part.first, first + part.last});
    });
  }
  return adder.finish(top.id);
}

}  // namespace
}  // namespace detail::paths

paths::Totals paths::Index::totals(std::string_view path) const {
  return detail::paths::add_up(IndexAccess::image(*this),
                               detail::paths::resolve("paths.totals", *this, path, false));
}

paths::Totals paths::Index::totals_of(std::int64_t id) const {
  return detail::paths::add_up(IndexAccess::image(*this),
                               detail::paths::record_of("paths.totals", *this, id));
}

}  // namespace breakeven
