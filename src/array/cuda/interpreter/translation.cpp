#include "array/cuda/interpreter/translation.hpp"

#include <bit>
#include <cstring>

#include "array/cpu/kernels.hpp"
#include "array/cuda/parameters.hpp"
#include "array/cuda/source.hpp"

namespace breakeven::detail::cuda::interpreter {
namespace {

static_assert(static_cast<int>(Type::float64_) == static_cast<int>(DType::float64) &&
              static_cast<int>(Type::uint8_) == static_cast<int>(DType::uint8));
static_assert(static_cast<int>(Fold::argmax) == static_cast<int>(Reducer::argmax));
static_assert(static_cast<std::size_t>(Action::cast) == kOps.size());

/// Decoding a step takes as long as this many additions.
constexpr double kWeightPerStep = 8;
/// Each further loop costs each operand a division.
constexpr double kStepsPerDivision = 1.5;
/// Joining the lanes of a reduction, and finishing it.
constexpr double kStepsPerJoin = 8;
/// A lone op needs no registers, and is decoded once.
constexpr double kOneOpShare = 0.6;

bool fits_register(DType dtype) { return kind_of(dtype) != DTypeKind::complex; }

std::uint8_t bits_for(std::int64_t count) {
  return static_cast<std::uint8_t>(std::bit_width(static_cast<std::uint64_t>(count - 1)));
}

bool is_one_op(const ElementwiseLoop& loop) {
  const Expression& expression = loop.expression;
  const auto& program = expression.program;
  const Instruction& last = program.back();
  const auto is_plain_read = [&](const Instruction& read) {
    return read.code == Code::constant ||
           (read.code == Code::input && read.dtype != DType::bool_ &&
            expression.inputs[read.arguments[0]].port != Input::kPositions);
  };
  return loop.space.rank() == 1 && program.size() <= 3 && last.code == Code::op &&
         last.operand_count <= 2 && last.arguments[0] == 0 &&
         last.arguments[last.operand_count - 1] == program.size() - 2 &&
         std::all_of(program.begin(), program.end() - 1, is_plain_read);
}

/// Gives each value of a program a register, which is free again after its last use.
class Registers {
 public:
  explicit Registers(const std::vector<Instruction>& program) {
    for (std::size_t index = 0; index < program.size(); ++index) {
      const Instruction& instruction = program[index];
      last_uses_[index] = 0;
      for (std::size_t place = 0; place < instruction.operand_count; ++place) {
        last_uses_[instruction.arguments[place]] = static_cast<std::uint16_t>(index);
      }
    }
  }

  /// Returns the register of `value`, which instruction `index` reads.
  std::uint32_t use(std::size_t value, std::size_t index) {
    if (last_uses_[value] == index) taken_ &= ~(std::uint64_t{1} << homes_[value]);
    return homes_[value];
  }

  /// Returns the lowest free register, which may be one too many.
  int define(std::size_t value) {
    const int home = std::countr_one(taken_);
    taken_ |= std::uint64_t{1} << home;
    homes_[value] = static_cast<std::uint8_t>(home);
    return home;
  }

