#include "array/sorting/sort_rows.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "array/sorting/cpu/sort.hpp"
#include "array/sorting/cuda/radix_sort.hpp"
#include "array/sorting/sort_bodies.hpp"

namespace breakeven::detail::sorting {
namespace {

/// Up to here, comparing all pairs in a row takes a GPU less than the passes of a radix sort.
constexpr std::int64_t kLongestCountedRow = 256;
constexpr int kDigitBitCount = 8;

int bit_count_of(std::int64_t most) {
  return std::max(1, static_cast<int>(std::bit_width(static_cast<std::uint64_t>(most))));
}

int fraction_bit_count(DType dtype) {
  if (dtype == DType::float16) return 10;
  if (dtype == DType::bfloat16) return 7;
  return dtype == DType::float32 || dtype == DType::complex64 ? 23 : 52;
}

/// Stands in for CUB where tests take a GPU's steps on the host.
void radix_sort_on_host(Words& words, int first_bit, int last_bit) {
  for (int bit = first_bit; bit < last_bit; bit += kDigitBitCount) {
    const std::uint64_t mask = (1U << std::min(kDigitBitCount, last_bit - bit)) - 1;
    const auto word = [&](std::int64_t index) {
      return load_bits(words.current, words.word_bytes, index);
    };
    std::array<std::int64_t, 1 << kDigitBitCount> starts{};
    for (std::int64_t index = 0; index < words.count; ++index) ++starts[word(index) >> bit & mask];
    std::int64_t total = 0;
    for (std::int64_t& start : starts) total += std::exchange(start, total);
    for (std::int64_t index = 0; index < words.count; ++index) {
      store_bits(words.spare, words.word_bytes, starts[word(index) >> bit & mask]++, word(index));
    }
    std::swap(words.current, words.spare);
  }
}

/// Sorts by the bits from `first_bit` up to `last_bit`. Equal words keep their order.
void radix_sort([[maybe_unused]] Queue& queue, Words& words, int first_bit, int last_bit) {
#if BREAKEVEN_WITH_CUDA
  if (!queue.is_host()) {
    std::size_t size_bytes = 0;
    queue.check(queue_radix_sort(words, first_bit, last_bit, nullptr, size_bytes, queue.stream()));
    void* memory = queue.scratch(static_cast<std::int64_t>(size_bytes));
    queue.check(queue_radix_sort(words, first_bit, last_bit, memory, size_bytes, queue.stream()));
    return;
  }
#endif
  radix_sort_on_host(words, first_bit, last_bit);
}

/// A word holds a position and as much of a field as fits, so one sort of plain words serves all
/// dtypes and any number of rows. It also moves fewer bytes than a sort of pairs would.
void argsort_by_radix(Queue& queue, const Keys& keys, Rows rows, std::int64_t* positions) {
  const std::int64_t size = rows.size();
  const int position_bit_count = bit_count_of(size - 1);
  const int round_bit_count = (64 - position_bit_count) / kDigitBitCount * kDigitBitCount;
  Words words{positions, queue.scratch<std::uint64_t>(size), size, 8};
  bool is_first = true;
  const auto sort_by = [&](Field field, int bit_count) {
    for (int bit = 0; bit < bit_count; bit += round_bit_count) {
      queue.for_each(size,
                     PackWords{keys, rows.length, static_cast<std::uint64_t*>(words.current),
                               position_bit_count, field, bit, std::exchange(is_first, false)});
      radix_sort(queue, words, position_bit_count,
                 position_bit_count + std::min(round_bit_count, bit_count - bit));
    }
  };
  if (keys.is_complex) sort_by(Field::minor, keys.bit_count);
  sort_by(Field::major, keys.bit_count);
  if (rows.count > 1) sort_by(Field::row, bit_count_of(rows.count - 1));
  queue.for_each(size, UnpackPositions{static_cast<const std::uint64_t*>(words.current),
                                       position_bit_count, rows, positions});
}

/// Sorts one row of real numbers with no positions. Returns false if that was not `stable`.
bool sort_by_radix(Queue& queue, const Keys& keys, std::int64_t size, bool stable, void* sorted) {
  const int word_bytes = std::max(keys.part_bytes, 4);
  Words words{queue.scratch(size * word_bytes), queue.scratch(size * word_bytes), size, word_bytes};
  queue.for_each(size, WriteKeys{keys, words.current, word_bytes});
  radix_sort(queue, words, 0, keys.bit_count);

  int* flag = stable && keys.code.rotation != 0 ? queue.scratch<int>(1) : nullptr;
  if (flag != nullptr) queue.zero(flag, sizeof(int));
  queue.for_each(size, WriteElements{keys, words.current, word_bytes, sorted, flag});
  int has_unlike_ties = 0;
  if (flag != nullptr) queue.fetch(&has_unlike_ties, flag, sizeof(int));
  return has_unlike_ties == 0;
}

}  // namespace

Keys keys_of(const void* elements, DType dtype, bool descending) {
  const DTypeKind kind = kind_of(dtype);
  const bool is_complex = kind == DTypeKind::complex;
  const auto part_bytes = static_cast<int>(item_size(dtype) / (is_complex ? 2 : 1));
  const std::uint64_t mask = UINT64_MAX >> (64 - 8 * part_bytes);
  const std::uint64_t sign = mask / 2 + 1;
  KeyCode<std::uint64_t> code{mask, kind == DTypeKind::boolean ? 1 : mask, 0, 0, 0, mask, mask};
  if (kind < DTypeKind::real) {
    code.flip = (kind == DTypeKind::signed_integer ? sign : 0) ^ (descending ? mask : 0);
  } else {
    code.flip = descending ? 0 : sign;
    code.first_flip = sign - 1;
    code.rotation = (std::uint64_t{1} << fraction_bit_count(dtype)) - 1;
    code.first_zero = sign - 1 - code.rotation;
    code.last_number = mask - 2 * code.rotation;
  }
  return {elements, code, part_bytes, 8 * part_bytes, is_complex};
}

Keys keys_up_to(const std::int64_t* integers, std::int64_t most) {
  Keys keys = keys_of(integers, DType::uint64);
  keys.bit_count = bit_count_of(most);
  return keys;
}

void argsort_rows(Queue& queue, const Keys& keys, Rows rows, std::int64_t* positions) {
  if (rows.size() == 0) return;
  if (queue.takes_host_path()) return argsort_on_cpu(keys, rows, positions);
  if (keys.is_complex || rows.length > kLongestCountedRow) {
    return argsort_by_radix(queue, keys, rows, positions);
  }
  auto* ranks = queue.scratch<std::uint64_t>(rows.size());
  queue.for_each(rows.size(), WriteRanks{keys, ranks});
  queue.for_each(rows.size(), PlaceByCounting{ranks, static_cast<int>(rows.length), positions});
}

void take_in_order(Queue& queue, const Keys& keys, Rows rows, const std::int64_t* positions,
                   void* sorted) {
  queue.for_each(rows.size(), TakeInOrder{keys, rows, positions, sorted}, 32);
}

void sort_rows(Queue& queue, const Keys& keys, Rows rows, bool stable, void* sorted) {
  if (rows.size() == 0) return;
  if (!keys.is_complex) {
    if (queue.takes_host_path()) return sort_on_cpu(queue, keys, rows, stable, sorted);
    if (rows.count == 1 && sort_by_radix(queue, keys, rows.length, stable, sorted)) return;
  }
  auto* positions = queue.scratch<std::int64_t>(rows.size());
  argsort_rows(queue, keys, rows, positions);
  take_in_order(queue, keys, rows, positions, sorted);
}

Load sort_load(Rows rows, std::int64_t item_bytes) {
  const auto size_bytes =
      static_cast<double>(rows.size()) * static_cast<double>(std::max<std::int64_t>(item_bytes, 4));
  const double level_count = bit_count_of(rows.length);
  // Quicksort's levels, or a radix sort's passes, which both read and write every word.
  return {.bytes = size_bytes * (2 + level_count / 2),
          .operations = size_bytes * (4 + level_count / 2)};
}

}  // namespace breakeven::detail::sorting
