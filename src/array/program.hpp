#pragma once

#include <string>
#include <vector>

#include "array/constant.hpp"
#include "array/op_table.hpp"
#include "breakeven/shape.hpp"

// What fusion emits: one linear, typed program, which the CPU interprets and CUDA prints.

namespace breakeven::detail {

enum class Code : std::uint8_t { input, constant, cast, op };

/// Computes one value for each element. Its result is named by its position in the program.
struct Instruction {
  Code code = Code::op;
  Op op = {};
  DType dtype = DType::bool_;  ///< Of the result.
  std::uint8_t operand_count = 0;
  /// Earlier instructions; or, first, which input or constant to read.
  std::array<std::uint16_t, 3> arguments{};
};

/// Where an instruction reads its elements. The strides are kept apart, in a `Space`.
struct Input {
  static constexpr int kPositions = -1;

  int port = kPositions;  ///< Of the task; or each element is its own offset.
  DType dtype = DType::int64;
  std::int64_t offset = 0;
};

/// A program with its arguments. The last instruction gives the result.
struct Expression {
  std::vector<Instruction> program;
  std::vector<Input> inputs;
  std::vector<Constant> constants;

  [[nodiscard]] DType dtype() const { return program.back().dtype; }

  /// The dtype that an op works in: that of its last operand.
  [[nodiscard]] DType operand_dtype(const Instruction& instruction) const {
    return program[instruction.arguments[instruction.operand_count - 1U]].dtype;
  }

  /// Equal for expressions that differ only in their memory, offsets and constants.
  [[nodiscard]] std::uint64_t signature() const;

  /// The time for one element, in additions of float32.
  [[nodiscard]] double weight() const;

  /// Lists the ops, such as "sin, add"; empty if there are none.
  [[nodiscard]] std::string op_names() const;
};

}  // namespace breakeven::detail
