#include "array/matmul_task.hpp"

#include <bit>

#include "array/cpu/matmul.hpp"
#include "array/launchers.hpp"
#include "core/hash.hpp"

namespace breakeven::detail {
namespace {

MatrixLayout layout_of(const Source& source, std::int64_t row_count, std::int64_t column_count) {
  const Shape& strides = source.strides;
  return detail::layout_of(row_count, column_count, strides[strides.size() - 2], strides.back())
      .value();
}

/// A stack of matrices times one matrix is one tall product, which BLAS does far better.
void fold_batch_into_rows(Product& product) {
  Space& batch = product.batch;
  const MatrixLayout& layout = product.left.layout;
  if (layout.is_transposed || batch.strides[1].back() != 0 ||
      batch.strides[0].back() != product.row_count * layout.pitch ||
      batch.lengths.back() * product.row_count > INT32_MAX) {
    return;
  }
  product.row_count *= std::exchange(batch.lengths.back(), 1);
}

}  // namespace

std::optional<MatrixLayout> layout_of(std::int64_t row_count, std::int64_t column_count,
                                      std::int64_t row_stride, std::int64_t column_stride) {
  const std::int64_t row_pitch = row_count == 1 ? column_count : row_stride;
  if ((column_count == 1 || column_stride == 1) && row_pitch >= column_count &&
      row_pitch <= INT32_MAX) {
    return MatrixLayout{false, row_pitch};
  }
  if ((row_count == 1 || row_stride == 1) && column_stride >= row_count &&
      column_stride <= INT32_MAX) {
    return MatrixLayout{true, column_stride};
  }
  return {};
}

std::optional<Layer> layer_of(const Product& product) {
  if (!product.epilogue) return {};
  const Expression& expression = product.epilogue->expression;
  const Space& space = product.epilogue->space;
  const auto& inputs = expression.inputs;
  const auto& program = expression.program;
  const auto is_op = [&](const Instruction& instruction, Op op, Code first, Code second) {
    if (instruction.code != Code::op || instruction.op != op) return false;
    const auto& [one, other, unused] = instruction.arguments;
    return std::minmax({program[one].code, program[other].code}) == std::pair(first, second);
  };
  const bool has_relu = program.size() == 5 &&
                        is_op(program.back(), Op::maximum, Code::constant, Code::op) &&
                        std::ranges::all_of(expression.constants[0].bytes,
                                            [](std::byte byte) { return byte == std::byte{0}; });
  const auto is_sum = [&](const Instruction& instruction) {
    return is_op(instruction, Op::add, Code::input, Code::input);
  };
  if (inputs.size() != 2 || (program.size() != 3 && !has_relu) ||
      std::ranges::none_of(program, is_sum)) {
    return {};
  }
  const std::size_t bias = inputs[0].port == product.target_port ? 1 : 0;
  if (space.lengths != Shape{product.row_count, product.column_count} ||
      space.strides[bias] != Shape{0, 1} || inputs[bias].dtype != product.dtype) {
    return {};
  }
  return Layer{inputs[bias], has_relu};
}

std::int64_t Product::batch_offset(std::size_t factor, std::int64_t index) const {
  std::int64_t offset = (factor == 0 ? left : right).input.offset;
  for (std::size_t axis = batch.rank(); axis-- > 0; index /= batch.lengths[axis]) {
    offset += index % batch.lengths[axis] * batch.strides[factor][axis];
  }
  return offset;
}

MatmulTask::MatmulTask(const Node& node, Buffer& target) : node_(node) {
  const Shape& shape = node.shape;
  const Source& left = node.slots[0];
  const Source& right = node.slots[1];
  const std::int64_t row_count = shape[shape.size() - 2];
  const std::int64_t column_count = shape.back();
  const std::int64_t inner_length = node.inner_length;
  ports.push_back({&target, Use::write});
  product_ = {node.dtype,
              row_count,
              column_count,
              inner_length,
              {{port_for(left.value->buffer), node.dtype, left.offset},
               layout_of(left, row_count, inner_length)},
              {{port_for(right.value->buffer), node.dtype, right.offset},
               layout_of(right, inner_length, column_count)},
              make_space(shape, axes_in(UINT64_MAX, shape.size() - 2),
                         std::array{left.strides, right.strides}),
              0,
              {}};
  fold_batch_into_rows(product_);

  const auto count = [](std::int64_t number) { return static_cast<double>(number); };
  const double batch_count = count(product_.batch.size());
  const bool is_complex = kind_of(node.dtype) == DTypeKind::complex;
  result_bytes = target.size_bytes();
  load.bytes = count(result_bytes) + batch_count * count(product_.row_count + column_count) *
                                         count(inner_length * item_size(node.dtype));
  load.flops = 2 * count(size_of(shape)) * count(inner_length) * (is_complex ? 4 : 1) *
               (real_dtype(node.dtype) == DType::float64 ? 2 : 1);
  load.has_half_flops = is_half(node.dtype);
  family = is_half(node.dtype) ? "matmul of halves" : "matmul";
  // Thin and batched products run at other rates than square ones of the same load.
  const auto thinnest = std::min({product_.row_count, column_count, inner_length});
  result_kind = signature =
      hash_values(0, node.dtype, std::bit_width(static_cast<std::uint64_t>(thinnest)));
}

int MatmulTask::port_for(Buffer& buffer) {
  auto port = std::ranges::find(ports, &buffer, &Port::buffer);
  if (port == ports.end()) port = ports.insert(port, {&buffer});
  return static_cast<int>(port - ports.begin());
}

void MatmulTask::add_epilogue(const ElementwiseTask& epilogue) {
  ElementwiseLoop& loop = product_.epilogue.emplace(epilogue.loop());
  loop.target.port = product_.target_port;
  for (Input& input : loop.expression.inputs) {
    if (input.port == Input::kPositions) continue;
    input.port = port_for(*epilogue.ports[static_cast<std::size_t>(input.port)].buffer);
  }
  load.operations += epilogue.load.operations;
  result_kind = signature = hash_values(signature, epilogue.signature);
}

std::string MatmulTask::name() const {
  const std::string ops = product_.epilogue ? product_.epilogue->expression.op_names() : "";
  return step_name(ops.empty() ? "matmul" : "matmul, " + ops, product_.dtype, node_.shape);
}

void MatmulTask::run_on_cpu(Memory memory, Range /*items*/) const {
  cpu::run_matmul(product_, memory, load);
}

std::unique_ptr<Launcher> MatmulTask::launcher_for(Backend& backend) const {
  return make_launcher(*this, product_, backend);
}

}  // namespace breakeven::detail
