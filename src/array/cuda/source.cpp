#include "array/cuda/source.hpp"

#include <fmt/format.h>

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

std::string type_of(DType dtype) { return fmt::format("{}_t", name_of(dtype)); }

const char* step_name(const Shape& strides) {
  return kStepNames.at(static_cast<std::size_t>(step_of(strides.back())));
}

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

std::string print_load(std::size_t index, const std::string& type, const Space& space) {
  return fmt::format(
      "    const auto input{0} = load<{1}, width, {2}>(\n"
      "        operands.starts[{0}], offsets[{0}], loops.strides[{0}][{3}]);\n",
      index, type, step_name(space.strides[index]), space.rank() - 1);
}

std::string print_value(const Expression& expression, const Instruction& instruction,
                        const Space& space) {
  const std::size_t first = instruction.arguments[0];
  const std::string type = type_of(instruction.dtype);
  if (instruction.code == Code::constant) {
    return fmt::format("operands.template constant<{}>({})", type, first);
  }
  if (instruction.code == Code::cast) return fmt::format("portable::cast<{}>(v{})", type, first);
  if (instruction.code == Code::op) {
    return fmt::format(
        "portable::{}(v{})", row_of(instruction.op).name,
        fmt::join(std::span(instruction.arguments).first(instruction.operand_count), ", v"));
  }
  if (expression.inputs[first].port == Input::kPositions) {
    return fmt::format("operands.starts[{0}] + offsets[{0}] + lane * loops.strides[{0}][{1}]",
                       first, space.rank() - 1);
  }
  return fmt::format("input{}.lanes[lane]{}", first,
                     instruction.dtype == DType::bool_ ? " != 0" : "");
}

/// Returns the statements that compute a pack.
std::string print_body(const Expression& expression, const Space& space) {
  std::string text;
  for (std::size_t index = 0; index < expression.inputs.size(); ++index) {
    const Input& input = expression.inputs[index];
    // Another library's true may be any byte but zero.
    const DType stored = input.dtype == DType::bool_ ? DType::uint8 : input.dtype;
    if (input.port != Input::kPositions) text += print_load(index, type_of(stored), space);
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

struct Kernel {
  std::string_view skeleton;
  const Expression& expression;
  std::int64_t width;
  std::string result_type;
  std::string body;
  std::string parameters;
  std::string call;
};

KernelSource print(const Kernel& kernel) {
  return {fmt::format(R"(#include "array/cuda/{}.cuh"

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
                      kernel.skeleton, kernel.result_type, kernel.expression.inputs.size(),
                      kernel.expression.constants.size(), kernel.width, kernel.body,
                      kernel.parameters, kernel.call),
          kHeaders};
}

}  // namespace

std::int64_t pack_width(const ElementwiseLoop& loop) {
  const bool stores_packs = loop.space.strides.back().back() == 1;
  return pack_width(loop.expression, loop.space, stores_packs ? item_size(loop.target.dtype) : 0);
}

std::int64_t pack_width(const ReduceLoop& loop) {
  return loop.is_along_rows ? pack_width(loop.expression, loop.reduced, 0) : 1;
}

KernelSource kernel_source(const ElementwiseLoop& loop) {
  return print({"elementwise", loop.expression, pack_width(loop), type_of(loop.target.dtype),
                print_body(loop.expression, loop.space),
                fmt::format("ElementwiseParameters<Program, {}>", loop.space.rank()),
                fmt::format("run_elementwise<{}>", step_name(loop.space.strides.back()))});
}

KernelSource kernel_source(const ReduceLoop& loop) {
  const std::string reducer = fmt::format(
      "{}<{}>", kReducerNames.at(static_cast<std::size_t>(loop.reducer)), type_of(loop.dtype));
  const bool combines = loop.combines_states();
  return print(
      {"reduce", loop.expression, pack_width(loop),
       combines ? reducer + "::State" : type_of(loop.dtype),
       combines ? print_load(0, "Result", loop.reduced) + "    return input0;\n"
                : print_body(loop.expression, loop.reduced),
       fmt::format("ReduceParameters<Program, {}, {}>", loop.kept.rank(), loop.reduced.rank()),
       fmt::format("run_reduce<{}, {}, {}>", combines ? "Combining<" + reducer + ">" : reducer,
                   loop.is_along_rows, loop.expression.weight() > kMostUnrolledWeight ? 1 : 4)});
}

}  // namespace breakeven::detail::cuda
