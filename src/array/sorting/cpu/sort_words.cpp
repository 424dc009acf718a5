#include "array/sorting/cpu/sort_words.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <vector>

#include "array/cpu/instruction_set.hpp"
#include "array/sorting/cpu/bitonic.hpp"
#include "array/sorting/cpu/quicksort.hpp"
#include "devices/cpu/thread_pool.hpp"

namespace breakeven::detail::sorting {
namespace {

constexpr std::int64_t kLongestNetworkRow = 128;
constexpr std::int64_t kShortestSplit = 4096;
constexpr int kPartsPerThread = 4;

/// A row for each lane of the widest vector.
template <class Word>
constexpr int kLaneCount = 64 / sizeof(Word);

/// Sorts `kLaneCount` short rows at once, by Batcher's merge exchange on their transpose.
template <class Word>
void sort_by_network(Word* words, int length) {
  constexpr int kLanes = kLaneCount<Word>;
  alignas(64) Word columns[kLongestNetworkRow][kLanes];
  for (int lane = 0; lane < kLanes; ++lane) {
    for (int index = 0; index < length; ++index)
      columns[index][lane] = words[lane * length + index];
  }
  const auto order = [](Word* first, Word* second) {
    BREAKEVEN_INDEPENDENT_ITERATIONS
#pragma GCC unroll 1
    for (int lane = 0; lane < kLanes; ++lane) {
      const Word a = first[lane];
      const Word b = second[lane];
      first[lane] = a < b ? a : b;
      second[lane] = a < b ? b : a;
    }
  };
  const auto top = static_cast<int>(std::bit_floor(static_cast<unsigned>(length - 1)));
  for (int bit = top; bit > 0; bit /= 2) {
    // Orders the pairs `distance` apart whose first index has `bit` as in `start`.
    const auto pass = [&](int start, int distance) {
      for (int index = start; index + distance < length;) {
        order(columns[index], columns[index + distance]);
        ++index;
        index += (index ^ start) & bit;
      }
    };
    pass(0, bit);
    for (int span = top; span > bit; span /= 2) pass(bit, span - bit);
  }
  for (int lane = 0; lane < kLanes; ++lane) {
    for (int index = 0; index < length; ++index)
      words[lane * length + index] = columns[index][lane];
  }
}

/// Partitions by the median of some samples, and returns the length of the first part. Returns
/// `count` if they are all equal.
template <std::int64_t sample_count, class Word>
std::int64_t split(Word* words, std::int64_t count) {
  const Quicksort<Word> kernels = quicksort<Word>();
  std::array<Word, sample_count> samples;
  const std::int64_t step = count / sample_count;
  // An uneven offset, lest the samples fall in step with a period of the data.
  std::uint16_t fraction = 0;
  for (std::int64_t index = 0; index < sample_count; ++index) {
    fraction = static_cast<std::uint16_t>(fraction * 25173 + 13849);
    samples[index] = words[index * step + (fraction * step >> 16)];
  }
  kernels.sort(samples.data(), sample_count);
  if (samples.front() == samples.back()) return count;
  const Word pivot = std::min<Word>(samples[sample_count / 2], samples.back() - 1);
  return kernels.partition(words, count, pivot);
}

/// Guesses whether there are so few different words that partitions would soon part them all.
template <class Word>
bool has_few_values(const Word* words, std::int64_t count) {
  constexpr int kPairCount = 48;
  if (count < 8 * kPairCount) return false;
  int tie_count = 0;
  for (int index = 0; index < kPairCount; ++index) {
    tie_count += words[index] == words[count / 2 + index] ? 1 : 0;
  }
  return tie_count > kPairCount / 12;
}

/// Quicksort down to parts that the bitonic sort takes.
template <class Word>
void sort_row(Word* words, std::int64_t count) {
  const BitonicSort<Word> bitonic = bitonic_sort<Word>();
  if (bitonic.sort == nullptr || count <= bitonic.least_count || has_few_values(words, count)) {
    if (count > 1) quicksort<Word>().sort(words, count);
    return;
  }
  if (count <= bitonic.kMostCount) return bitonic.sort(words, count);
  const std::int64_t middle = split<32>(words, count);
  // Highway's has a bound on the time that any input takes.
  if (std::min(middle, count - middle) < count / 8) return quicksort<Word>().sort(words, count);
  sort_row(words, middle);
  sort_row(words + middle, count - middle);
}

/// Takes quicksort's first levels one at a time, and then gives each thread whole parts.
template <class Word>
void sort_in_parallel(Word* words, std::int64_t count, int thread_count) {
  std::vector<Range> parts{{0, count}};
  const auto for_each_part = [&](const auto& function) {
    parallel_for(std::ssize(parts), Spread(thread_count, 2 * kPartsPerThread), [&](Range indices) {
      for (std::int64_t index = indices.first; index < indices.last; ++index) function(index);
    });
  };
  const std::int64_t wanted_count =
      std::min<std::int64_t>(std::int64_t{kPartsPerThread} * thread_count, count / kShortestSplit);
  while (std::ssize(parts) < wanted_count) {
    std::vector<Range> halves(2 * parts.size());
    for_each_part([&](std::int64_t index) {
      const Range part = parts[index];
      const std::int64_t middle = part.size() < kShortestSplit
                                      ? part.last
                                      : part.first + split<255>(words + part.first, part.size());
      halves[2 * index] = {part.first, middle};
      halves[2 * index + 1] = {middle, part.last};
    });
    parts = std::move(halves);
  }
  for_each_part(
      [&](std::int64_t index) { sort_row(words + parts[index].first, parts[index].size()); });
}

}  // namespace

template <class Word>
void sort_words(Word* words, Rows rows, int thread_count) {
  if (rows.length < 2) return;
  if (rows.count == 1 && thread_count > 1)
    return sort_in_parallel(words, rows.length, thread_count);
  std::int64_t row = 0;
  if (rows.length <= kLongestNetworkRow && rows.count >= kLaneCount<Word>) {
    const auto sort = cpu::Vectorized<sort_by_network<Word>>::choose(cpu::chosen_instruction_set());
    for (; row + kLaneCount<Word> <= rows.count; row += kLaneCount<Word>) {
      sort(words + row * rows.length, static_cast<int>(rows.length));
    }
  }
  for (; row < rows.count; ++row) sort_row(words + row * rows.length, rows.length);
}

template void sort_words(std::uint32_t*, Rows, int);
template void sort_words(std::uint64_t*, Rows, int);

}  // namespace breakeven::detail::sorting
