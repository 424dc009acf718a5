// Batcher's bitonic sort, on a matrix whose rows are vectors. The order runs down each column and
// on to the next, so that most steps compare whole rows and need no shuffle. A transpose ends it.

#include "array/sorting/cpu/bitonic.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>
#include <type_traits>
#include <utility>

#include "array/cpu/instruction_set.hpp"
#include "array/fft/cpu/vectors.hpp"

namespace breakeven::detail::sorting {
namespace {

template <class Word, int size_bytes>
class Network {
 public:
  /// AVX2 compares 64-bit lanes only as signed numbers.
  using Lane = std::make_signed_t<Word>;
  using Vectors = fft::cpu::Vectors<Lane, size_bytes>;
  using Vector = typename Vectors::Vector;
  static constexpr int kLaneCount = Vectors::kLaneCount;
  /// So many rows go through three steps in registers.
  static constexpr int kGroupSize = 8;
  static constexpr int kLeastSize = std::max(kLaneCount, kGroupSize) * kLaneCount;

  static void sort(Word* words, std::int64_t count) {
    constexpr Lane kSign = std::numeric_limits<Lane>::min();
    alignas(size_bytes) Vector rows[BitonicSort<Word>::kMostCount / kLaneCount];
    const int row_count = padded_size(static_cast<int>(count)) / kLaneCount;
    const auto whole_count = static_cast<int>(count / kLaneCount);
    const auto rest_bytes = static_cast<std::size_t>(count % kLaneCount) * sizeof(Word);
    for (int row = 0; row < whole_count; ++row) {
      rows[row] = Vectors::load(words + row * kLaneCount) ^ kSign;
    }
    if (whole_count < row_count) {
      for (int row = whole_count; row < row_count; ++row) rows[row] = Vector{} + ~kSign;
      Vector last = ~Vector{};
      std::memcpy(&last, words + whole_count * kLaneCount, rest_bytes);
      rows[whole_count] = last ^ kSign;
    }

    sort_columns(rows, row_count);
    merge_columns<2>(rows, row_count);

    const int square_count = row_count / kLaneCount;
    for (int square = 0; square < square_count; ++square) {
      Vector lines[kLaneCount];
#pragma GCC unroll 16
      for (int row = 0; row < kLaneCount; ++row) {
        lines[row] = rows[square * kLaneCount + row] ^ kSign;
      }
      transpose<1>(lines);
#pragma GCC unroll 16
      for (int column = 0; column < kLaneCount; ++column) {
        const int place = column * square_count + square;
        if (place < whole_count) Vectors::store(lines[column], words + place * kLaneCount);
        if (place == whole_count) rows[0] = lines[column];
      }
    }
    std::memcpy(words + whole_count * kLaneCount, rows, rest_bytes);
  }

 private:
  using Lanes = std::make_integer_sequence<int, kLaneCount>;

  /// A power of two, or three quarters of one if that still makes whole squares.
  static int padded_size(int count) {
    const int size =
        std::max(static_cast<int>(std::bit_ceil(static_cast<unsigned>(count))), kLeastSize);
    return size >= 4 * kLaneCount * kLaneCount && count <= size / 4 * 3 ? size / 4 * 3 : size;
  }

  static void order(Vector& low, Vector& high) {
    if constexpr (sizeof(Word) == 8 && size_bytes < 64) {
      const Vector change = (low ^ high) & (low > high);
      low ^= change;
      high ^= change;
    } else {
      const Vector least = low < high ? low : high;
      // Intel runs a 512-bit maximum on one port, and these two in one instruction on either.
      high = size_bytes == 64 ? low ^ high ^ least : (low < high ? high : low);
      low = least;
    }
  }

  /// Exchanges the lanes whose numbers differ by the bits of `mask`.
  template <int mask, int... lane>
  static void exchange(Vector& x, std::integer_sequence<int, lane...> /*lanes*/) {
    x = __builtin_shufflevector(x, x, (lane ^ mask)...);
  }

  /// Swaps the lanes of `first` that have `bit` with those of `second` that are `mask` away.
  template <int bit, int mask, int... lane>
  static void trade(Vector& first, Vector& second, std::integer_sequence<int, lane...> /*lanes*/) {
    const Vector x = first;
    const Vector y = second;
    first =
        __builtin_shufflevector(x, y, ((lane & bit) != 0 ? kLaneCount + (lane ^ mask) : lane)...);
    second = __builtin_shufflevector(
        x, y, (((lane ^ mask) & bit) != 0 ? lane ^ mask : kLaneCount + lane)...);
  }

  /// Unlike the zips of `Vectors::transpose`, the low bits' trades stay within 128-bit lanes.
  template <int bit>
  static void transpose(Vector (&lines)[kLaneCount]) {
#pragma GCC unroll 16
    for (int row = 0; row < kLaneCount; ++row) {
      if ((row & bit) == 0) trade<bit, bit>(lines[row], lines[row | bit], Lanes());
    }
    if constexpr (2 * bit < kLaneCount) transpose<2 * bit>(lines);
  }

