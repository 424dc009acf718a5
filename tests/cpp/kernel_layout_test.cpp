#include <sys/mman.h>
#include <unistd.h>

#include "kernel_support.hpp"

namespace breakeven::detail::cpu::kernel_test {
namespace {

using KernelLayout = WideOracle;

// Longer than two vectors of bytes, so that every loop and every remainder of it runs.
constexpr std::size_t kLongestRun = 140;

/// Memory between two inaccessible pages, so that a stray access ends the test.
class Fenced {
 public:
  Fenced()
      : page_bytes_(static_cast<std::size_t>(sysconf(_SC_PAGESIZE))),
        pages_(static_cast<unsigned char*>(
            mmap(nullptr, 3 * page_bytes_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))) {
    EXPECT_EQ(mprotect(pages_ + page_bytes_, page_bytes_, PROT_READ | PROT_WRITE), 0);
  }
  Fenced(const Fenced&) = delete;
  Fenced& operator=(const Fenced&) = delete;
  ~Fenced() { munmap(pages_, 3 * page_bytes_); }

  /// Copies the first `count` values up against one of the fences.
  unsigned char* place(const Values& values, std::size_t count, bool at_end) {
    const std::size_t size_bytes = count * bytes_of(values.dtype);
    unsigned char* start = pages_ + (at_end ? 2 * page_bytes_ - size_bytes : page_bytes_);
    std::memcpy(start, values.at(0), size_bytes);
    return start;
  }

