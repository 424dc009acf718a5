#include "array/cuda/parameters.hpp"

#include <bit>

#include "array/cuda/source.hpp"
#include "core/powers_of_two.hpp"
#include "core/switches.hpp"

namespace breakeven::detail::cuda {
namespace {

constexpr std::size_t kUsualWordCount = 48;

std::int64_t count_packs(const Space& space, std::int64_t width, bool is_aligned) {
  const bool fills_rows = space.rank() == 1 || space.lengths.back() % width == 0;
  return width > 1 && is_aligned && fills_rows && switches.vector_loads ? space.size() / width : 0;
}

}  // namespace

std::int64_t start_of(const Input& operand, Memory memory) {
  if (operand.port == Input::kPositions) return operand.offset;
  return reinterpret_cast<std::intptr_t>(memory[static_cast<std::size_t>(operand.port)]) +
         operand.offset * item_size(operand.dtype);
}

/// Gives each thread a few loads, and across columns each warp up to 32 neighbouring outputs.
std::int64_t count_lanes(const ReduceLoop& loop, std::int64_t loads_per_output) {
  const std::int64_t neighbours =
      loop.is_along_rows ? 1 : power_of_two_within(2 * loop.kept.size() - 1, kWarpSize);
  return power_of_two_within(loads_per_output / loop.segment_count / 4,
                             kThreadsPerBlock / neighbours);
}

std::int64_t count_packs(const ReduceLoop& loop, Memory memory) {
  const std::int64_t width = pack_width(loop);
  bool aligned = true;
  for (std::size_t index = 0; index < loop.expression.inputs.size(); ++index) {
    aligned &= is_aligned(loop.expression.inputs[index], memory, width, loop.reduced.strides[index],
                          loop.kept.size() > 1 ? loop.kept.strides[index] : Shape{});
  }
  return count_packs(loop.reduced, width, aligned);
}

void add_loops(Words& words, const Space& space) {
  words.insert(words.end(), space.lengths.begin(), space.lengths.end());
  for (const Shape& strides : space.strides)
    words.insert(words.end(), strides.begin(), strides.end());
}

void add_operands(Words& words, const Expression& expression, std::span<const Input> targets,
                  Memory memory) {
  for (const Input& input : expression.inputs) words.push_back(start_of(input, memory));
  for (const Input& target : targets) words.push_back(start_of(target, memory));
  for (const Constant& constant : expression.constants) {
    for (const auto word : std::bit_cast<std::array<std::int64_t, 2>>(constant))
      words.push_back(word);
  }
  words.insert(words.end(), 2, 0);
}

bool is_aligned(const Input& operand, Memory memory, std::int64_t width, const Shape& strides,
                const Shape& outer_strides) {
  if (operand.port == Input::kPositions || strides.back() != 1) return true;
  const auto is_whole_packs = [&](std::int64_t stride) { return stride % width == 0; };
  return start_of(operand, memory) % (width * item_size(operand.dtype)) == 0 &&
         std::all_of(strides.begin(), strides.end() - 1, is_whole_packs) &&
         std::ranges::all_of(outer_strides, is_whole_packs);
}

Parameters parameters_for(const ElementwiseLoop& loop, Memory memory) {
  const Space& space = loop.space;
  const std::int64_t width = pack_width(loop);
  bool aligned = is_aligned(loop.target, memory, width, space.strides.back());
  for (std::size_t index = 0; index < loop.expression.inputs.size(); ++index) {
    aligned &= is_aligned(loop.expression.inputs[index], memory, width, space.strides[index]);
  }
  const std::int64_t pack_count = count_packs(space, width, aligned);
  Words words;
  words.reserve(kUsualWordCount);
  words = {space.size(), pack_count};
  add_loops(words, space);
  add_operands(words, loop.expression, {&loop.target, 1}, memory);
  return {divide_up(space.size() - pack_count * (width - 1), kThreadsPerBlock), std::move(words),
          kThreadsPerBlock, loop.target.port};
}

Parameters parameters_for(const ReduceLoop& loop, Memory memory) {
  const Space& reduced = loop.reduced;
  const std::int64_t output_count = loop.kept.size();
  const std::int64_t width = pack_width(loop);
  const std::int64_t pack_count = count_packs(loop, memory);
  const std::int64_t lane_count = count_lanes(loop, reduced.size() - pack_count * (width - 1));
  Words words;
  words.reserve(kUsualWordCount);
  words = {output_count,       reduced.size(), pack_count,
           loop.segment_count, lane_count,     std::bit_cast<std::int64_t>(loop.divisor)};
  add_loops(words, loop.kept);
  add_loops(words, reduced);
  words.insert(words.end(), reduced.rank(), 0);  // The target stands still in the reduced loops.
  add_operands(words, loop.expression, std::array{Input{loop.target_port}}, memory);
  return {divide_up(output_count, kThreadsPerBlock / lane_count) * loop.segment_count,
          std::move(words), kThreadsPerBlock, loop.target_port};
}

}  // namespace breakeven::detail::cuda
