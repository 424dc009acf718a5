#pragma once

#include "array/cuda/operands.cuh"

// One fused element-wise expression with transposed inputs, which pass through shared memory.
//
// Ownership: a block takes a tile of the last two loops. A "line" is what is contiguous in a
// transposed input, and a "row" what is contiguous in the target. Warps first load the tile along
// its lines, and then compute and store it along its rows, so both coalesce.
//
// Speed: bound by memory. Elements of one or two bytes move as aligned words of four, or the
// instructions would be the limit. If the target's rows start within words or sectors, the tiles
// overlap by `margin` lines, so that each row can shift its stores onto whole ones.
//
// Invariants:
// - `margin` is 0, or a power of two from a pack's width up to `row_period`. In one phase a
//   thread's rows are a multiple of that apart, and its lines of 4, so all of them are equally far
//   from alignment.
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

  /// A line of narrow elements may start within a word, and so spill into one more.
  static constexpr int kPitch = kWordsPerLine + (sizeof(T) < 4 ? 1 : 0);

  /// With an odd number of words in each pack's lines, a warp's reads have different banks.
  static constexpr uint32_t start_of(uint32_t line) {
    return line * kPitch + (kPitch * width % 2 == 0 ? line / width : 0);
  }

  static __forceinline__ Word* line_at(int line) {
    __shared__ Word words[start_of(line_count)];
    return words + start_of(line);
  }

  /// Returns how many elements come before a line's first, in the word that holds it.
  template <class Parameters, class Corner>
  static __forceinline__ int skew_of(const Parameters& parameters, const Corner& corner, int line) {
    const auto first = static_cast<uint32_t>(parameters.operands.starts[input] / sizeof(T) +
                                             corner.offsets[input]);
    const auto stride = static_cast<uint32_t>(parameters.loops.strides[input][Corner::kAlong]);
    return static_cast<int>((first + line * stride) % kPerWord<T>);
  }

  template <class Parameters, class Corner>
  static __forceinline__ T read(const Parameters& parameters, const Corner& corner, int line,
                                int row) {
    if constexpr (sizeof(T) >= 4) {
      return bit_cast<T>(line_at(line)[row]);
    } else {
      return reinterpret_cast<const T*>(line_at(line))[row + skew_of(parameters, corner, line)];
    }
  }

  template <class Parameters, class Corner>
  static __forceinline__ void fill(const Parameters& parameters, const Corner& corner) {
    constexpr int kLinesPerTurn = kThreadsPerBlock / kWordsPerLine;
    static_assert(kLinesPerTurn % kPerWord<T> == 0 && kLinesPerTurn % width == 0 &&
                  line_count % kLinesPerTurn == 0);
    const int first_line = static_cast<int>(threadIdx.x / kWordsPerLine);
    const int word = static_cast<int>(threadIdx.x % kWordsPerLine);
    const int64_t stride = parameters.loops.strides[input][Corner::kAlong];
    const T* origin =
        reinterpret_cast<const T*>(parameters.operands.starts[input]) + corner.offsets[input];
    const int row = word * kPerWord<T> - skew_of(parameters, corner, first_line);
    const T* first = origin + first_line * stride + row;
    const bool is_whole = is_whole_word(first);
    Word loaded[kTurnCount] = {};
    if (row < corner.row_end) {
#pragma unroll
      for (int turn = 0; turn < kTurnCount; ++turn, first += kLinesPerTurn * stride) {
        __builtin_assume(__isGlobal(first));
        const bool exists = corner.has_line(first_line + turn * kLinesPerTurn);
        if (exists && is_whole) loaded[turn] = *reinterpret_cast<const Word*>(first);
        if constexpr (kIsComplex<T>) {
          if (exists && !is_whole) loaded[turn] = bit_cast<Word>(*first);
        }
      }
    }
    if constexpr (sizeof(T) < 4) {
      const int thread = static_cast<int>(threadIdx.x);
      const int spilled_row = row_count - skew_of(parameters, corner, thread);
#pragma unroll
      for (int passed = 0; passed < line_count; passed += kThreadsPerBlock) {
        const int line = passed + thread;
        const T* spilled = origin + line * stride + spilled_row;
        __builtin_assume(__isGlobal(spilled));
        if (spilled_row < corner.row_end && corner.has_line(line)) {
          line_at(line)[kWordsPerLine] = *reinterpret_cast<const Word*>(spilled);
        }
      }
    }
#pragma unroll
    for (int turn = 0; turn < kTurnCount; ++turn) {
      line_at(first_line)[word + start_of(turn * kLinesPerTurn)] = loaded[turn];
    }
  }
};

/// Where a block's tile starts, and which part of it exists.
template <int rank, int operand_count>
struct Corner {
  static constexpr int kAcross = rank - 2;
  static constexpr int kAlong = rank - 1;

