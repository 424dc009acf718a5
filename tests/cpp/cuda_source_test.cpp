#include "core/config.hpp"

#if BREAKEVEN_WITH_CUDA

#include "array/compute.hpp"
#include "array/cuda/row_kernel.hpp"
#include "array/cuda/source.hpp"
#include "array/cuda/tile_kernel.hpp"
#include "breakeven/random.hpp"
#include "runtime/locks.hpp"
#include "support.hpp"

// NVRTC needs no GPU, so these run wherever the toolkit is.

namespace breakeven::detail::cuda {
namespace {

using ::testing::HasSubstr;

constexpr int kHopper = 90;
/// NVRTC does not know this one, so it gives PTX, which is text.
constexpr int kUnknownArchitecture = 99;

class CudaSource : public test::WithEmptyCache {
 protected:
  void SetUp() override {
    WithEmptyCache::SetUp();
    if (const auto problem = compiler_problem(kHopper); !problem.empty()) GTEST_SKIP() << problem;
  }

  static Array input(DType dtype, const Shape& shape = {512, 1024}) {
    Array x = ones(shape, dtype);
    eval(x);
    return x;
  }

  /// Returns the kernels that would compute a pending array.
  static std::vector<KernelSource> sources_of(const Array& result) {
    const EngineLock lock;
    Value& value = *Access::value(result);
    const Node& node = *value.node;
    if (const std::optional<RowFusion> rows = RowFusion::find(value)) {
      return {RowKernel(RowTask(*rows, rows->outcome().stored, value.buffer).loop()).source()};
    }
    const Fusion fusion = fuse_after_dependencies(node);
    if (node.kind != NodeKind::reduce) {
      const Target target{&value.buffer, row_major_strides(node.shape)};
      const ElementwiseTask task(fusion, node.shape, target);
      const std::optional<TileKernel> tiled = TileKernel::find(task.loop());
      return {tiled ? tiled->source() : kernel_source(task.loop())};
    }
    const ReduceTask first(fusion, node);
    Buffer states(first.state_bytes());
    return {kernel_source(first.loop()),
            kernel_source(ReduceTask(first, states, value.buffer).loop())};
  }

  static std::string ptx_of(const Array& result) {
    return compile(sources_of(result)[0], kUnknownArchitecture);
  }

 private:
  UseDevice scope_{Device::cpu()};
};

TEST_F(CudaSource, EveryKindOfKernelCompiles) {
  const Array x = input(DType::float32);
  const Array flags = input(DType::bool_);
  const Array row = input(DType::int8, {1024});
  for (const Array& result :
       {tanh(sin(x) * exp(-x * x) + 0.5 * x), where(flags, x, row), flip(x) + 1,
        full({1 << 20}, 2.5), arange(0, 1 << 20), sqrt(input(DType::complex128)), sum(x, 0),
        argmin(x * row, 1), any(flags), prod(input(DType::complex64)), max(arange(0, 1 << 20))}) {
    for (const KernelSource& source : sources_of(result)) {
      EXPECT_TRUE(compile(source, kHopper).starts_with("\177ELF")) << source.text;
    }
  }
}

TEST_F(CudaSource, ContiguousElementsMoveSixteenBytesAtATime) {
  const auto moves_packs = [](const std::string& access) {
    return ::testing::ContainsRegex(access + R"(\.global[.a-z]*\.(v4\.[ubf]32|v2\.[ubf]64))");
  };
  for (const DType dtype : {DType::int8, DType::float16, DType::float32, DType::complex64}) {
    const Array x = input(dtype);
    EXPECT_THAT(ptx_of(x + x), ::testing::AllOf(moves_packs("ld"), moves_packs("st")));
  }
  EXPECT_THAT(ptx_of(sum(input(DType::float16), {}, false, DType::float32)), moves_packs("ld"));
}

Array softmax(const Array& x) {
  const Array e = exp(x - max(x, -1, true));
  return e / sum(e, -1, true);
}

TEST_F(CudaSource, RowsAndTilesCompile) {
  const auto expect_kernel = [](const Array& result, const char* header) {
    const KernelSource source = sources_of(result)[0];
    EXPECT_THAT(source.text, HasSubstr(header));
    EXPECT_TRUE(compile(source, kHopper).starts_with("\177ELF")) << source.text;
  };
  const Array flags = input(DType::bool_);
  const Array numbers = input(DType::complex64);
  const Array kept = sum(numbers, 1, true);
  for (const Array& result :
       {softmax(input(DType::float16, {50'000, 10})), softmax(input(DType::float64, {8, 50'000})),
        where(any(flags, 1, true) & flags, argmax(flags, 1, true), arange(0, 1024)),
        prod(numbers - kept, 1)}) {
    expect_kernel(result, "rows.cuh");
  }
  for (const DType dtype : {DType::bool_, DType::float16, DType::complex64, DType::complex128}) {
    const Array x = input(dtype, {512, 512});
    expect_kernel(where(input(DType::bool_, {512}), matrix_transpose(x), x), "tiles.cuh");
  }
}

TEST_F(CudaSource, ASoftmaxHoldsItsRowInRegisters) {
  const std::string ptx = ptx_of(softmax(input(DType::float32, {64, 4096})));
  EXPECT_THAT(ptx, ::testing::AllOf(HasSubstr("ld.global.v4"), HasSubstr("st.global.v4")));
  EXPECT_THAT(ptx, ::testing::Not(HasSubstr(".local")));
}

TEST_F(CudaSource, ProductsAndSumsAreNotContracted) {
  const Array x = input(DType::float32);
  EXPECT_THAT(ptx_of(x * x + x),
              ::testing::AllOf(HasSubstr("mul.rn.f32"), HasSubstr("add.rn.f32")));
}

TEST_F(CudaSource, LengthsAndScalarsShareOneKernel) {
  EXPECT_EQ(sources_of(input(DType::float32, {100'000}) * 3)[0].text,
            sources_of(input(DType::float32, {7, 30'001}) * 0.1)[0].text);
}

TEST_F(CudaSource, RandomDrawsCompileOnceForAllSeeds) {
  const auto draw = [](std::uint64_t seed, const Shape& shape) {
    random::Generator generator(seed);
    const Array wide = generator.integers(0, INT64_MAX, shape);
    const Array normal = generator.standard_normal(shape);
    const Array single = generator.standard_normal(shape, DType::float32);
    return wide + normal + single + generator.random(shape);
  };
  const KernelSource source = sources_of(draw(1, {100'000}))[0];
  EXPECT_THAT(source.text, HasSubstr("random_integer"));
  EXPECT_EQ(source.text, sources_of(draw(2, {7, 30'001}))[0].text);
  EXPECT_TRUE(compile(source, kHopper).starts_with("\177ELF"));
  // Either of these would make the bits differ from the CPU's.
  EXPECT_THAT(compile(source, kUnknownArchitecture),
              ::testing::Not(::testing::AnyOf(HasSubstr("fma."), HasSubstr(".approx"))));
}

TEST_F(CudaSource, ProblemsNameTheirCause) {
  EXPECT_THAT(compiler_problem(35), HasSubstr("sm_35, is too old"));
  EXPECT_THAT(
      [] {
        return compile({"not CUDA", {}}, kHopper);
      },
      ::testing::ThrowsMessage<DeviceError>(HasSubstr("error")));
}

}  // namespace
}  // namespace breakeven::detail::cuda

#endif