  /// Sorts runs of `size` that are bitonic, or whose halves are sorted if `is_mirrored`.
  template <int size, bool is_mirrored, int count>
  static void merge(Vector (&group)[count]) {
#pragma GCC unroll 4
    for (Vector* run = group; run < group + count; run += size) {
      if constexpr (size == 3) {
        order(run[0], run[2]);
        order(run[0], run[1]);
        order(run[1], run[2]);
      } else {
#pragma GCC unroll 4
        for (int row = 0; row < size / 2; ++row) {
          order(run[row], run[is_mirrored ? size - 1 - row : row + size / 2]);
        }
      }
    }
    if constexpr (size > 3) merge<size / 2, false>(group);
  }

  /// Sorts runs of `size` in any order.
  template <int size, int count>
  static void sort_group(Vector (&group)[count]) {
    if constexpr (size > 3) sort_group<size / 2>(group);
    merge<size, true>(group);
  }

  /// Takes the first steps of merging runs of `size` rows, on `count` rows at a time.
  template <int count, bool is_mirrored>
  static void begin_merge(Vector* rows, int row_count, int size) {
    const std::ptrdiff_t step = size / count;
    for (Vector* run = rows; run < rows + row_count; run += size) {
      for (std::ptrdiff_t first = 0; first < step; ++first) {
        const auto place = [&](int row) {
          return run + (is_mirrored && row >= count / 2 ? step - 1 - first : first) + row * step;
        };
        Vector group[count];
#pragma GCC unroll 8
        for (int row = 0; row < count; ++row) group[row] = *place(row);
        merge<count, is_mirrored>(group);
#pragma GCC unroll 8
        for (int row = 0; row < count; ++row) *place(row) = group[row];
      }
    }
  }

  static int last_group_size(int row_count) { return row_count % 3 == 0 ? 6 : kGroupSize; }

  template <bool is_mirrored>
  static void merge_rows(Vector* rows, int row_count, int size) {
    const int last_size = last_group_size(row_count);
    if (const int step_count = std::countr_zero(static_cast<unsigned>(size / last_size));
        step_count > 0) {
      const int count = 2 << (step_count - 1) % 3;
      if (count == 2) begin_merge<2, is_mirrored>(rows, row_count, size);
      if (count == 4) begin_merge<4, is_mirrored>(rows, row_count, size);
      if (count == kGroupSize) begin_merge<kGroupSize, is_mirrored>(rows, row_count, size);
      for (size /= count; size > last_size; size /= kGroupSize) {
        begin_merge<kGroupSize, false>(rows, row_count, size);
      }
    }
    if (last_size == 6) return begin_merge<6, false>(rows, row_count, 6);
    begin_merge<kGroupSize, false>(rows, row_count, kGroupSize);
  }

  template <int count>
  static void sort_groups(Vector* rows, int row_count) {
    for (Vector* run = rows; run < rows + row_count; run += count) {
      Vector group[count];
#pragma GCC unroll 8
      for (int row = 0; row < count; ++row) group[row] = run[row];
      sort_group<count>(group);
#pragma GCC unroll 8
      for (int row = 0; row < count; ++row) run[row] = group[row];
    }
  }

  static void sort_columns(Vector* rows, int row_count) {
    const int group_size = last_group_size(row_count);
    group_size == 6 ? sort_groups<6>(rows, row_count) : sort_groups<kGroupSize>(rows, row_count);
    for (int size = 2 * group_size; size <= row_count; size *= 2) {
      merge_rows<true>(rows, row_count, size);
    }
  }

  /// Orders the lanes that are `distance` apart in each of two rows, then half as far, and so on.
  template <int distance>
  static void merge_lanes(Vector& first, Vector& second) {
    if constexpr (distance > 0) {
      trade<distance, distance>(first, second, Lanes());
      order(first, second);
      trade<distance, distance>(first, second, Lanes());
      merge_lanes<distance / 2>(first, second);
    }
  }

  /// Makes sorted runs of `width` columns from those of half as many, and goes on to wider ones.
  template <int width>
  static void merge_columns(Vector* rows, int row_count) {
    for (Vector *top = rows, *bottom = rows + row_count - 1; top < bottom; ++top, --bottom) {
      Vector first = *top;
      Vector second = *bottom;
      exchange<width - 1>(second, Lanes());
      order(first, second);
      trade<width / 2, 0>(first, second, Lanes());
      exchange<width - 1>(second, Lanes());
      merge_lanes<width / 4>(first, second);
      *top = first;
      *bottom = second;
    }
    merge_rows<false>(rows, row_count, row_count);
    if constexpr (width < kLaneCount) merge_columns<2 * width>(rows, row_count);
  }
};

}  // namespace

template <class Word>
BitonicSort<Word> bitonic_sort() {
#ifdef __x86_64__
  const cpu::InstructionSet set = cpu::chosen_instruction_set();
  if (set == cpu::InstructionSet::avx512) {
    return {cpu::Vectorized<Network<Word, 64>::sort>::avx512, Network<Word, 64>::kLeastSize / 2};
  }
  if (set == cpu::InstructionSet::avx2) {
    return {cpu::Vectorized<Network<Word, 32>::sort>::avx2, Network<Word, 32>::kLeastSize / 2};
  }
#endif
  return {};
}

template BitonicSort<std::uint32_t> bitonic_sort();
template BitonicSort<std::uint64_t> bitonic_sort();

}  // namespace breakeven::detail::sorting
