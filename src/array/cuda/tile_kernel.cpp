#include "array/cuda/tile_kernel.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>

#include "array/cuda/source.hpp"
#include "core/hash.hpp"

namespace breakeven::detail::cuda {
namespace {

/// Smaller arrays are in cache whatever the order, and do not repay a kernel of their own.
constexpr std::int64_t kLeastSize = 32768;
constexpr std::int64_t kLeastRowLength = 16;
constexpr std::int64_t kWordBytes = 4;
constexpr std::int64_t kSectorBytes = 32;
constexpr std::int64_t kUsualMargin = 8;
/// Together they have to fit the shared memory that any block may have.
constexpr std::size_t kMostTiles = 2;
constexpr std::int64_t kMostLines = 1024;
constexpr double kMostUnrolledWeight = 12;

std::int64_t side_for(std::int64_t item_bytes, std::size_t tile_count) {
  if (item_bytes == 2 && tile_count == 1) return 128;
  return item_bytes == 1 ? 128 : item_bytes <= 4 ? 64 : 32;
}

}  // namespace

std::optional<TileKernel> TileKernel::find(const ElementwiseLoop& loop) {
  const Space& space = loop.space;
  if (space.rank() < 2 || space.strides.back().back() != 1 ||
      space.lengths.back() < kLeastRowLength || space.size() < kLeastSize) {
    return {};
  }
  for (std::size_t axis = space.rank() - 1; axis-- > 0;) {
    std::vector<std::size_t> inputs;
    for (std::size_t input = 0; input < loop.expression.inputs.size(); ++input) {
      const Shape& strides = space.strides[input];
      if (loop.expression.inputs[input].port != Input::kPositions && std::abs(strides.back()) > 1 &&
          std::abs(strides[axis]) == 1 && inputs.size() < kMostTiles &&
          (inputs.empty() || strides[axis] == space.strides[inputs[0]][axis])) {
        inputs.push_back(input);
      }
    }
    if (inputs.empty()) continue;
    TileKernel kernel(loop, axis, std::move(inputs));
    // Short rows would leave most of a tile empty, and their lines stay in cache anyway.
    if (2 * space.lengths.back() >= kernel.line_count_) return kernel;
  }
  return {};
}

TileKernel::TileKernel(const ElementwiseLoop& loop, std::size_t across_axis,
                       std::vector<std::size_t> inputs)
    : loop_(loop),
      across_axis_(across_axis),
      inputs_(std::move(inputs)),
      width_(divide_up(kWordBytes, item_size(loop.target.dtype))),
      margin_(width_) {
  std::int64_t item_bytes = 1;
  for (const std::size_t input : inputs_) {
    item_bytes = std::max(item_bytes, item_size(loop.expression.inputs[input].dtype));
  }
  const std::int64_t side = side_for(item_bytes, inputs_.size());
  // A flatter tile suits few rows, such as the channels of a picture.
  const auto row_count = static_cast<std::uint64_t>(loop.space.lengths[across_axis]);
  row_count_ = std::clamp(static_cast<std::int64_t>(std::bit_ceil(row_count)), kWordBytes, side);
  line_count_ = std::min(side * side / row_count_, kMostLines);

  // A store of part of a sector is slow. Only long rows repay the wider margin that avoids it.
  if (loop.space.lengths.back() < 8 * line_count_) return;
  const std::int64_t sector_length = kSectorBytes / item_size(loop.target.dtype);
  margin_ = std::min(sector_length, kUsualMargin);
  // Narrow elements need one so wide that it takes a kernel of its own.
  const Shape& strides = loop.space.strides.back();
  const auto is_whole_sectors = [&](std::int64_t count) { return count % sector_length == 0; };
  if (is_whole_sectors(loop.target.offset) &&
      std::all_of(strides.begin(), strides.end() - 1, is_whole_sectors)) {
    return;
  }
  if (item_bytes == 1 && row_count_ == side && sector_length > kUsualMargin) {
    line_count_ = (inputs_.size() == 1 ? 2 * side : side) + sector_length;
  }
  if (4 * sector_length <= line_count_) margin_ = sector_length;
}

std::int64_t TileKernel::row_period() const { return std::max(margin_, kUsualMargin); }

std::uint64_t TileKernel::key() const {
  return hash_values(hash_bytes("tiles", loop_.signature()), row_count_, line_count_, row_period(),
                     inputs_.front(), inputs_.back());
}

double TileKernel::weight() const { return loop_.expression.weight(); }

KernelSource TileKernel::source() const {
  std::vector<std::string> loads(loop_.expression.inputs.size());
  std::vector<std::string> tiles;
  for (std::size_t index = 0; index < loads.size(); ++index) {
    const std::string type = stored_type_of(loop_.expression.inputs[index].dtype);
    if (std::ranges::count(inputs_, index) > 0) {
      tiles.push_back(
          fmt::format("Tile<{}, {}, {}, {}, {}>", index, type, line_count_, row_count_, width_));
      loads[index] = fmt::format("loops.template read<{}, {}, width>()", tiles.back(), type);
    } else {
      // Only the target's packs are aligned.
      const bool moves = loop_.space.strides[index].back() != 0;
      loads[index] =
          print_load(index, type, moves ? InnerStep::strided : InnerStep::none, loop_.space);
    }
  }
  return print({"tiles", loop_.expression, width_, type_of(loop_.target.dtype),
                print_body(loop_.expression, loop_.space, loads),
                fmt::format("TileParameters<Program, {}>", loop_.space.rank()),
                fmt::format("run_tiles<{}, {}, {}, {}, {}>", line_count_, row_count_, row_period(),
                            weight() > kMostUnrolledWeight ? 1 : 8, fmt::join(tiles, ", "))});
}

Parameters TileKernel::parameters(Memory memory, Range items) const {
  ElementwiseLoop loop = loop_.part(items);
  Space& space = loop.space;
  const std::size_t across = space.rank() - 2;
  const auto move_across = [&](Shape& entries) {
    std::rotate(entries.begin() + across_axis_, entries.begin() + across_axis_ + 1,
                entries.end() - 1);
  };
  move_across(space.lengths);
  for (Shape& strides : space.strides) move_across(strides);
  // Lines that run backward are walked from their other end.
  if (space.strides[inputs_[0]][across] < 0) {
    for (std::size_t index = 0; index < space.strides.size(); ++index) {
      auto& inputs = loop.expression.inputs;
      std::int64_t& stride = space.strides[index][across];
      (index < inputs.size() ? inputs[index] : loop.target).offset +=
          (space.lengths[across] - 1) * stride;
      stride = -stride;
    }
  }
  const bool needs_margin =
      margin_ > 1 && !is_aligned(loop.target, memory, margin_, space.strides.back());
  const std::int64_t margin = needs_margin ? margin_ : 0;
  const std::int64_t tiles_along = divide_up(space.lengths.back() + margin, line_count_ - margin);
  const std::int64_t tiles_across = divide_up(space.lengths[across], row_count_);
  Words words{margin, tiles_along, tiles_across};
  add_loops(words, space);
  add_operands(words, loop.expression, {&loop.target, 1}, memory);
  return {size_of(entries_of(space.lengths, 0, across)) * tiles_across * tiles_along,
          std::move(words)};
}

}  // namespace breakeven::detail::cuda
