#include "array/cuda/source.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace breakeven::detail::cuda {
namespace {

constexpr Header kHeaders[] = {
#include "array/cuda/embedded_headers.inc"
};

constexpr std::array kReducerNames{"Sum", "Prod", "Min", "Max", "ArgMin", "ArgMax"};
constexpr std::array kStepNames{"Step::none", "Step::unit", "Step::strided"};

/// Past these weights a kernel is bound by arithmetic, and more copies of the program would only
/// make it slow to compile.
constexpr double kMostPackedWeight = 128;
constexpr double kMostUnrolledWeight = 12;

std::int64_t pack_width(const Expression& expression, const Space& space,
                        std::int64_t widest_bytes) {
  if (expression.weight() > kMostPackedWeight) return 1;
  for (std::size_t index = 0; index < expression.inputs.size(); ++index) {
    const Input& input = expression.inputs[index];
    if (input.port != Input::kPositions && space.strides[index].back() == 1) {
      widest_bytes = std::max(widest_bytes, item_size(input.dtype));
    }
  }
  return widest_bytes == 0 ? 1 : 16 / widest_bytes;
}

std::string print_value(const Expression& expression, const Instruction& instruction,
                        const Space& space) {
  if (instruction.code != Code::input) return print_operation(instruction);
  const std::size_t input = instruction.arguments[0];
  if (expression.inputs[input].port == Input::kPositions) {
    return fmt::format("operands.starts[{0}] + offsets[{0}] + lane * loops.strides[{0}][{1}]",
                       input, space.rank() - 1);
  }
  return fmt::format("input{}.lanes[lane]{}", input,
                     instruction.dtype == DType::bool_ ? " != 0" : "");
}

std::vector<std::string> print_loads(const Expression& expression, const Space& space) {
  std::vector<std::string> loads;
  for (const Input& input : expression.inputs) {
    const std::size_t index = loads.size();
    loads.push_back(print_load(index, stored_type_of(input.dtype),
                               step_of(space.strides[index].back()), space));
  }
  return loads;
}

}  // namespace

std::string type_of(DType dtype) { return fmt::format("{}_t", name_of(dtype)); }

std::string stored_type_of(DType dtype) {
  return type_of(dtype == DType::bool_ ? DType::uint8 : dtype);
}

std::string reducer_type(Reducer reducer, DType dtype) {
  return fmt::format("{}<{}>", kReducerNames.at(static_cast<std::size_t>(reducer)), type_of(dtype));
}

const char* print_step(InnerStep step) { return kStepNames.at(static_cast<std::size_t>(step)); }

std::string print_operation(const Instruction& instruction) {
  const std::size_t first = instruction.arguments[0];
  const std::string type = type_of(instruction.dtype);
  if (instruction.code == Code::constant) {
    return fmt::format("operands.template constant<{}>({})", type, first);
  }
  if (instruction.code == Code::cast) return fmt::format("portable::cast<{}>(v{})", type, first);
  return fmt::format(
      "portable::{}(v{})", row_of(instruction.op).name,
      fmt::join(std::span(instruction.arguments).first(instruction.operand_count), ", v"));
}

std::string print_load(std::size_t index, const std::string& type, InnerStep step,
                       const Space& space) {
  return fmt::format(
      "load<{1}, width, {2}>(operands.starts[{0}], offsets[{0}], loops.strides[{0}][{3}])", index,
      type, print_step(step), space.rank() - 1);
}

std::string print_body(const Expression& expression, const Space& space,
                       std::span<const std::string> loads) {
  std::string text;
  for (std::size_t index = 0; index < loads.size(); ++index) {
    if (expression.inputs[index].port == Input::kPositions) continue;
    text += fmt::format("    const auto input{} = {};\n", index, loads[index]);
  }
  text +=
      "    Pack<Result, width> results;\n"
      "#pragma unroll\n"
      "    for (int lane = 0; lane < width; ++lane) {\n";
  for (std::size_t index = 0; index < expression.program.size(); ++index) {
    const Instruction& instruction = expression.program[index];
    text += fmt::format("      const {} v{} = {};\n", type_of(instruction.dtype), index,
                        print_value(expression, instruction, space));
  }
  return text + fmt::format("      results.lanes[lane] = v{};\n    }}\n    return results;\n",
                            expression.program.size() - 1);
}

KernelSource with_headers(std::string text) { return {std::move(text), kHeaders}; }

KernelSource print(const PackKernel& kernel) {
  return with_headers(fmt::format(R"(#include "array/cuda/{}.cuh"

namespace breakeven::portable {{

struct Program {{
  using Result = {};
  static constexpr int kInputCount = {};
  static constexpr int kConstantCount = {};
  static constexpr int kWidth = {};

  template <int width, class Operands, class Loops>
  static __forceinline__ Pack<Result, width> compute(const Operands& operands, const Loops& loops,
                                                     const int64_t* offsets) {{
{}  }}
}};

extern "C" __global__ void __launch_bounds__(kThreadsPerBlock) run(const {} parameters) {{
  {}(parameters);
}}

}}
)",
                                  kernel.skeleton, kernel.result_type,
                                  kernel.expression.inputs.size(),
                                  kernel.expression.constants.size(), kernel.width, kernel.body,
                                  kernel.parameters, kernel.call));
}

std::int64_t pack_width(const ElementwiseLoop& loop) {
  const bool stores_packs = loop.space.strides.back().back() == 1;
  return pack_width(loop.expression, loop.space, stores_packs ? item_size(loop.target.dtype) : 0);
}

std::int64_t pack_width(const ReduceLoop& loop) {
  return loop.is_along_rows ? pack_width(loop.expression, loop.reduced, 0) : 1;
}

KernelSource kernel_source(const ElementwiseLoop& loop) {
  return print(
      {"elementwise", loop.expression, pack_width(loop), type_of(loop.target.dtype),
       print_body(loop.expression, loop.space, print_loads(loop.expression, loop.space)),
       fmt::format("ElementwiseParameters<Program, {}>", loop.space.rank()),
       fmt::format("run_elementwise<{}>", print_step(step_of(loop.space.strides.back().back())))});
}

KernelSource kernel_source(const ReduceLoop& loop) {
  const std::string reducer = reducer_type(loop.reducer, loop.dtype);
  const bool combines = loop.combines_states();
  return print(
      {"reduce", loop.expression, pack_width(loop),
       combines ? reducer + "::State" : type_of(loop.dtype),
       combines
           ? fmt::format(
                 "    return {};\n",
                 print_load(0, "Result", step_of(loop.reduced.strides[0].back()), loop.reduced))
           : print_body(loop.expression, loop.reduced, print_loads(loop.expression, loop.reduced)),
       fmt::format("ReduceParameters<Program, {}, {}>", loop.kept.rank(), loop.reduced.rank()),
       fmt::format("run_reduce<{}, {}, {}>", combines ? "Combining<" + reducer + ">" : reducer,
                   loop.is_along_rows, loop.expression.weight() > kMostUnrolledWeight ? 1 : 4)});
}

}  // namespace breakeven::detail::cuda
