#include "array/cpu/transposed.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>
#include <utility>
#include <vector>

#include "array/cpu/elementwise.hpp"
#include "devices/cpu/cpu_device.hpp"
#include "devices/cpu/thread_pool.hpp"

// A block of each transposed input is first turned into scratch memory, a few rows and columns at a
// time in registers. The loop then reads it there like any other input.

namespace breakeven::detail::cpu {
namespace {

constexpr std::int64_t kLineBytes = 64;
/// A block takes so many bytes of each of an input's own rows, and so many of those rows.
constexpr std::int64_t kAcrossBytes = 256;
constexpr std::int64_t kBlockRunLength = 256;
constexpr std::int64_t kRowsAhead = 8;
/// Smaller arrays are in cache whatever the order, and do not repay the set-up.
constexpr std::int64_t kLeastSize = 4096;

/// Turns squares of as many elements each way as fit a vector that every processor has.
template <class Word, std::size_t... kLane>
void turn_square(const char* source, std::int64_t source_stride, char* target,
                 std::int64_t target_stride, std::index_sequence<kLane...> /*lanes*/) {
  using Vector [[gnu::vector_size(16)]] = Word;
  constexpr std::size_t kSide = sizeof...(kLane);
  // NOLINTBEGIN(modernize-avoid-c-arrays): as a template argument the type loses its attribute.
  Vector rows[kSide];
  Vector mixed[kSide];
  // NOLINTEND(modernize-avoid-c-arrays)
  (std::memcpy(&rows[kLane], source + std::int64_t{kLane} * source_stride, sizeof(Vector)), ...);
#pragma GCC unroll 4
  for (std::size_t round = 1; round < kSide; round *= 2) {
#pragma GCC unroll 8
    for (std::size_t row = 0; row < kSide / 2; ++row) {
      const Vector first = rows[row];
      const Vector second = rows[row + kSide / 2];
      mixed[2 * row] = __builtin_shufflevector(first, second, (kLane / 2 + kLane % 2 * kSide)...);
      mixed[2 * row + 1] =
          __builtin_shufflevector(first, second, (kSide / 2 + kLane / 2 + kLane % 2 * kSide)...);
    }
    ((rows[kLane] = mixed[kLane]), ...);
  }
  (std::memcpy(target + std::int64_t{kLane} * target_stride, &rows[kLane], sizeof(Vector)), ...);
}

/// Writes the columns of `source` as the rows of `target`. Strides count bytes.
template <class Word, std::int64_t kItemBytes = sizeof(Word)>
void turn(const char* source, std::int64_t source_stride, std::int64_t row_count,
          std::int64_t column_count, char* target, std::int64_t target_stride) {
  constexpr std::int64_t kSide = 16 / kItemBytes;
  for (std::int64_t row = 0; row < row_count; row += kSide) {
    const char* from = source + row * source_stride;
    char* to = target + row * kItemBytes;
    // The processor does not foresee steps from one page to another.
    for (std::int64_t next = row + kRowsAhead; next < std::min(row + kRowsAhead + kSide, row_count);
         ++next) {
      for (std::int64_t byte = 0; byte < column_count * kItemBytes; byte += kLineBytes) {
        __builtin_prefetch(source + next * source_stride + byte);
      }
    }
    const std::int64_t height = std::min(kSide, row_count - row);
    std::int64_t column = 0;
    if constexpr (kSide > 1) {
      for (; height == kSide && column + kSide <= column_count; column += kSide) {
        turn_square<Word>(from + column * kItemBytes, source_stride, to + column * target_stride,
                          target_stride, std::make_index_sequence<kSide>());
      }
    }
    for (; column < column_count; ++column) {
      for (std::int64_t line = 0; line < height; ++line) {
        std::memcpy(to + column * target_stride + line * kItemBytes,
                    from + line * source_stride + column * kItemBytes, kItemBytes);
      }
    }
  }
}

auto find_turn(std::int64_t item_bytes) {
  switch (item_bytes) {
    case 1:
      return &turn<std::uint8_t>;
    case 2:
      return &turn<std::uint16_t>;
    case 4:
      return &turn<std::uint32_t>;
    case 8:
      return &turn<std::uint64_t>;
    default:
      return &turn<std::uint64_t, 16>;
  }
}

bool lies_across(const ElementwiseLoop& loop, std::size_t input, std::size_t run_axis,
                 std::size_t axis) {
  // Up to this stride, plain copies are vectorised.
  constexpr std::int64_t kLongestNearStride = 4;
  const Shape& strides = loop.space.strides[input];
  return loop.expression.inputs[input].port != Input::kPositions &&
         std::abs(strides[run_axis]) > kLongestNearStride && std::abs(strides[axis]) == 1;
}

/// Runs blocks of one loop on one thread.
class BlockRunner {
 public:
  BlockRunner(const ElementwiseLoop& loop, Memory memory, std::size_t run_axis,
              std::size_t across_axis, std::int64_t block_height)
      : loop_(loop),
        run_axis_(run_axis),
        across_axis_(across_axis),
        block_height_(block_height),
        turned_loop_(loop),
        memory_(memory.begin(), memory.end()) {
    const std::int64_t width = std::min(kBlockRunLength, loop.space.lengths[run_axis]);
    turned_loop_.space.lengths[run_axis] = width;
    for (std::size_t index = 0; index < loop.expression.inputs.size(); ++index) {
      if (!lies_across(loop, index, run_axis, across_axis)) continue;
      Input& input = turned_loop_.expression.inputs[index];
      const std::int64_t item_bytes = item_size(input.dtype);
      // An odd number of cache lines keeps the rows from evicting each other.
      const std::int64_t row_bytes = (divide_up(width * item_bytes, kLineBytes) | 1) * kLineBytes;
      turned_.push_back({index, Scratch(block_height * row_bytes)});
      input = {static_cast<int>(memory_.size()), input.dtype, 0};
      memory_.push_back(turned_.back().block.data());
      turned_loop_.space.strides[index][run_axis] = 1;
      turned_loop_.space.strides[index][across_axis] = row_bytes / item_bytes;
    }
  }

