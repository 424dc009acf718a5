#include "kernel_support.hpp"

namespace breakeven::detail::cpu::kernel_test {
namespace {

using KernelReducer = WideOracle;

constexpr std::array<std::size_t, 9> kLengths{1, 2, 23, 24, 33, 257, 1024, 2049, 5000};

/// Reduces `values` by each route that the kernels offer: one fold, two folds, a merge in reverse
/// order, and updates of many states that all see the same values.
Values totals_by_every_route(Reducer reducer, const Values& values, double divisor = 1) {
  const ReduceKernels& kernels = find_reducer(reducer, values.dtype);
  const std::size_t count = values.size();
  const std::size_t cut = count / 3;
  constexpr std::size_t kColumnCount = 37;
  std::vector<std::max_align_t> storage(2 * (3 + kColumnCount));
  const auto state = [&](std::size_t i) {
    return reinterpret_cast<unsigned char*>(storage.data()) + i * kernels.state_bytes;
  };

  kernels.reset(state(0), 4);

  kernels.fold(state(0), values.at(0), count, 0);

  kernels.fold(state(1), values.at(0), cut, 0);
  kernels.fold(state(1), values.at(cut), count - cut, static_cast<std::int64_t>(cut));

  kernels.fold(state(2), values.at(cut), count - cut, static_cast<std::int64_t>(cut));
  kernels.fold(state(3), values.at(0), cut, 0);
  kernels.merge(state(2), state(3), 1);

  kernels.reset(state(3), kColumnCount);
  Values row(values.dtype, kColumnCount);
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t column = 0; column < kColumnCount; ++column) {
      std::memcpy(&row.bytes[column * bytes_of(row.dtype)], values.at(i), bytes_of(row.dtype));
    }
    kernels.update(state(3), row.at(0), kColumnCount, static_cast<std::int64_t>(i));
  }

  Values totals(kernels.total_dtype, 3 + kColumnCount);
  kernels.finish(state(0), totals.bytes.data(), totals.size(), divisor);
  return totals;
}

void expect_total(Reducer reducer, const Values& values, Number expected) {
  const Values totals = totals_by_every_route(reducer, values);
  for (std::size_t route = 0; route < totals.size(); ++route) {
    ASSERT_TRUE(is_same(totals[route], expected))
        << "reducer " << static_cast<int>(reducer) << " of " << values.size() << " "
        << name_of(values.dtype) << " gave " << totals[route] << ", not " << expected
        << ", by route " << route;
  }
}

Values values_of(DType dtype, const std::vector<Number>& numbers) {
  Values values(dtype, 0);
  for (const Number number : numbers) values.push(number);
  return values;
}

void expect_extremes(const Values& values) {
  for (const Real direction : {1, -1}) {
    std::size_t first = 0;
    Real best = values.real(0);
    for (std::size_t i = 0; i < values.size() && !std::isnan(best); ++i) {
      const Real x = values.real(i);
      if (std::isnan(x) || direction * x > direction * best) first = i;
      if (first == i || (x == best && !std::signbit(direction * x))) best = x;
    }
    expect_total(direction > 0 ? Reducer::max : Reducer::min, values, best);
    expect_total(direction > 0 ? Reducer::argmax : Reducer::argmin, values,
                 static_cast<Real>(first));
  }
}

TEST_F(KernelReducer, ExtremesAreTheFirstOnes) {
  for (const DType dtype : all_dtypes()) {
    if (is_half(dtype) || is_complex(dtype)) continue;
    for (const std::size_t length : kLengths) {
      const Values values = random_values(dtype, length, length);
      expect_extremes(values);
      Values finite(dtype, 0);
      for (std::size_t i = 0; i < length; ++i)
        finite.push(std::isfinite(values.real(i)) ? values[i] : 0);
      expect_extremes(finite);
    }
  }
}

TEST_F(KernelReducer, ExtremesFindOneOutlierAmongEdgeValues) {
  for (const DType dtype :
       {DType::bool_, DType::int8, DType::int64, DType::uint64, DType::float32, DType::float64}) {
    const std::vector<Real> edges = edge_values(dtype);
    std::mt19937_64 random(1);
    for (const Real usual : edges) {
      for (const Real outlier : {usual, -usual, edges[random() % edges.size()]}) {
        std::vector<Number> numbers(random() % 2 == 0 ? 5 : 1100, usual);
        numbers[random() % numbers.size()] = outlier;
        expect_extremes(values_of(dtype, numbers));
      }
    }
  }
}

TEST_F(KernelReducer, IntegerSumsAndProductsWrapAround) {
  for (const DType dtype : {DType::int64, DType::uint64}) {
    for (const std::size_t length : kLengths) {
      std::mt19937_64 random(length);
      Values values(dtype, 0);
      std::uint64_t sum = 0;
      std::uint64_t product = 1;
      while (values.size() < length) {
        const std::uint64_t odd = random() | 1;
        values.push_bits(odd);
        sum += odd;
        product *= odd;
      }
      expect_total(Reducer::sum, values, values_of(dtype, {static_cast<Real>(sum)})[0]);
      expect_total(Reducer::prod, values, values_of(dtype, {static_cast<Real>(product)})[0]);
    }
  }
}

TEST_F(KernelReducer, FloatSumsAccumulateInDoubleAndDivide) {
  for (const DType dtype : {DType::float32, DType::float64, DType::complex64, DType::complex128}) {
    for (const std::size_t length : kLengths) {
      std::mt19937_64 random(length);
      // Sums of these need more bits than a float has, and fewer than a double has.
      const auto next = [&] { return static_cast<Real>(random() % (1 << 24)); };
      Values values(dtype, 0);
      Number sum;
      while (values.size() < length) {
        values.push({next(), next()});
        sum += values[values.size() - 1];
      }
      expect_total(Reducer::sum, values, values_of(dtype, {sum})[0]);
      EXPECT_EQ(totals_by_every_route(Reducer::sum, values, 8)[0],
                values_of(dtype, {sum / Real{8}})[0]);
    }
  }
}

TEST_F(KernelReducer, SumsPropagateInfinityAndNan) {
  for (const DType dtype : {DType::float32, DType::float64}) {
    std::vector<Number> numbers(100, 1);
    numbers[40] = kInfinity;
    expect_total(Reducer::sum, values_of(dtype, numbers), kInfinity);
    numbers[99] = -kInfinity;
    expect_total(Reducer::sum, values_of(dtype, numbers), kNan);
  }
}

TEST_F(KernelReducer, ProductsOfAlternatingFactorsDoNotOverflow) {
  std::vector<Number> numbers;
  for (int i = 0; i < 1500; ++i) numbers.insert(numbers.end(), {0x1p100, -0x1p-100});
  expect_total(Reducer::prod, values_of(DType::float32, numbers), 1);
  expect_total(Reducer::prod, values_of(DType::float64, numbers), 1);
  for (const DType dtype : {DType::complex64, DType::complex128}) {
    expect_total(Reducer::prod, values_of(dtype, {{1, 2}, {3, -1}, {0, 1}}), {-5, 5});
  }
}

}  // namespace
}  // namespace breakeven::detail::cpu::kernel_test