  __forceinline__ bool has_line(int line) const {
    return static_cast<uint32_t>(line - first_line) < static_cast<uint32_t>(line_end - first_line);
  }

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
  // Two bands of rows advance together, as their tiles share the sectors between them.
  uint32_t batch = blockIdx.x / (tiles_along * tiles_across);
  const uint32_t tile = blockIdx.x % (tiles_along * tiles_across);
  const uint32_t band = tile / (2 * tiles_along) * 2;
  const uint32_t step = tile % (2 * tiles_along);
  const uint32_t is_pair = band + 1 < tiles_across ? 1 : 0;
  const int64_t line = static_cast<int64_t>(step >> is_pair) * (line_count - margin) - margin;
  const int64_t row = static_cast<int64_t>(band + (step & is_pair)) * row_count;
  const int64_t lines_left = loops.lengths[rank - 1] - line;
  const int64_t rows_left = loops.lengths[rank - 2] - row;
  Corner<rank, Program::kInputCount + 1> corner{
      {},
      line < 0 ? margin : 0,
      static_cast<int>(lines_left < line_count ? lines_left : line_count),
      static_cast<int>(rows_left < row_count ? rows_left : row_count)};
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
template <class Parameters, class Corner>
struct TileCursor {
  template <class Tile, class T, int width>
  __forceinline__ Pack<T, width> read() const {
    Pack<T, width> pack;
#pragma unroll
    for (int lane = 0; lane < width; ++lane)
      pack.lanes[lane] = Tile::read(parameters, corner, line + lane, row);
    return pack;
  }

  const Parameters& parameters;
  const Corner& corner;
  const decltype(Parameters::loops.strides)& strides;
  int line;
  int row;
};

template <class T, int width>
__forceinline__ void store_whole(int64_t start, int64_t offset, Pack<T, width> pack) {
  if constexpr (kIsComplex<T>) {
    using Part = decltype(T::re);
    if (is_whole_word(reinterpret_cast<const T*>(start))) {
      return store<Part, 2, Step::unit>(start, 2 * offset, 1, bit_cast<Pack<Part, 2>>(pack));
    }
  }
  store<T, width, Step::unit>(start, offset, 1, pack);
}

/// Computes the packs at `line` in every `row_step`-th row from `row` on.
template <int width, int row_count, int row_step, int unroll_count, class Program, int rank,
          class Corner>
__forceinline__ void compute_down(const TileParameters<Program, rank>& parameters,
                                  const Corner& corner, int line, int row) {
  constexpr int kTarget = Program::kInputCount;
  const auto& strides = parameters.loops.strides;
  int64_t offsets[kTarget + 1];
#pragma unroll
  for (int operand = 0; operand <= kTarget; ++operand) {
    offsets[operand] = corner.offsets[operand] + row * strides[operand][rank - 2] +
                       line * (operand == kTarget ? 1 : strides[operand][rank - 1]);
  }
#pragma unroll unroll_count
  for (int step = 0; step < row_count; step += row_step) {
    if (row + step >= corner.row_end) break;
    const TileCursor<TileParameters<Program, rank>, Corner> cursor{parameters, corner, strides,
                                                                   line, row + step};
    store_whole(parameters.operands.starts[kTarget], offsets[kTarget],
                Program::template compute<width>(parameters.operands, cursor, offsets));
#pragma unroll
    for (int operand = 0; operand <= kTarget; ++operand) {
      offsets[operand] += row_step * strides[operand][rank - 2];
    }
  }
}

/// Computes a thread's packs in every `row_step`-th row from `first_row` on.
template <int line_count, int row_count, int row_step, int row_threads, int unroll_count,
          class Program, int rank, class Corner>
__forceinline__ void compute_rows(const TileParameters<Program, rank>& parameters,
                                  const Corner& corner, int first_row) {
  constexpr int kTarget = Program::kInputCount;
  constexpr int kWidth = Program::kWidth;
  const int margin = static_cast<int>(parameters.margin);
  const auto first_element = static_cast<uint32_t>(
      parameters.operands.starts[kTarget] / sizeof(typename Program::Result) +
      corner.offsets[kTarget] + first_row * parameters.loops.strides[kTarget][rank - 2]);
  const int shift = margin > 0 ? static_cast<int>(first_element & (margin - 1)) : 0;
#pragma unroll 1
  for (int unshifted = static_cast<int>(threadIdx.x % row_threads) * kWidth + margin;
       unshifted < line_count; unshifted += row_threads * kWidth) {
    const int line = unshifted - shift;
    if (line >= corner.first_line && line + kWidth <= corner.line_end) {
      compute_down<kWidth, row_count, row_step, unroll_count>(parameters, corner, line, first_row);
    } else if constexpr (kWidth > 1) {
#pragma unroll 1
      for (int lane = 0; lane < kWidth; ++lane) {
        if (!corner.has_line(line + lane)) continue;
        compute_down<1, row_count, row_step, 1>(parameters, corner, line + lane, first_row);
      }
    }
  }
}

template <int line_count, int row_count, int row_period, int unroll_count, class... Tiles,
          class Program, int rank>
__forceinline__ void run_tiles(const TileParameters<Program, rank>& parameters) {
  constexpr int kPacksPerRow = line_count / Program::kWidth;
  constexpr int kMostRowThreads = kThreadsPerBlock / (row_count < 8 ? row_count : 8);
  constexpr int kRowThreads = kPacksPerRow < kMostRowThreads ? kPacksPerRow : kMostRowThreads;
  constexpr int kRowsPerTurn = kThreadsPerBlock / kRowThreads;
  constexpr int kRowStep = row_period > kRowsPerTurn ? row_period : kRowsPerTurn;
  const auto corner =
      find_corner<line_count, row_count>(parameters, static_cast<int>(parameters.margin));
  (Tiles::fill(parameters, corner), ...);
  __syncthreads();
#pragma unroll 1
  for (int phase = 0; phase < kRowStep && phase < row_count; phase += kRowsPerTurn) {
    compute_rows<line_count, row_count, kRowStep, kRowThreads, unroll_count>(
        parameters, corner, phase + static_cast<int>(threadIdx.x / kRowThreads));
  }
}

}  // namespace breakeven::portable