  /// `blocks` is a space whose steps are whole blocks.
  void run(const Space& blocks, Range range) {
    ElementwiseRunner runner(turned_loop_, memory_, run_axis_);
    const Tiling single_blocks(blocks, 0, 1);
    const std::vector<Shape>& strides = turned_loop_.space.strides;
    std::vector<std::int64_t> offsets(blocks.strides.size());
    for (std::int64_t block = range.first; block < range.last; ++block) {
      std::ranges::fill(offsets, 0);
      single_blocks.locate(block, offsets);
      const Shape& lengths = loop_.space.lengths;
      const std::int64_t width =
          std::min(kBlockRunLength, lengths[run_axis_] - offsets[strides.size()]);
      const std::int64_t height =
          std::min(block_height_, lengths[across_axis_] - offsets[strides.size() + 1]);
      for (const Turned& input : turned_) {
        turn_block(input, std::exchange(offsets[input.index], 0), width, height);
      }
      for (std::int64_t row = 0; row < height; ++row) {
        for (std::int64_t column = 0; column < width; column += runner.run_length()) {
          runner.run_at(
              [&](std::size_t operand) {
                return offsets[operand] + row * strides[operand][across_axis_] +
                       column * strides[operand][run_axis_];
              },
              std::min(runner.run_length(), width - column));
        }
      }
    }
  }

 private:
  struct Turned {
    std::size_t index;
    Scratch block;
  };

  void turn_block(const Turned& turned, std::int64_t offset, std::int64_t width,
                  std::int64_t height) const {
    const Input& input = loop_.expression.inputs[turned.index];
    const Shape& strides = loop_.space.strides[turned.index];
    const std::int64_t item_bytes = item_size(input.dtype);
    const char* source = static_cast<const char*>(memory_[static_cast<std::size_t>(input.port)]) +
                         (input.offset + offset) * item_bytes;
    char* target = turned.block.data();
    std::int64_t row_bytes = turned_loop_.space.strides[turned.index][across_axis_] * item_bytes;
    if (strides[across_axis_] < 0) {
      source -= (height - 1) * item_bytes;
      target += (height - 1) * row_bytes;
      row_bytes = -row_bytes;
    }
    find_turn(item_bytes)(source, strides[run_axis_] * item_bytes, width, height, target,
                          row_bytes);
  }

  const ElementwiseLoop& loop_;
  std::size_t run_axis_;
  std::size_t across_axis_;
  std::int64_t block_height_;
  ElementwiseLoop turned_loop_;  ///< It reads the turned inputs from scratch memory.
  std::vector<void*> memory_;
  std::vector<Turned> turned_;
};

void run_blocks(const ElementwiseLoop& loop, Memory memory, std::size_t run_axis,
                std::size_t across_axis, std::int64_t item_bytes, const Load& load) {
  const std::int64_t height = std::min(kAcrossBytes / item_bytes, loop.space.lengths[across_axis]);
  // Two more operands count where a block starts along its two axes.
  Space blocks = loop.space;
  for (const auto& [axis, length] :
       {std::pair(run_axis, kBlockRunLength), std::pair(across_axis, height)}) {
    blocks.strides.push_back(Shape::filled(blocks.rank(), 0));
    blocks.strides.back()[axis] = 1;
    blocks.lengths[axis] = divide_up(blocks.lengths[axis], length);
    for (Shape& strides : blocks.strides) strides[axis] *= length;
  }
  parallel_for(blocks.size(), spread_for(2 * core_seconds(load)), [&](Range range) {
    BlockRunner(loop, memory, run_axis, across_axis, height).run(blocks, range);
  });
}

}  // namespace

bool try_transposed(const ElementwiseLoop& loop, Memory memory, std::size_t run_axis,
                    const Load& load) {
  const Space& space = loop.space;
  for (std::size_t axis = run_axis; axis-- > 0;) {
    for (std::size_t input = 0; input < loop.expression.inputs.size(); ++input) {
      if (!lies_across(loop, input, run_axis, axis)) continue;
      const std::int64_t item_bytes = item_size(loop.expression.inputs[input].dtype);
      if (space.size() < kLeastSize || space.lengths[axis] * item_bytes < 16) continue;
      run_blocks(loop, memory, run_axis, axis, item_bytes, load);
      return true;
    }
  }
  return false;
}

}  // namespace breakeven::detail::cpu
