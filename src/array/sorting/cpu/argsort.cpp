#include <algorithm>
#include <array>
#include <bit>
#include <mutex>

#include "array/cpu/instruction_set.hpp"
#include "array/sorting/cpu/batches.hpp"
#include "array/sorting/cpu/key_loops.hpp"
#include "array/sorting/cpu/sort.hpp"
#include "array/sorting/cpu/sort_words.hpp"

namespace breakeven::detail::sorting {
namespace {

struct Bounds {
  std::uint64_t least = UINT64_MAX;
  std::uint64_t most = 0;

  void include(Bounds other) {
    least = std::min(least, other.least);
    most = std::max(most, other.most);
  }
};

/// A word is a position, below as many of a rank's leading bits as fit. Sorting words so settles
/// nearly all of the order, at the speed of plain integers, and keeps equal elements in theirs.
struct Packing {
  Packing(Bounds bounds, int position_bit_count)
      : least(bounds.least),
        position_bit_count(position_bit_count),
        lost_bit_count(
            std::max(0, position_bit_count - std::countl_zero(bounds.most - bounds.least))) {}

  [[nodiscard]] std::uint64_t word(std::uint64_t rank, std::uint64_t position) const {
    return (rank - least) >> lost_bit_count << position_bit_count | position;
  }
  [[nodiscard]] std::uint64_t position_mask() const {
    return (std::uint64_t{1} << position_bit_count) - 1;
  }

  std::uint64_t least;
  int position_bit_count;
  int lost_bit_count;
};

void find_bounds(const std::uint64_t* ranks, std::int64_t count, Bounds* result) {
  Bounds bounds;
  for (std::int64_t index = 0; index < count; ++index) bounds.include({ranks[index], ranks[index]});
  *result = bounds;
}

/// Turns the ranks of rows into words. A row's positions begin at `first`.
void pack(std::uint64_t* words, Rows rows, std::int64_t first, Packing packing) {
  for (std::int64_t row = 0; row < rows.count; ++row, words += rows.length) {
    for (std::int64_t index = 0; index < rows.length; ++index) {
      words[index] = packing.word(words[index], static_cast<std::uint64_t>(first + index));
    }
  }
}

/// Leaves only the positions in sorted words, and first orders those that the packing left tied.
class Unpacker {
 public:
  Unpacker(const Keys& keys, std::int64_t row_start) : keys_(keys), row_start_(row_start) {}

  void unpack(std::uint64_t* words, std::int64_t count, Packing packing, bool is_minor) const {
    const std::uint64_t mask = packing.position_mask();
    const bool is_exact = packing.lost_bit_count == 0;
    if (is_exact && (is_minor || !keys_.is_complex)) {
      for (std::int64_t index = 0; index < count; ++index) words[index] &= mask;
      return;
    }
    for (std::int64_t first = 0, last = 0; first < count; first = last) {
      const std::uint64_t head = words[first];
      words[last++] &= mask;
      while (last < count && (words[last] ^ head) <= mask) words[last++] &= mask;
      if (last - first > 1) {
        order(words + first, last - first, packing.position_bit_count, is_minor || is_exact);
      }
    }
  }

 private:
  /// Sorts rising positions by one half of their ranks.
  void order(std::uint64_t* words, std::int64_t count, int position_bit_count,
             bool is_minor) const {
    const auto rank_at = [&](std::int64_t index) {
      const Rank rank = keys_.rank(row_start_ + static_cast<std::int64_t>(words[index]));
      return is_minor ? rank.minor : rank.major;
    };
    Bounds bounds;
    for (std::int64_t index = 0; index < count; ++index) {
      const std::uint64_t rank = rank_at(index);
      bounds.include({rank, rank});
    }
    if (bounds.least == bounds.most) {
      if (keys_.is_complex && !is_minor) order(words, count, position_bit_count, true);
      return;
    }
    const Packing packing(bounds, position_bit_count);
    for (std::int64_t index = 0; index < count; ++index) {
      words[index] = packing.word(rank_at(index), words[index]);
    }
    sort_words(words, {1, count}, 1);
    unpack(words, count, packing, is_minor);
  }

  const Keys& keys_;
  std::int64_t row_start_;
};

/// Threads take parts of the row that end where ties do.
void unpack_in_parallel(const Keys& keys, const Batch& batch, Packing packing, std::uint64_t* row) {
  constexpr std::int64_t kPartCount = 64;
  const std::int64_t length = batch.rows.length;
  std::array<std::uint64_t*, kPartCount + 1> ends{row};
  for (std::int64_t part = 0; part < kPartCount; ++part) {
    const std::uint64_t last = row[part_of(length, kPartCount, part).last - 1];
    ends[part + 1] = std::upper_bound(ends[part], row + length, last | packing.position_mask());
  }
  parallel_for(kPartCount, batch.thread_count, [&](Range parts) {
    Unpacker(keys, batch.first)
        .unpack(ends[parts.first], ends[parts.last] - ends[parts.first], packing, false);
  });
}

}  // namespace

void argsort_on_cpu(const Keys& keys, Rows rows, std::int64_t* positions) {
  auto* words = reinterpret_cast<std::uint64_t*>(positions);
  const auto position_bit_count =
      static_cast<int>(std::bit_width(static_cast<std::uint64_t>(rows.length - 1)));
  const bool ranks_fit = keys.bit_count + position_bit_count <= 64;
  const cpu::InstructionSet set = cpu::chosen_instruction_set();
  for_each_batch(rows, sizeof(std::uint64_t), [&](const Batch& batch) {
    Bounds bounds = ranks_fit ? Bounds{0, 0} : Bounds{};
    std::mutex mutex;
    batch.for_each_piece([&](std::int64_t first, std::int64_t count) {
      write_ranks(keys, first, count, words + first);
      if (ranks_fit) return;
      Bounds own;
      cpu::Vectorized<find_bounds>::choose(set)(words + first, count, &own);
      const std::scoped_lock lock(mutex);
      bounds.include(own);
    });
    const Packing packing(bounds, position_bit_count);
    batch.for_each_piece([&](std::int64_t first, std::int64_t count) {
      cpu::Vectorized<pack>::choose(set)(words + first,
                                         batch.rows.count == 1 ? Rows{1, count} : batch.rows,
                                         first - batch.first, packing);
    });
    sort_words(words + batch.first, batch.rows, batch.thread_count);
    if (batch.thread_count > 1)
      return unpack_in_parallel(keys, batch, packing, words + batch.first);
    const std::int64_t last = batch.first + batch.rows.size();
    for (std::int64_t first = batch.first; first < last; first += rows.length) {
      Unpacker(keys, first).unpack(words + first, rows.length, packing, false);
    }
  });
}

}  // namespace breakeven::detail::sorting
