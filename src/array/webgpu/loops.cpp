#include "array/webgpu/loops.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <optional>

#include "core/fail.hpp"
#include "runtime/webgpu/launcher.hpp"

namespace breakeven::detail::webgpu {
namespace {

constexpr std::int64_t kMostWindowBytes = std::int64_t{1} << 31;
constexpr std::int64_t kMostPositions = std::int64_t{1} << 31;
constexpr std::size_t kMostPieces = 1 << 14;
constexpr std::size_t kHeaderWords = 8;

/// Operands of one port share a binding if they must: with the target, or if bindings are few.
int assign_bindings(std::vector<Operand>& operands, bool shares_ports) {
  const int target_port = operands.back().port;
  int count = 0;
  for (auto operand = operands.begin(); operand != operands.end(); ++operand) {
    if (operand->port == Input::kPositions || operand->port == target_port) continue;
    const auto earlier =
        std::ranges::find(operands.begin(), operand, operand->port, &Operand::port);
    operand->binding = shares_ports && earlier != operand ? earlier->binding : count++;
  }
  for (Operand& operand : operands) {
    if (operand.port == target_port) operand.binding = count;
  }
  return count + 1;
}

Range elements_of(const Loops& loops, std::size_t index) {
  return extent_of(loops.space.lengths, loops.space.strides[index], loops.operands[index].offset);
}

std::vector<Dispatch::Window> windows_of(const Loops& loops) {
  std::vector<Dispatch::Window> windows(static_cast<std::size_t>(loops.binding_count()),
                                        {0, {INT64_MAX, 0}});
  for (std::size_t index = 0; index < loops.operands.size(); ++index) {
    const Operand& operand = loops.operands[index];
    if (operand.binding < 0) continue;
    const Range elements = elements_of(loops, index);
    const std::int64_t first = elements.first * operand.item_bytes;
    auto& [port, bytes] = windows[static_cast<std::size_t>(operand.binding)];
    port = operand.port;
    bytes = {std::min(bytes.first, first - first % kBindingAlignment),
             std::max(bytes.last, round_up(elements.last * operand.item_bytes, kBindingAlignment))};
  }
  return windows;
}

class Cutter {
 public:
  Cutter(const Limits& limits, Cutting cutting) : limits_(limits), cutting_(cutting) {}

  void cut(Loops loops) {
    const std::optional<std::size_t> axis = axis_to_cut(loops);
    if (!axis) return pieces.push_back(std::move(loops));
    // Cuts fall where wide loads and whole tiles can start.
    const std::int64_t length = loops.space.lengths[*axis];
    const std::int64_t half = round_up(length / 2, length > 512 ? 128 : length > 4 ? 4 : 1);
    Loops rest = loops;
    loops.space.lengths[*axis] = half;
    rest.space.lengths[*axis] -= half;
    rest.origin[*axis] += half;
    for (std::size_t index = 0; index < rest.operands.size(); ++index) {
      rest.operands[index].offset += half * rest.space.strides[index][*axis];
    }
    cut(std::move(loops));
    cut(std::move(rest));
  }

  std::vector<Loops> pieces;

 private:
  template <class Measure>
  [[nodiscard]] std::size_t longest_axis(const Loops& loops, const Measure& step) const {
    std::size_t longest = cutting_.first_axis;
    const auto span = [&](std::size_t axis) {
      return (loops.space.lengths[axis] - 1) * step(axis);
    };
    for (std::size_t axis = longest; axis < loops.space.rank(); ++axis) {
      if (span(axis) > span(longest)) longest = axis;
    }
    return span(longest) > 0 ? longest : loops.space.rank();
  }

  [[nodiscard]] std::optional<std::size_t> axis_to_cut(const Loops& loops) const {
    const auto windows = windows_of(loops);
    const Space& space = loops.space;
    for (std::size_t index = 0; index < loops.operands.size(); ++index) {
      const int binding = loops.operands[index].binding;
      const std::int64_t size = binding < 0
                                    ? elements_of(loops, index).size()
                                    : windows[static_cast<std::size_t>(binding)].bytes.size();
      if (size <=
          (binding < 0 ? kMostPositions : std::min(limits_.binding_bytes, kMostWindowBytes))) {
        continue;
      }
      const std::size_t axis = longest_axis(loops, [&](std::size_t candidate) {
        std::int64_t step = 0;
        for (std::size_t other = 0; other < loops.operands.size(); ++other) {
          if (loops.operands[other].binding != binding) continue;
          step = std::max(step, std::abs(space.strides[other][candidate]));
        }
        return step;
      });
      if (axis == space.rank() || pieces.size() >= kMostPieces) {
        fail<Unsupported>("the parts of one array that this uses are too far apart for a binding.");
      }
      return axis;
    }
    for (const auto& [first, most_steps] :
         {std::pair(cutting_.first_serial_axis, cutting_.most_serial_steps),
          std::pair(cutting_.first_axis, cutting_.most_steps)}) {
      double step_count = 1;
      for (std::size_t axis = first; axis < space.rank(); ++axis) {
        step_count *= static_cast<double>(space.lengths[axis]);
      }
      if (step_count <= static_cast<double>(most_steps)) continue;
      if (pieces.size() >= kMostPieces)
        fail<Unsupported>("this would take it too many dispatches.");
      return longest_axis(loops,
                          [&, first = first](std::size_t axis) { return axis >= first ? 1 : 0; });
    }
    return {};
  }

  const Limits& limits_;
  Cutting cutting_;
};

}  // namespace

std::vector<Loops> pieces_of(Loops loops, const Limits& limits, Cutting cutting) {
  if (assign_bindings(loops.operands, false) > limits.binding_count) {
    if (const int count = assign_bindings(loops.operands, true); count > limits.binding_count) {
      fail<Unsupported>(
          "it binds at most {} arrays in a step, and this has {}. Evaluate a part first.",
          limits.binding_count, count);
    }
  }
  loops.origin = Shape::filled(loops.space.rank(), 0);
  Cutter cutter(limits, cutting);
  cutter.cut(std::move(loops));
  return std::move(cutter.pieces);
}

Dispatch bind(const Loops& piece, std::initializer_list<std::int64_t> options,
              const std::vector<Constant>& constants) {
  Dispatch dispatch{{}, windows_of(piece), {}};
  std::vector<std::uint32_t>& words = dispatch.parameters;
  words.reserve(kHeaderWords + (piece.operands.size() + 1) * (piece.space.rank() + 3) +
                4 * constants.size());
  // Negative strides wrap around, and so do the sums that they go into.
  const auto add = [&](const auto& numbers) {
    for (const auto number : numbers) words.push_back(static_cast<std::uint32_t>(number));
  };
  words.push_back(0);
  add(options);
  words.resize(kHeaderWords);
  add(piece.space.lengths);
  for (std::size_t index = 0; index < piece.operands.size(); ++index) {
    const Operand& operand = piece.operands[index];
    const std::int64_t base =
        operand.binding < 0
            ? elements_of(piece, index).first
            : dispatch.windows[static_cast<std::size_t>(operand.binding)].bytes.first /
                  operand.item_bytes;
    add(std::array{operand.offset - base, base, base >> 32});
    add(piece.space.strides[index]);
  }
  for (const Constant& constant : constants) {
    add(std::bit_cast<std::array<std::uint32_t, 4>>(constant));
  }
  return dispatch;
}

}  // namespace breakeven::detail::webgpu
