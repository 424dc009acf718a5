#include "array/cpu/interpreter.hpp"

#include "core/interruption.hpp"

#include <algorithm>

namespace breakeven::detail::cpu {
namespace {

std::int64_t widest_item_bytes(const Expression& expression) {
  std::int64_t widest = 1;
  for (const Instruction& step : expression.program)
    widest = std::max(widest, item_size(step.dtype));
  return widest;
}

struct Slots {
  std::vector<int> of_result;
  int count = 0;
};

/// Gives each result a slot of scratch memory, reusing those whose last reader has run.
Slots assign_slots(const std::vector<Instruction>& program) {
  std::vector<std::size_t> last_reader(program.size());
  for (std::size_t index = 0; index < program.size(); ++index) {
    for (std::size_t operand = 0; operand < program[index].operand_count; ++operand) {
      last_reader[program[index].arguments[operand]] = index;
    }
  }
  Slots slots{std::vector<int>(program.size())};
  std::vector<int> free;
  for (std::size_t index = 0; index < program.size(); ++index) {
    const Instruction& instruction = program[index];
    const auto release = [&](bool has_result_size) {
      for (const std::size_t operand :
           std::span(instruction.arguments).first(instruction.operand_count)) {
        if (last_reader[operand] != index || program[operand].code == Code::constant ||
            (item_size(program[operand].dtype) == item_size(instruction.dtype)) !=
                has_result_size) {
          continue;
        }
        free.push_back(slots.of_result[operand]);
        last_reader[operand] = 0;
      }
    };
    // A kernel may write over an operand only if their elements have one size.
    release(true);
    if (free.empty() || instruction.code == Code::constant) free.push_back(slots.count++);
    slots.of_result[index] = free.back();
    free.pop_back();
    release(false);
  }
  return slots;
}

}  // namespace

std::int64_t run_length_for(const Expression& expression) {
  return run_length_for(widest_item_bytes(expression));
}

Interpreter::Interpreter(const Expression& expression, Memory memory, std::int64_t run_length)
    : steps_(expression.program.size()) {
  const Slots slots = assign_slots(expression.program);
  const std::int64_t slot_bytes = round_up(run_length * widest_item_bytes(expression), 64);
  char* scratch = scratch_.emplace(slots.count * slot_bytes).data();
  for (std::size_t index = 0; index < steps_.size(); ++index) {
    const Instruction& instruction = expression.program[index];
    Step& step = steps_[index];
    step.code = instruction.code;
    step.arguments = instruction.arguments;
    step.result = step.slot = scratch + slots.of_result[index] * slot_bytes;
    if (step.code == Code::op) {
      step.kernel = find_kernel(instruction.op, expression.operand_dtype(instruction));
    } else if (step.code == Code::cast) {
      step.kernel = find_cast(expression.operand_dtype(instruction), instruction.dtype);
    } else if (step.code == Code::constant) {
      find_copy(instruction.dtype)(expression.constants[step.arguments[0]].bytes, 0, step.slot, 1,
                                   static_cast<std::size_t>(run_length));
    } else {
      const Input& input = expression.inputs[step.arguments[0]];
      step.offset = input.offset;
      if (input.port == Input::kPositions) continue;
      step.copy = find_copy(input.dtype);
      step.memory = static_cast<const char*>(memory[static_cast<std::size_t>(input.port)]);
      step.item_bytes = item_size(input.dtype);
    }
  }
}

const void* Interpreter::read(const Step& step, std::int64_t offset, std::int64_t length) {
  offset += step.offset;
  if (step.copy == nullptr) {
    auto* positions = reinterpret_cast<std::int64_t*>(step.slot);
    const std::int64_t stride = step.stride;
    for (std::int64_t index = 0; index < length; ++index)
      positions[index] = offset + index * stride;
    return positions;
  }
  const char* first = step.memory + offset * step.item_bytes;
  if (step.stride == 1) return first;
  step.copy(first, step.stride, step.slot, 1, static_cast<std::size_t>(length));
  return step.slot;
}

const void* Interpreter::run(std::span<const std::int64_t> offsets, std::int64_t length,
                             void* target) {
  stop_amid_step();
  for (Step& step : steps_) {
    if (step.code == Code::input) {
      step.result = read(step, offsets[step.arguments[0]], length);
    } else if (step.kernel != nullptr) {
      void* out = target != nullptr && &step == &steps_.back() ? target : step.slot;
      const auto [a, b, c] = step.arguments;
      step.kernel(steps_[a].result, steps_[b].result, steps_[c].result, out,
                  static_cast<std::size_t>(length));
      step.result = out;
    }
  }
  return steps_.back().result;
}

}  // namespace breakeven::detail::cpu
