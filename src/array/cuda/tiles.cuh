#pragma once

#include "array/cuda/operands.cuh"

// One fused element-wise expression with transposed inputs, which pass through shared memory.
//
// Ownership: a block takes a tile of the last two loops. A "line" is what is contiguous in a
// transposed input, and a "row" what is contiguous in the target. Warps first load the tile along
// its lines, and then compute and store it along its rows, so both coalesce.
//
// Speed: bound by memory. Elements of one or two bytes move as aligned words of four, or the
// instructions would be the limit. If the target's rows start within words, the tiles overlap by
// `margin` lines, so that each row can shift its packs onto them.
//
// Invariants:
// - A word is loaded only if it holds an element of the input.
// - Each target element has one writer, and the target is no transposed input.

namespace breakeven::portable {

template <class Program, int rank>
struct TileParameters {
  int64_t margin;
  int64_t tiles_along;  ///< A row.
  int64_t tiles_across;
  Loops<rank, Program::kInputCount + 1> loops;  ///< The last two are across the rows, and along.
  Operands<Program::kInputCount + 1, Program::kConstantCount> operands;
};

/// How many elements fill a word of shared memory.
template <class T>
constexpr int kPerWord = sizeof(T) < 4 ? 4 / sizeof(T) : 1;

/// Another library's complex numbers may be aligned only as their parts are.
template <class T>
__forceinline__ bool is_whole_word(const T* element) {
  return !kIsComplex<T> || reinterpret_cast<uint64_t>(element) % sizeof(T) == 0;
}

/// The tile of one transposed input, for a program whose packs have `width` elements.
template <int input, class T, int line_count, int row_count, int width>
struct Tile {
  using Word = typename portable::Word<sizeof(T)>::Type;
  static constexpr int kWordsPerLine = row_count / kPerWord<T>;
  static constexpr int kTurnCount = line_count * kWordsPerLine / kThreadsPerBlock;

  /// A word of padding after each pack's lines gives a warp's reads different banks.
  static __forceinline__ Word* line_at(int line) {
    __shared__ Word words[line_count * kWordsPerLine + line_count / width];
    return words + line * kWordsPerLine + static_cast<uint32_t>(line) / width;
  }

  static __forceinline__ T read(int line, int row) {
    if constexpr (sizeof(T) >= 4) {
      return bit_cast<T>(line_at(line)[row]);
    } else {
      return reinterpret_cast<const T*>(line_at(line))[row];
    }
  }

  /// Loads the elements of a line from `first` on, of which `count` exist.
  static __forceinline__ Word load_word(const T* first, int count) {
    __builtin_assume(__isGlobal(first));
    if constexpr (sizeof(T) >= 4) {
      if (count <= 0) return {};
      return is_whole_word(first) ? *reinterpret_cast<const Word*>(first) : bit_cast<Word>(*first);
    } else {
      const auto skipped_bytes = static_cast<int>(reinterpret_cast<uint64_t>(first) % 4);
      const auto* words =
          reinterpret_cast<const uint32_t*>(reinterpret_cast<const char*>(first) - skipped_bytes);
      const bool needs_next =
          skipped_bytes > 0 && skipped_bytes + count * static_cast<int>(sizeof(T)) > 4;
      return __funnelshift_r(count > 0 ? words[0] : 0, needs_next ? words[1] : 0,
                             8 * skipped_bytes);
    }
  }

  template <class Parameters, class Corner>
  static __forceinline__ void fill(const Parameters& parameters, const Corner& corner) {
    constexpr int kLinesPerTurn = kThreadsPerBlock / kWordsPerLine;
    const int first_line = static_cast<int>(threadIdx.x / kWordsPerLine);
    const int word = static_cast<int>(threadIdx.x % kWordsPerLine);
    const int64_t stride = parameters.loops.strides[input][Corner::kAlong];
    const T* first = reinterpret_cast<const T*>(parameters.operands.starts[input]) +
                     corner.offsets[input] + first_line * stride + word * kPerWord<T>;
    Word loaded[kTurnCount];
#pragma unroll
    for (int turn = 0; turn < kTurnCount; ++turn, first += kLinesPerTurn * stride) {
      const bool exists = corner.has_line(first_line + turn * kLinesPerTurn);
      loaded[turn] = load_word(first, exists ? corner.row_end - word * kPerWord<T> : 0);
    }
#pragma unroll
    for (int turn = 0; turn < kTurnCount; ++turn) {
      line_at(first_line + turn * kLinesPerTurn)[word] = loaded[turn];
    }
  }
};

/// Where a block's tile starts, and which part of it exists.
template <int rank, int operand_count>
struct Corner {
  static constexpr int kAcross = rank - 2;
  static constexpr int kAlong = rank - 1;

  __forceinline__ bool has_line(int line) const { return line >= first_line && line < line_end; }

