#include "array/cuda/row_kernel.hpp"

#include <fmt/format.h>

#include <bit>

#include "array/cuda/generated_launcher.hpp"
#include "array/cuda/source.hpp"
#include "core/hash.hpp"

namespace breakeven::detail::cuda {
namespace {

constexpr std::int64_t kMostLanes = 1024;
/// A thread of the largest block has 64 registers, and one array of slots takes a quarter.
constexpr std::int64_t kSlotBytes = 64;
constexpr std::int64_t kPackBytes = 16;
/// Rows up to this length get fewer slots, and so more lanes, whose loads coalesce.
constexpr std::int64_t kLongestShortRow = 32;
constexpr std::int64_t kShortRowSlots = 8;
constexpr std::int64_t kUsualBlockThreads = 128;

/// Prints a row program as statements. A result is `v3` where it is one value, and `a3` as slots.
class Printer {
 public:
  Printer(const RowLoop& loop, bool holds_rows)
      : loop_(loop),
        program_(loop.expression.program),
        holds_rows_(holds_rows),
        is_held_(program_.size()) {}

  std::string print() {
    for (std::size_t result = 0; result < program_.size(); ++result) {
      if (loop_.roles[result].reducer) {
        print_reduction(result, *loop_.roles[result].reducer);
      } else if (loop_.roles[result].is_per_row) {
        print_value(result, "0");
      }
    }
    for (std::size_t index = 0; index < loop_.targets.size(); ++index) {
      const std::size_t operand = loop_.expression.inputs.size() + index;
      const std::size_t result = loop_.results[index];
      if (loop_.row_stride(operand) == 0) {
        text_ += fmt::format("  row.store_one({}, v{});\n", operand, result);
      } else {
        print_walk(result, fmt::format("row.store_slots({}, slots)", operand));
      }
    }
    return text_;
  }

 private:
  void print_reduction(std::size_t result, Reducer reducer) {
    const auto [operand, divisor, unused] = program_[result].arguments;
    const std::string type = reducer_type(reducer, program_[operand].dtype);
    text_ += fmt::format("  auto state{} = {}::identity();\n", result, type);
    print_walk(operand, fmt::format("row.fold<{}>(slots, state{})", type, result));
    text_ += fmt::format(
        "  const auto v{0} = row.finish<{1}, {0}>(state{0}, operands.constant<double>({2}));\n",
        result, type, divisor);
  }

  /// Prints `use` of the `slots` that hold `result`, for the whole row.
  void print_walk(std::size_t result, const std::string& use) {
    std::vector<std::size_t> needed;
    list_needed(result, needed);
    std::ranges::sort(needed);
    if (!holds_rows_) text_ += "  for (row.rewind(); row.has_elements(); row.advance()) {\n";
    for (const std::size_t entry : needed) {
      if (!is_held_[entry]) print_slots(entry);
    }
    text_ += fmt::format(
        "  {{\n  Pack<{}, kSlotCount> slots;\n"
        "#pragma unroll\n  for (int slot = 0; slot < kSlotCount; ++slot) {{\n",
        type_of(program_[result].dtype));
    for (const std::size_t entry : needed) {
      print_value(entry, "slot");
      if (!is_held_[entry] && !is_loaded(entry))
        text_ += fmt::format("  a{0}.lanes[slot] = v{0};\n", entry);
      is_held_[entry] = holds_rows_;
    }
    text_ += fmt::format("  slots.lanes[slot] = v{};\n  }}\n  {};\n  }}\n", result, use);
    if (!holds_rows_) text_ += "  }\n";
  }

  /// Adds the results with a value for each element that it takes to compute `result`.
  void list_needed(std::size_t result, std::vector<std::size_t>& needed) const {
    if (loop_.roles[result].is_per_row || std::ranges::count(needed, result) > 0) return;
    needed.push_back(result);
    if (is_held_[result]) return;
    const Instruction& instruction = program_[result];
    for (const auto operand : std::span(instruction.arguments).first(instruction.operand_count)) {
      list_needed(operand, needed);
    }
  }

  [[nodiscard]] bool is_loaded(std::size_t result) const {
    return program_[result].code == Code::input &&
           loop_.operand(program_[result].arguments[0]).port != Input::kPositions;
  }

  void print_slots(std::size_t result) {
    const Instruction& instruction = program_[result];
    const std::size_t input = instruction.arguments[0];
    text_ += is_loaded(result)
                 ? fmt::format("  const auto a{} = row.load_slots<{}, {}>({});\n", result,
                               stored_type_of(instruction.dtype),
                               print_step(step_of(loop_.row_stride(input))), input)
                 : fmt::format("  Pack<{}, kSlotCount> a{};\n", type_of(instruction.dtype), result);
  }

