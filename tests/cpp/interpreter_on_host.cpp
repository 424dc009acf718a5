#include "core/config.hpp"

#if BREAKEVEN_WITH_CUDA

#include "array/apply.hpp"
#include "array/compute.hpp"
#include "array/cuda/interpreter/translation.hpp"
#include "breakeven/random.hpp"
#include "runtime/locks.hpp"
#include "support.hpp"

// The kernel needs the intrinsics first.
#include "mapped_on_host.hpp"

#include "array/cuda/interpreter/interpret.cuh"

namespace breakeven::detail::cuda::interpreter {
namespace {

using Bytes = std::vector<char>;

struct Grid {
  unsigned block_count;
  int thread_count;
};
constexpr Grid kResident{1, kResidentThreads};
constexpr Grid kLaunched{3, 256};

std::vector<DType> real_dtypes() {
  std::vector<DType> dtypes;
  for (int index = 0; index <= static_cast<int>(DType::float64); ++index) {
    dtypes.push_back(static_cast<DType>(index));
  }
  return dtypes;
}

/// The CPU's kernels are the oracle. Every op is recorded, so that its loop can be taken.
class Interpreter : public test::WithEmptyCache {
 protected:
  ~Interpreter() override { set_immediate_limit(outer_limit_); }

  /// Small whole numbers, whose sums are exact in any order.
  Array input(DType dtype, const Shape& shape, int least = -3) {
    Array x = astype(generator_.integers(least, 4, shape), dtype);
    eval(x);
    return x;
  }

  template <class Task>
  static void run_task(const Task& task, Grid grid) {
    std::vector<void*> memory;
    for (const Port& port : task.ports) memory.push_back(port.buffer->reserve(cpu_backend()));
    Translation translation(task.loop());
    ASSERT_TRUE(translation.is_possible());
    translation.bind(task.loop(), memory, grid.thread_count);
    KernelArguments arguments{};
    std::ranges::copy(translation.command(), arguments.words);
    test::emulator::launch(grid.block_count, grid.thread_count, [&] { interpret(arguments); });
  }

  /// Leaves `pending` as it is.
  static Array interpreted(const Array& pending, Grid grid) {
    const EngineLock lock;
    const Value& value = *Access::value(pending);
    const Node& node = *value.node;
    const Fusion fusion = fuse_after_dependencies(node);
    auto result = std::make_shared<Value>(pending.dtype(), pending.size());
    std::memset(result->buffer.create_on_host(), 0x5a, result->buffer.size_bytes());
    if (node.kind == NodeKind::reduce) {
      ReduceTask first(fusion, node);
      Buffer states(first.state_bytes());
      first.set_target(first.is_last_stage ? result->buffer : states);
      run_task(first, grid);
      if (!first.is_last_stage) run_task(ReduceTask(first, states, result->buffer), grid);
    } else {
      run_task(
          ElementwiseTask(fusion, node.shape, {&result->buffer, row_major_strides(node.shape)}),
          grid);
    }
    return Access::make(std::move(result), pending.shape(), Device::cpu());
  }

  static Bytes bytes_of(const Array& x) {
    Bytes bytes(x.size() * item_size(x.dtype()));
    x.copy_to(bytes.data(), x.dtype());
    return bytes;
  }

  static void expect_same_bits(const Array& pending) {
    const Array by_one_block = interpreted(pending, kResident);
    const Array by_several = interpreted(pending, kLaunched);
    EXPECT_TRUE(bytes_of(by_one_block) == bytes_of(pending));
    EXPECT_TRUE(bytes_of(by_several) == bytes_of(pending));
  }

  static bool is_possible(const Array& pending) {
    const EngineLock lock;
    Value& value = *Access::value(pending);
    const Shape& shape = value.node->shape;
    const ElementwiseTask task(Fusion(*value.node), shape,
                               {&value.buffer, row_major_strides(shape)});
    return Translation(task.loop()).is_possible();
  }

