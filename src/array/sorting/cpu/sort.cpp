#include "array/sorting/cpu/sort.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "array/sorting/cpu/batches.hpp"
#include "array/sorting/cpu/key_loops.hpp"
#include "array/sorting/cpu/sort_words.hpp"

namespace breakeven::detail::sorting {
namespace {

/// Puts the zeros, and the NaNs, of a row of sorted keys in the order that they had in the input.
template <class Word>
void restore_ties(const Keys& keys, std::int64_t first, std::int64_t length, Word* row) {
  const KeyCode<std::uint64_t> code = keys.code;
  Word* const end = row + length;
  Word* zeros = end;
  bool has_unlike_ties = false;
  if (row[0] <= code.first_zero) {
    zeros = std::lower_bound(row, end, code.first_zero);
    has_unlike_ties = zeros != end && *zeros == code.first_zero;
  }
  Word* nans = end;
  if (end[-1] > code.last_number) {
    nans = std::upper_bound(row, end, code.last_number);
    has_unlike_ties |= *nans != end[-1];
  }
  if (!has_unlike_ties) return;
  zeros = std::lower_bound(row, end, code.first_zero);
  for (std::int64_t index = first; index < first + length; ++index) {
    const std::uint64_t key = keys.key(index);
    if (key - code.first_zero < 2) *zeros++ = static_cast<Word>(key);
    if (key > code.last_number) *nans++ = static_cast<Word>(key);
  }
}

template <class Word>
void sort_as(Word* words, const Keys& keys, Rows rows, bool stable, char* sorted) {
  for_each_batch(rows, sizeof(Word), [&](const Batch& batch) {
    batch.for_each_piece([&](std::int64_t first, std::int64_t count) {
      write_keys(keys, first, count, words + first);
    });
    sort_words(words + batch.first, batch.rows, batch.thread_count);
    const std::int64_t last = batch.first + batch.rows.size();
    // Looking at all keys of short rows at once is faster than a search in each.
    const auto is_special = [zero = static_cast<Word>(keys.code.first_zero),
                             number = static_cast<Word>(keys.code.last_number)](Word key) {
      return key == zero || key > number;
    };
    if (stable && keys.code.rotation != 0 &&
        (batch.rows.count == 1 || std::any_of(words + batch.first, words + last, is_special))) {
      for (std::int64_t first = batch.first; first < last; first += rows.length) {
        restore_ties(keys, first, rows.length, words + first);
      }
    }
    batch.for_each_piece([&](std::int64_t first, std::int64_t count) {
      write_elements(keys, words + first, count, sorted + first * keys.part_bytes);
    });
  });
}

/// Sorts rows of small items by counting how often each key occurs.
template <class Item>
void sort_by_counting(const Keys& keys, Rows rows, Item* sorted) {
  const KeyCode<std::uint64_t> code = keys.code;
  const auto* items = static_cast<const Item*>(keys.elements);
  const std::int64_t size = rows.size();
  const Spread spread = spread_for(core_seconds({.operations = 12 * static_cast<double>(size)}));
  const std::int64_t length = rows.length;
  parallel_for(rows.count, spread, [&](Range range) {
    std::vector<std::int64_t> counts(code.mask + 1);
    for (std::int64_t first = range.first * length; first < range.last * length; first += length) {
      for (std::int64_t index = first; index < first + length; ++index) ++counts[items[index]];
      Item* next = sorted + first;
      for (std::uint64_t key = 0; key <= code.mask; ++key) {
        const auto item = static_cast<Item>(code.bits(key));
        const std::int64_t count = std::exchange(counts[item], 0);
        // A fill of one length has no branch to mispredict; the next writes over its excess.
        constexpr std::int64_t kFillLength = 32 / sizeof(Item);
        if (sorted + first + length - next >= kFillLength && count <= kFillLength) {
          std::fill_n(next, kFillLength, item);
        } else {
          std::fill_n(next, count, item);
        }
        next += count;
      }
    }
  });
}

}  // namespace

void sort_on_cpu(Queue& queue, const Keys& keys, Rows rows, bool stable, void* sorted) {
  const KeyCode<std::uint64_t>& code = keys.code;
  const bool is_integer = code.rotation == 0 && code.most == code.mask;
  if (is_integer && keys.part_bytes <= 2 && std::cmp_greater(rows.length, code.mask)) {
    if (keys.part_bytes == 1)
      return sort_by_counting(keys, rows, static_cast<std::uint8_t*>(sorted));
    return sort_by_counting(keys, rows, static_cast<std::uint16_t*>(sorted));
  }
  auto* bytes = static_cast<char*>(sorted);
  if (keys.part_bytes == 8) {
    return sort_as(static_cast<std::uint64_t*>(sorted), keys, rows, stable, bytes);
  }
  auto* words = keys.part_bytes == 4 ? static_cast<std::uint32_t*>(sorted)
                                     : queue.scratch<std::uint32_t>(rows.size());
  sort_as(words, keys, rows, stable, bytes);
}

}  // namespace breakeven::detail::sorting