  void print_value(std::size_t result, std::string_view slot) {
    const Instruction& instruction = program_[result];
    const std::size_t input = instruction.arguments[0];
    std::string value;
    if (is_loaded(result) && loop_.roles[result].is_per_row) {
      value = fmt::format("row.load_one<{}>({})", stored_type_of(instruction.dtype), input);
    } else if (is_loaded(result) || is_held_[result]) {
      value = fmt::format("a{}.lanes[slot]", result);
    } else if (instruction.code == Code::input) {
      value = fmt::format("row.position({}, {})", input, slot);
    } else {
      value = print_operation(instruction);
    }
    text_ += fmt::format("  const {} v{} = {};\n", type_of(instruction.dtype), result, value);
  }

  const RowLoop& loop_;
  const std::vector<Instruction>& program_;
  bool holds_rows_;
  std::vector<bool> is_held_;  ///< An earlier walk has left it in its slots.
  std::string text_;
};

}  // namespace

RowKernel::RowKernel(const RowLoop& loop) : loop_(loop) {
  std::int64_t register_bytes = 4;
  for (std::size_t result = 0; result < loop.roles.size(); ++result) {
    if (loop.roles[result].is_per_row) continue;
    register_bytes = std::max(register_bytes, item_size(loop.expression.program[result].dtype));
  }
  std::int64_t moved_bytes = 1;
  for (std::size_t index = 0; index < loop.space.strides.size(); ++index) {
    const Input& operand = loop.operand(index);
    if (operand.port == Input::kPositions || loop.row_stride(index) != 1) continue;
    moved_bytes = std::max(moved_bytes, item_size(operand.dtype));
  }
  slot_count_ = kSlotBytes / register_bytes;
  if (loop.row_length() <= kLongestShortRow) slot_count_ = std::min(slot_count_, kShortRowSlots);
  width_ = std::min(kPackBytes / moved_bytes, slot_count_);
  holds_rows_ = loop.row_length() <= kMostLanes * slot_count_;
}

std::uint64_t RowKernel::key() const {
  return hash_values(hash_bytes("rows", loop_.signature()), slot_count_, holds_rows_);
}

double RowKernel::weight() const {
  return loop_.expression.weight() * static_cast<double>(slot_count_);
}

KernelSource RowKernel::source() const {
  return with_headers(fmt::format(R"(#include "array/cuda/rows.cuh"

namespace breakeven::portable {{

using Parameters = RowParameters<{}, {}, {}>;
constexpr int kSlotCount = {};

extern "C" __global__ void __launch_bounds__({}) run(const Parameters parameters) {{
  const auto& operands = parameters.operands;
  Row<kSlotCount, {}, Parameters> row(parameters);
{}}}

}}
)",
                                  loop_.space.rank() - 1, loop_.space.strides.size(),
                                  loop_.expression.constants.size(), slot_count_, kMostLanes,
                                  width_, Printer(loop_, holds_rows_).print()));
}

std::int64_t RowKernel::count_lanes() const {
  const std::int64_t wanted = divide_up(loop_.row_length(), slot_count_);
  if (wanted <= kWarpSize)
    return static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(wanted)));
  // Stretches of equal length leave no last one nearly empty.
  return round_up(divide_up(wanted, divide_up(wanted, kMostLanes)), kWarpSize);
}

Parameters RowKernel::parameters(Memory memory, Range items) const {
  const RowLoop loop = loop_.part(items);
  const Space rows = loop.rows();
  bool is_packed = loop.row_length() % width_ == 0;
  for (std::size_t index = 0; index < rows.strides.size(); ++index) {
    is_packed &= is_aligned(loop.operand(index), memory, width_, {loop.row_stride(index)},
                            rows.size() > 1 ? rows.strides[index] : Shape{});
  }
  const std::int64_t lane_count = count_lanes();
  const std::int64_t rows_per_block = std::max<std::int64_t>(kUsualBlockThreads / lane_count, 1);
  Words words{rows.size(), lane_count, is_packed ? 1 : 0};
  add_loops(words, rows);
  words.push_back(loop.row_length());
  for (const Shape& strides : loop.space.strides) words.push_back(strides.back());
  add_operands(words, loop.expression, loop.targets, memory);
  return {divide_up(rows.size(), rows_per_block), std::move(words),
          static_cast<int>(rows_per_block * lane_count)};
}

std::unique_ptr<Launcher> make_launcher(const RowLoop& loop, Backend& backend) {
  return launcher_of(RowKernel(loop), backend);
}

}  // namespace breakeven::detail::cuda