 private:
  UseDevice scope_{Device::cpu()};
  std::int64_t outer_limit_ = set_immediate_limit(-1);
  random::Generator generator_{1};
};

TEST_F(Interpreter, RunsEveryOpInEveryRealDType) {
  for (const DType dtype : real_dtypes()) {
    const std::array inputs{input(dtype, {40}), input(dtype, {40}, 0), input(dtype, {40})};
    const std::array<Operand, 3> operands{inputs[0], inputs[1], inputs[2]};
    for (std::size_t index = 0; index <= static_cast<std::size_t>(Op::where); ++index) {
      const auto op = static_cast<Op>(index);
      if (!accepts(op, dtype)) continue;
      SCOPED_TRACE(std::string(row_of(op).name) + " " + std::string(name_of(dtype)));
      const Array expected = detail::apply(op, std::span(operands).first(row_of(op).arity));
      const Array actual = interpreted(expected, {1, 64});
      // The C library and the CPU's vector functions round differently.
      const double tolerance = is_inexact(dtype) ? (is_half(dtype) ? 1e-2 : 1e-6) : 0;
      const Array wide = astype(expected, DType::float64);
      const Array is_near = abs(astype(actual, DType::float64) - wide) <= tolerance * abs(wide);
      EXPECT_TRUE(all(is_near | (actual == expected) | (isnan(actual) & isnan(wide))).item<bool>());
    }
  }
}

TEST_F(Interpreter, CastsBetweenAllRealDTypes) {
  for (const DType from : real_dtypes()) {
    for (const DType to : real_dtypes()) {
      const Array pending = astype(input(from, {40}, is_inexact(from) ? 0 : -3) * true, to);
      const Array actual = interpreted(pending, {1, 64});
      EXPECT_EQ(bytes_of(actual), bytes_of(pending)) << name_of(from) << " to " << name_of(to);
    }
  }
}

TEST_F(Interpreter, FollowsStridesPositionsAndSharedValues) {
  const Array x = input(DType::float32, {5, 37, 11});
  const Array shared = x * x - 2.5;
  expect_same_bits(shared * (shared + input(DType::int8, {37, 1})) - shared);
  expect_same_bits(where(input(DType::bool_, {37}), matrix_transpose(x), 7));
  expect_same_bits(arange(5, 3000, 2) * input(DType::float16, {2, 1}));
  expect_same_bits(full({1500}, 2.5));
  random::Generator generator(2);
  expect_same_bits(generator.standard_normal({1100}) +
                   generator.integers(0, INT64_MAX, Shape{1100}));
}

TEST_F(Interpreter, ReducesAlongAnyAxesInOneStageOrTwo) {
  for (const Shape& shape : {Shape{1, 1}, {1, 1003}, {7, 64}, {300, 5}, {1, 40'001}, {900, 40}}) {
    for (const DType dtype : {DType::int8, DType::float32, DType::float64}) {
      SCOPED_TRACE(to_string(shape) + " " + std::string(name_of(dtype)));
      const Array x = input(dtype, shape);
      for (const int axis : {0, 1}) {
        if (shape[axis] == 1 && x.size() > 1) continue;
        expect_same_bits(sum(x * x + 1, axis));
        expect_same_bits(argmax(x, axis));
        expect_same_bits(min(x, axis));
      }
    }
  }
  const Array x = input(DType::int32, {3, 5, 7}, 1);
  expect_same_bits(prod(matrix_transpose(x), 0));
  expect_same_bits(mean(x * input(DType::float32, {5, 1})));
  expect_same_bits(any(x > 2, 1));
}

TEST_F(Interpreter, DeclinesWhatDoesNotFit) {
  const Array x = input(DType::float32, {10});
  EXPECT_FALSE(is_possible(abs(input(DType::complex64, {10}))));
  const auto nested = [&](int depth) {
    Array result = x;
    for (int level = 0; level < depth; ++level) result = level - result;
    return result;
  };
  ASSERT_TRUE(is_possible(nested(kMostRegisters - 1)));
  expect_same_bits(nested(kMostRegisters - 1));
  EXPECT_FALSE(is_possible(nested(kMostRegisters)));
}

}  // namespace
}  // namespace breakeven::detail::cuda::interpreter

#endif