  int64_t offsets[operand_count];
  int first_line;
  int line_end;
  int row_end;
};

template <int line_count, int row_count, class Program, int rank>
__forceinline__ auto find_corner(const TileParameters<Program, rank>& parameters, int margin) {
  const auto& loops = parameters.loops;
  const auto tiles_along = static_cast<uint32_t>(parameters.tiles_along);
  const auto tiles_across = static_cast<uint32_t>(parameters.tiles_across);
  const int64_t line =
      static_cast<int64_t>(blockIdx.x % tiles_along) * (line_count - margin) - margin;
  const int64_t row = static_cast<int64_t>(blockIdx.x / tiles_along % tiles_across) * row_count;
  const int64_t lines_left = loops.lengths[rank - 1] - line;
  const int64_t rows_left = loops.lengths[rank - 2] - row;
  Corner<rank, Program::kInputCount + 1> corner{
      {},
      line < 0 ? margin : 0,
      static_cast<int>(lines_left < line_count ? lines_left : line_count),
      static_cast<int>(rows_left < row_count ? rows_left : row_count)};
  uint32_t batch = blockIdx.x / tiles_along / tiles_across;
#pragma unroll
  for (int axis = rank - 1; axis >= 0; --axis) {
    int64_t coordinate = axis == rank - 1 ? line : row;
    if (axis < rank - 2) {
      coordinate = axis > 0 ? batch % static_cast<uint32_t>(loops.lengths[axis]) : batch;
      batch /= static_cast<uint32_t>(loops.lengths[axis]);
    }
#pragma unroll
    for (int operand = 0; operand <= Program::kInputCount; ++operand) {
      corner.offsets[operand] += coordinate * loops.strides[operand][axis];
    }
  }
  return corner;
}

/// Stands in for the loops, and also tells a program where its pack is in the tiles.
template <class Strides>
struct TileCursor {
  template <class Tile, class T, int width>
  __forceinline__ Pack<T, width> read() const {
    Pack<T, width> pack;
#pragma unroll
    for (int lane = 0; lane < width; ++lane) pack.lanes[lane] = Tile::read(line + lane, row);
    return pack;
  }

  const Strides& strides;
  int line;
  int row;
};

template <int width, class Program, int rank, class Corner>
__forceinline__ void compute_in_tile(const TileParameters<Program, rank>& parameters,
                                     const Corner& corner, int line, int row) {
  constexpr int kTarget = Program::kInputCount;
  const auto& strides = parameters.loops.strides;
  int64_t offsets[kTarget + 1];
#pragma unroll
  for (int operand = 0; operand <= kTarget; ++operand) {
    offsets[operand] = corner.offsets[operand] + row * strides[operand][rank - 2] +
                       line * (operand == kTarget ? 1 : strides[operand][rank - 1]);
  }
  const TileCursor<decltype(parameters.loops.strides)> cursor{strides, line, row};
  using T = typename Program::Result;
  const auto pack = Program::template compute<width>(parameters.operands, cursor, offsets);
  const int64_t start = parameters.operands.starts[kTarget];
  if constexpr (kIsComplex<T>) {
    using Part = decltype(T::re);
    if (is_whole_word(reinterpret_cast<const T*>(start))) {
      const auto parts = bit_cast<Pack<Part, 2>>(pack);
      return store<Part, 2, Step::unit>(start, 2 * offsets[kTarget], 1, parts);
    }
  }
  store<T, width, Step::unit>(start, offsets[kTarget], 1, pack);
}

template <int line_count, int row_count, int unroll_count, class... Tiles, class Program, int rank>
__forceinline__ void run_tiles(const TileParameters<Program, rank>& parameters) {
  constexpr int kTarget = Program::kInputCount;
  constexpr int kWidth = Program::kWidth;
  constexpr int kPacksPerRow = line_count / kWidth;
  const int margin = kWidth > 1 ? static_cast<int>(parameters.margin) : 0;
  const auto corner = find_corner<line_count, row_count>(parameters, margin);
  (Tiles::fill(parameters, corner), ...);
  __syncthreads();

  const auto first_element =
      static_cast<uint32_t>(parameters.operands.starts[kTarget] / sizeof(typename Program::Result) +
                            corner.offsets[kTarget]);
  const auto row_stride = static_cast<uint32_t>(parameters.loops.strides[kTarget][rank - 2]);
#pragma unroll unroll_count
  for (int turn = 0; turn < row_count * kPacksPerRow / kThreadsPerBlock; ++turn) {
    const uint32_t pack = turn * kThreadsPerBlock + threadIdx.x;
    const auto row = static_cast<int>(pack / kPacksPerRow);
    const int unshifted = static_cast<int>(pack % kPacksPerRow) * kWidth + margin;
    const int line = unshifted - static_cast<int>((first_element + row * row_stride) % kWidth);
    if (row >= corner.row_end || unshifted >= line_count) continue;
    if (line >= corner.first_line && line + kWidth <= corner.line_end) {
      compute_in_tile<kWidth>(parameters, corner, line, row);
    } else if constexpr (kWidth > 1) {
#pragma unroll 1
      for (int lane = 0; lane < kWidth; ++lane) {
        if (corner.has_line(line + lane)) compute_in_tile<1>(parameters, corner, line + lane, row);
      }
    }
  }
}

}  // namespace breakeven::portable