 private:
  std::uint64_t taken_ = 0;
  std::array<std::uint16_t, kMostCommandWords> last_uses_;
  std::array<std::uint8_t, kMostCommandWords> homes_;
};

}  // namespace

Translation::Translation(const ElementwiseLoop& loop) {
  head_.fold = is_one_op(loop) ? Fold::one_op : Fold::none;
  const double steps = translate(loop.expression, loop.space.rank()) *
                       (head_.fold == Fold::one_op ? kOneOpShare : 1);
  const std::int64_t size = loop.space.size();
  head_.inner_rank = static_cast<std::uint8_t>(loop.space.rank());
  head_.result_bytes = static_cast<std::uint8_t>(item_size(loop.target.dtype));
  step_count_ = steps * static_cast<double>(size);
  resident_step_count_ = steps * static_cast<double>(divide_up(size, kResidentThreads));
}

Translation::Translation(const ReduceLoop& loop) {
  if (!fits_register(loop.dtype)) return;
  const std::int64_t output_count = loop.kept.size();
  head_.outer_rank = static_cast<std::uint8_t>(output_count > 1 ? loop.kept.rank() : 0);
  head_.inner_rank = static_cast<std::uint8_t>(loop.reduced.rank());
  const double steps = translate(loop.expression, head_.outer_rank + head_.inner_rank);

  const cpu::ReduceKernels& kernels = cpu::find_reducer(loop.reducer, loop.dtype);
  const auto total_bytes = item_size(kernels.total_dtype);
  head_.state_bytes = static_cast<std::uint8_t>(kernels.state_bytes);
  head_.result_bytes =
      loop.segment_count == 1 ? static_cast<std::uint8_t>(total_bytes) : head_.state_bytes;
  head_.fold = static_cast<Fold>(loop.reducer);
  head_.fold_type = static_cast<Type>(loop.dtype);
  head_.width = static_cast<std::uint8_t>(pack_width(loop));
  head_.is_along_rows = loop.is_along_rows;
  head_.output_count = output_count;
  head_.segment_count = loop.segment_count;
  head_.divisor = loop.divisor;

  const std::int64_t length = loop.reduced.size();
  const std::int64_t lane_count = count_lanes(loop, length);
  const auto size = static_cast<double>(output_count) * static_cast<double>(length);
  step_count_ = (steps + 2) * size;
  resident_step_count_ =
      steps * std::max<double>(size / kResidentThreads, head_.width) +
      static_cast<double>(divide_up(output_count * lane_count, kResidentThreads)) *
          (static_cast<double>(divide_up(length, lane_count)) *
               (loop.reducer == Reducer::sum ? 0.5 : 1) +
           kStepsPerJoin * static_cast<double>(loop.segment_count));
}

/// Writes the steps, and returns the time that they take for one element.
double Translation::translate(const Expression& expression, std::size_t rank) {
  const auto& program = expression.program;
  const std::size_t first_input = kFirstCell + rank + (1 + rank);
  const std::size_t first_constant = first_input + expression.inputs.size() * (1 + rank);
  const std::size_t first_step = 2 * (first_constant + expression.constants.size());
  if (first_step + program.size() > kMostCommandWords) return 0;

  Registers registers(program);
  double weight = 0;
  for (std::size_t index = 0; index < program.size(); ++index) {
    const Instruction& instruction = program[index];
    if (!fits_register(instruction.dtype)) return 0;
    const std::size_t first = instruction.arguments[0];
    std::size_t arguments = 0;
    for (int place = 0; place < instruction.operand_count; ++place) {
      arguments |= Step::as_argument(registers.use(instruction.arguments[place], index), place);
    }
    DType dtype =
        instruction.operand_count > 0 ? expression.operand_dtype(instruction) : instruction.dtype;
    Action action{};
    switch (instruction.code) {
      case Code::op:
        action = static_cast<Action>(instruction.op);
        weight += weight_of(instruction.op, dtype);
        break;
      case Code::cast:
        action = Action::cast;
        arguments |= Step::as_argument(static_cast<std::uint32_t>(instruction.dtype), 1);
        break;
      case Code::constant:
        action = Action::constant;
        arguments = first_constant + first;
        break;
      case Code::input:
        action =
            expression.inputs[first].port == Input::kPositions ? Action::position : Action::input;
        arguments = first_input + first * (1 + rank);
        break;
      default:
        return 0;
    }
    const int target = registers.define(index);
    if (target >= kMostRegisters) return 0;
    register_count_ = std::max(register_count_, target + 1);
    words_[first_step + index] =
        Step::make(action, static_cast<Type>(dtype), static_cast<std::uint32_t>(target),
                   static_cast<std::uint32_t>(arguments))
            .bits;
  }
  word_count_ = static_cast<std::uint32_t>(first_step + program.size());
  head_.header = command_header(CommandKind::work, word_count_);
  head_.first_step = static_cast<std::uint16_t>(first_step);
  return static_cast<double>(program.size() + 1) + weight / kWeightPerStep +
         kStepsPerDivision * static_cast<double>((rank - 1) * (expression.inputs.size() + 1));
}

std::int64_t Translation::bind(const ElementwiseLoop& loop, Memory memory, int thread_count) {
  head_.inner_count = loop.space.size();
  write_cells(loop.expression, loop.target, nullptr, loop.space, memory);
  return divide_up(head_.inner_count, thread_count);
}

std::int64_t Translation::bind(const ReduceLoop& loop, Memory memory, int thread_count) {
  head_.inner_count = loop.reduced.size();
  head_.pack_count = count_packs(loop, memory);
  head_.lane_bits =
      bits_for(count_lanes(loop, head_.inner_count - head_.pack_count * (head_.width - 1)));
  head_.slot_bits =
      bits_for(std::min<std::int64_t>(head_.output_count, thread_count >> head_.lane_bits));
  write_cells(loop.expression, Input{loop.target_port}, head_.outer_rank > 0 ? &loop.kept : nullptr,
              loop.reduced, memory);
  return divide_up(head_.output_count, std::int64_t{1} << head_.slot_bits) * loop.segment_count;
}

void Translation::write_cells(const Expression& expression, const Input& target, const Space* outer,
                              const Space& inner, Memory memory) {
  std::memcpy(words_.data(), &head_, sizeof head_);
  std::uint32_t* next = words_.data() + std::size_t{2} * kFirstCell;
  const auto write = [&](std::int64_t cell) {
    std::memcpy(next, &cell, sizeof cell);
    next += 2;
  };
  const auto write_all = [&](const Shape& cells) { std::ranges::for_each(cells, write); };
  const auto write_operand = [&](const Input& operand, std::size_t index) {
    write(start_of(operand, memory));
    if (outer != nullptr) write_all(outer->strides[index]);
    // The target of a reduction stands still in the inner loops.
    for (std::size_t axis = 0; axis < inner.rank(); ++axis) {
      write(index < inner.strides.size() ? inner.strides[index][axis] : 0);
    }
  };
  if (outer != nullptr) write_all(outer->lengths);
  write_all(inner.lengths);
  const auto& inputs = expression.inputs;
  write_operand(target, inputs.size());
  for (std::size_t index = 0; index < inputs.size(); ++index) write_operand(inputs[index], index);
  for (const Constant& constant : expression.constants) {
    write(std::bit_cast<std::array<std::int64_t, 2>>(constant)[0]);
  }
}

}  // namespace breakeven::detail::cuda::interpreter
