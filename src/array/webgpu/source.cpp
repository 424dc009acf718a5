#include "array/webgpu/source.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "array/webgpu/access.hpp"
#include "array/webgpu/library.hpp"
#include "core/fail.hpp"
#include "runtime/webgpu/launcher.hpp"

namespace breakeven::detail::webgpu {
namespace {

bool is_narrow_integer(DType dtype) { return is_integer(dtype) && item_size(dtype) < 4; }

std::string wrapped(const std::string& value, DType dtype) {
  return is_narrow_integer(dtype) ? fmt::format("wrap_{}({})", name_of(dtype), value) : value;
}

std::string function_of(const Expression& expression, const Instruction& instruction) {
  return fmt::format("{}_{}", row_of(instruction.op).name,
                     held_as(expression.operand_dtype(instruction)));
}

std::string print_value(const Expression& expression, const Instruction& instruction) {
  const std::size_t first = instruction.arguments[0];
  const DType dtype = instruction.dtype;
  switch (instruction.code) {
    case Code::input:
      return print_from_words(fmt::format("input{}", first), dtype);
    case Code::constant:
      return print_from_words(
          fmt::format("constant_bits({}u){}", first, first_words(item_size(dtype))), dtype);
    case Code::cast:
      return print_cast(fmt::format("v{}", first), expression.program[first].dtype, dtype);
    default:
      return wrapped(
          fmt::format(
              "{}(v{})", function_of(expression, instruction),
              fmt::join(std::span(instruction.arguments).first(instruction.operand_count), ", v")),
          dtype);
  }
}

}  // namespace

void require_ops(const Expression& expression) {
  for (const Instruction& instruction : expression.program) {
    if (instruction.code != Code::op) continue;
    // Its emulation serves steps on the way to another dtype, as in `linspace`.
    if (instruction.dtype == DType::float64 && real_dtype(expression.dtype()) == DType::float64) {
      refuse(DType::float64);
    }
    if (is_in_library(function_of(expression, instruction))) continue;
    const DType dtype = expression.operand_dtype(instruction);
    if (real_dtype(dtype) == DType::float64) refuse(dtype);
    fail<Unsupported>("it has no {} of {}.", row_of(instruction.op).name, name_of(dtype));
  }
}

std::string_view held_as(DType dtype) {
  if (!is_narrow_integer(dtype)) return name_of(dtype);
  return kind_of(dtype) == DTypeKind::signed_integer ? "int32" : "uint32";
}

std::string print_cast(const std::string& value, DType from, DType to) {
  if (held_as(from) == held_as(to)) return wrapped(value, to);
  const std::string direct = fmt::format("to_{}_{}", held_as(to), held_as(from));
  if (is_in_library(direct)) return wrapped(fmt::format("{}({})", direct, value), to);
  const auto by_way_of = [&](DType middle) {
    return print_cast(print_cast(value, from, middle), middle, to);
  };
  if (from == DType::bool_) return by_way_of(DType::uint32);
  if (from == DType::complex128 || to == DType::complex128) return by_way_of(DType::float64);
  if (is_half(from) || from == DType::complex64 || to == DType::complex64)
    return by_way_of(DType::float32);
  return wrapped(fmt::format("from_parts_{}(parts_{}({}))", held_as(to), held_as(from), value), to);
}

std::string print_from_words(const std::string& words, DType dtype) {
  return wrapped(fmt::format("from_bits_{}({})", held_as(dtype), words), dtype);
}

std::string print_to_words(const std::string& value, DType dtype) {
  return fmt::format("to_bits_{}({})", held_as(dtype), value);
}

std::string print_program(const Expression& expression, int width) {
  std::vector<std::string> parameters;
  std::string loads;
  for (std::size_t index = 0; index < expression.inputs.size(); ++index) {
    const Input& input = expression.inputs[index];
    parameters.push_back(fmt::format("input{}: {}", index, words_type(item_size(input.dtype))));
    if (input.port != Input::kPositions)
      loads += fmt::format("  let pack{0} = load{0}(at[{0}]);\n", index);
  }
  std::string body;
  for (std::size_t index = 0; index < expression.program.size(); ++index) {
    body +=
        fmt::format("  let v{} = {};\n", index, print_value(expression, expression.program[index]));
  }
  std::vector<std::string> calls;
  for (int lane = 0; lane < width; ++lane) {
    std::vector<std::string> arguments;
    for (std::size_t index = 0; index < expression.inputs.size(); ++index) {
      arguments.push_back(expression.inputs[index].port != Input::kPositions
                              ? fmt::format("pack{}[{}]", index, lane)
                              : fmt::format("add_int64(base_of({0}u), int64(at[{0}] + {1}u * "
                                            "stride_of({0}u, RANK - 1u), 0u))",
                                            index, lane));
    }
    calls.push_back(fmt::format("program({})", fmt::join(arguments, ", ")));
  }
  return fmt::format(
      R"(fn program({0}) -> {1} {{
{2}  return {3};
}}
fn compute(at: Offsets) -> array<{1}, {4}> {{
{5}  return array({6});
}}
)",
      fmt::join(parameters, ", "), words_type(item_size(expression.dtype())), body,
      print_to_words(fmt::format("v{}", expression.program.size() - 1), expression.dtype()), width,
      loads, fmt::join(calls, ", "));
}

}  // namespace breakeven::detail::webgpu