 private:
  std::size_t page_bytes_;
  unsigned char* pages_;
};

/// NaNs may differ in their payload, and bools that were merely copied in their byte.
bool starts_with(const Values& expected, const unsigned char* actual, std::size_t count) {
  if (std::memcmp(expected.at(0), actual, count * bytes_of(expected.dtype)) == 0) return true;
  Values copy(expected.dtype, count);
  std::memcpy(copy.bytes.data(), actual, copy.bytes.size());
  for (std::size_t i = 0; i < count; ++i) {
    if (!is_same(copy[i], expected[i])) return false;
  }
  return true;
}

/// Checks runs of every length, also in place, against the elements computed one by one.
void expect_layout_is_irrelevant(ElementKernel kernel, DType first, DType others, DType result) {
  ASSERT_NE(kernel, nullptr);
  const Values a = random_values(first, kLongestRun, 1);
  const Values b = random_values(others, kLongestRun, 2);
  const Values c = random_values(others, kLongestRun, 3);
  const Values blank(result, kLongestRun);
  Values expected = blank;
  for (std::size_t i = 0; i < kLongestRun; ++i) {
    kernel(a.at(i), b.at(i), c.at(i), &expected.bytes[i * bytes_of(result)], 1);
  }
  std::array<Fenced, 4> memory;
  for (std::size_t count = 0; count <= kLongestRun; count += count < 36 ? 1 : 13) {
    for (const bool at_end : {false, true}) {
      unsigned char* x = memory[0].place(a, count, at_end);
      const unsigned char* y = memory[1].place(b, count, at_end);
      const unsigned char* z = memory[2].place(c, count, at_end);
      unsigned char* out = memory[3].place(blank, count, at_end);
      kernel(x, y, z, out, count);
      ASSERT_TRUE(starts_with(expected, out, count)) << count << " elements";
      if (bytes_of(first) != bytes_of(result)) continue;
      kernel(x, y, z, x, count);
      ASSERT_TRUE(starts_with(expected, x, count)) << count << " elements in place";
    }
  }
}

TEST_F(KernelLayout, OpsIgnoreLengthAlignmentAndNeighbours) {
  for (std::size_t row = 0; row < kOps.size(); ++row) {
    const auto op = static_cast<Op>(row);
    for (const DType dtype : all_dtypes()) {
      if (!accepts(op, dtype) || compute_dtype(op, dtype) != dtype) continue;
      SCOPED_TRACE(::testing::Message() << row_of(op).name << " of " << name_of(dtype));
      expect_layout_is_irrelevant(find_kernel(op, dtype), op == Op::where ? DType::bool_ : dtype,
                                  dtype, result_dtype(op, dtype));
    }
  }
}

TEST_F(KernelLayout, CastsIgnoreLengthAlignmentAndNeighbours) {
  for (const DType from : all_dtypes()) {
    for (const DType to : all_dtypes()) {
      SCOPED_TRACE(::testing::Message() << name_of(from) << " to " << name_of(to));
      expect_layout_is_irrelevant(find_cast(from, to), from, from, to);
    }
  }
}

TEST_F(KernelLayout, WherePicksByAnyNonZeroByte) {
  const Values condition = random_values(DType::bool_, kLongestRun, 1);
  for (const DType dtype : all_dtypes()) {
    const Values a = random_values(dtype, kLongestRun, 2);
    const Values b = random_values(dtype, kLongestRun, 3);
    Values out(dtype, kLongestRun);
    find_kernel(Op::where, dtype)(condition.at(0), a.at(0), b.at(0), out.bytes.data(), kLongestRun);
    for (std::size_t i = 0; i < kLongestRun; ++i) {
      ASSERT_TRUE(is_same(out[i], condition.bytes[i] != 0 ? a[i] : b[i])) << name_of(dtype);
    }
  }
}

void expect_copy(const Values& source, std::int64_t source_stride, std::int64_t target_stride,
                 std::int64_t count, Fenced& memory) {
  const std::int64_t size = item_size(source.dtype);
  const auto extent = [&](std::int64_t stride) {
    return static_cast<std::size_t>(count == 0 ? 0 : (count - 1) * std::abs(stride) + 1);
  };
  const auto first = [&](std::int64_t stride) {
    return stride < 0 && count > 0 ? (1 - count) * stride * size : 0;
  };
  const unsigned char* from =
      memory.place(source, extent(source_stride), source_stride >= 0) + first(source_stride);
  Values actual(source.dtype, extent(target_stride) + 1);
  Values expected = actual;
  for (std::int64_t i = 0; i < count; ++i) {
    std::copy_n(from + i * source_stride * size, size,
                expected.bytes.begin() + first(target_stride) + i * target_stride * size);
  }
  find_copy(source.dtype)(from, source_stride, actual.bytes.data() + first(target_stride),
                          target_stride, static_cast<std::size_t>(count));
  ASSERT_EQ(actual.bytes, expected.bytes)
      << name_of(source.dtype) << ", " << count << " elements, strides " << source_stride << " and "
      << target_stride;
}

TEST_F(KernelLayout, CopiesTouchOnlyTheirElements) {
  Fenced memory;
  for (const DType dtype : all_dtypes()) {
    const Values source = random_values(dtype, 4096 / bytes_of(dtype), 1);
    const auto longest = static_cast<std::int64_t>(std::min(kLongestRun, source.size() / 5));
    for (const std::int64_t source_stride : {-2, -1, 0, 1, 2, 3, 4, 5}) {
      for (const std::int64_t target_stride : {-1, 1, 3}) {
        for (std::int64_t count = 0; count <= longest; ++count) {
          ASSERT_NO_FATAL_FAILURE(expect_copy(source, source_stride, target_stride, count, memory));
        }
      }
    }
  }
}

TEST_F(KernelLayout, FoldsIgnoreAlignmentAndStayInBounds) {
  Fenced memory;
  for (const DType dtype :
       {DType::uint8, DType::int64, DType::float32, DType::float64, DType::complex64}) {
    const Values values = random_values(dtype, kLongestRun, 1);
    for (const Reducer reducer : {Reducer::sum, Reducer::max, Reducer::argmin}) {
      if (reducer == Reducer::sum ? dtype == DType::uint8 : is_complex(dtype)) continue;
      const ReduceKernels& kernels = find_reducer(reducer, dtype);
      for (std::size_t count = 0; count <= kLongestRun; ++count) {
        Values totals(kernels.total_dtype, 2);
        for (const std::size_t side : {0U, 1U}) {
          alignas(16) std::array<unsigned char, 16> state{};
          kernels.reset(state.data(), 1);
          kernels.fold(state.data(), memory.place(values, count, side == 1), count, 0);
          kernels.finish(state.data(), &totals.bytes[side * bytes_of(totals.dtype)], 1, 1);
        }
        ASSERT_TRUE(is_same(totals[0], totals[1])) << name_of(dtype) << ", " << count;
      }
    }
  }
}

TEST(KernelInstructionSet, ObeysTheEnvironment) {
  const char* variable = std::getenv("BREAKEVEN_SIMD");
  const std::string cap = variable != nullptr ? variable : "";
  std::vector<std::string> allowed{"baseline", "NEON", "AVX2", "AVX-512"};
  if (cap == "baseline") allowed.resize(1);
  if (cap == "avx2") allowed.resize(3);
  EXPECT_EQ(std::count(allowed.begin(), allowed.end(), instruction_set()), 1) << instruction_set();
}

}  // namespace
}  // namespace breakeven::detail::cpu::kernel_test
