#include "array/sparse/cpu/sort_entries.hpp"

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

namespace breakeven::detail::sparse {
namespace {

constexpr double kSecondsPerEntry = 4e-9;
/// Up to here, comparing all pairs with no branches is quicker than a sort.
constexpr std::int64_t kLongestCountedRow = 48;

/// The branches are always predicted, and cost less to compile than a loop for each size.
inline void copy_value(void* target, std::int64_t to, const void* source, std::int64_t from,
                       std::int64_t value_bytes) {
  const auto copy = [&](std::int64_t size_bytes) {
    std::memcpy(static_cast<char*>(target) + to * size_bytes,
                static_cast<const char*>(source) + from * size_bytes,
                static_cast<std::size_t>(size_bytes));
  };
  if (value_bytes == 8) return copy(8);
  if (value_bytes == 4) return copy(4);
  if (value_bytes == 16) return copy(16);
  return value_bytes == 2 ? copy(2) : copy(1);
}

template <class Index>
void group_by_row(Queue& queue, const Sorting<Index>& job) {
  // Each part of the entries has a counter for every row, so few entries make one part.
  const int part_count = static_cast<int>(std::clamp<std::int64_t>(
      job.entry_count / job.row_count, 1,
      useful_thread_count(kSecondsPerEntry * static_cast<double>(job.entry_count))));
  const std::int64_t part_length = divide_up(job.entry_count, part_count);
  auto* counters = queue.scratch<Index>(part_count * job.row_count);
  const auto for_each_entry = [&](const auto& visit) {
    parallel_for(part_count, {part_count, 1}, [&](Range parts) {
      const Sorting<Index> own = job;  // No store can change a local copy.
      for (std::int64_t part = parts.first; part < parts.last; ++part) {
        Index* of_rows = counters + part * own.row_count;
        const std::int64_t last = std::min((part + 1) * part_length, own.entry_count);
        for (std::int64_t entry = part * part_length; entry < last; ++entry) {
          visit(own, entry, of_rows[own.rows[entry]]++);
        }
      }
    });
  };
  queue.zero(counters, part_count * job.row_count * std::int64_t{sizeof(Index)});
  for_each_entry([](const Sorting<Index>& /*own*/, std::int64_t /*entry*/, Index /*place*/) {});
  Index total = 0;
  for (std::int64_t row = 0; row < job.row_count; ++row) {
    job.starts[row] = total;
    for (int part = 0; part < part_count; ++part) {
      total += std::exchange(counters[part * job.row_count + row], total);
    }
  }
  job.starts[job.row_count] = total;
  for_each_entry([](const Sorting<Index>& own, std::int64_t entry, Index place) {
    own.sorted_columns[place] = own.columns[entry];
    copy_value(own.sorted_values, place, own.values, entry, own.value_bytes);
  });
}

/// Sorts rows by column, and keeps its memory from one to the next.
template <class Index>
class RowSorter {
 public:
  explicit RowSorter(std::int64_t value_bytes) : value_bytes_(value_bytes) {}

  void sort(Index* columns, char* values, std::int64_t length) {
    if (std::is_sorted(columns, columns + length)) return;
    old_values_.assign(values, values + length * value_bytes_);
    const auto put = [&](std::int64_t place, Index column, std::int64_t entry) {
      columns[place] = column;
      copy_value(values, place, old_values_.data(), entry, value_bytes_);
    };
    if (length <= kLongestCountedRow) {
      Index old[kLongestCountedRow];
      std::copy_n(columns, length, old);
      for (std::int64_t entry = 0; entry < length; ++entry) {
        Index place = 0;
        for (Index other = 0; other < length; ++other) {
          place += old[other] < old[entry] + (other < static_cast<Index>(entry) ? 1 : 0) ? 1 : 0;
        }
        put(place, old[entry], entry);
      }
      return;
    }
    pairs_.clear();
    for (Index entry = 0; entry < length; ++entry) pairs_.emplace_back(columns[entry], entry);
    std::ranges::sort(pairs_);
    std::int64_t place = 0;
    for (const auto& [column, entry] : pairs_) put(place++, column, entry);
  }

 private:
  std::int64_t value_bytes_;
  std::vector<char> old_values_;
  std::vector<std::pair<Index, Index>> pairs_;
};

}  // namespace

template <class Index>
void sort_on_cpu(Queue& queue, const Sorting<Index>& job) {
  group_by_row(queue, job);
  // A thread takes the rows that start among its entries.
  const Spread spread = spread_for(kSecondsPerEntry * static_cast<double>(job.entry_count));
  parallel_for(job.entry_count, spread, [&](Range entries) {
    RowSorter<Index> sorter(job.value_bytes);
    const Index* start = std::lower_bound(job.starts, job.starts + job.row_count, entries.first);
    for (; *start < entries.last; ++start) {
      sorter.sort(job.sorted_columns + *start,
                  static_cast<char*>(job.sorted_values) + *start * job.value_bytes,
                  start[1] - *start);
    }
  });
}

template void sort_on_cpu(Queue&, const Sorting<std::int32_t>&);
template void sort_on_cpu(Queue&, const Sorting<std::int64_t>&);

}  // namespace breakeven::detail::sparse
